from typing import Any

from django.db import connection

from annotator.projects.commands import ShoalmarkCommand
from annotator.projects.storage import check_store
from annotator.site import processes


class Command(ShoalmarkCommand):
    help = "Run only a worker, beside `serve` or on another machine."

    def handle(self, *args: Any, **options: Any) -> None:
        check_store()
        self.stdout.write("Taking jobs. Ctrl+C stops it once none is left, and a second Ctrl+C at once.")
        self.stdout.flush()
        connection.close()
        processes.worker().run_here()
