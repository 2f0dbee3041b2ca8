import os
from argparse import ArgumentParser
from typing import Any

from django.db import connection

from annotator.projects.commands import ShoalmarkCommand
from annotator.projects.storage import check_store
from annotator.site import processes


class Command(ShoalmarkCommand):
    help = "Run only a worker, beside `serve` or on another machine."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--pulse", metavar="FILE", default="", help="touched every few seconds, for a health check"
        )

    def handle(self, *args: Any, pulse: str, **options: Any) -> None:
        check_store()
        os.environ["SHOALMARK_PULSE"] = pulse
        self.stdout.write("Taking jobs. Ctrl+C stops it.")
        self.stdout.flush()
        connection.close()
        processes.supervise([processes.worker()])
