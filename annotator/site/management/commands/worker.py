from typing import Any

from django.db import connection

from annotator.common.commands import ShoalmarkCommand
from annotator.common.storage import check_storage
from annotator.site import processes


class Command(ShoalmarkCommand):
    help = "Run only a worker, beside `serve` or on another machine."

    def handle(self, *args: Any, **options: Any) -> None:
        check_storage()
        self.stdout.write("Taking jobs. Ctrl+C stops it once none is left, and a second Ctrl+C at once.")
        self.stdout.flush()
        connection.close()
        processes.worker_process().run_here()
