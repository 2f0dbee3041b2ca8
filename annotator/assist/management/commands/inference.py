import signal
from contextlib import suppress
from typing import Any

import cv2
from django.core.management import CommandParser
from threadpoolctl import threadpool_limits

from annotator.assist.inference import InferenceServer, advertise_address, start_engine
from annotator.common.commands import ShoalmarkCommand
from annotator.core.errors import InputError


class Command(ShoalmarkCommand):
    help = "Answer the editor's outline and propagation requests. `serve` starts this by itself."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 opens it to your network")
        parser.add_argument("--port", type=int, default=8001, help="0 takes any free port")

    def handle(self, *args: Any, host: str, port: int, verbosity: int, **options: Any) -> None:
        # Only the model gains from more threads. The rest is small, and would wait for a busy core.
        threadpool_limits(1, "blas")
        cv2.setNumThreads(1)
        try:
            server = InferenceServer(host, port, start_engine())
        except (OSError, OverflowError) as error:
            raise InputError(f"Cannot listen on {host}:{port}: {error}. Try another --port.") from error
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if verbosity:
            self.stdout.write(f"Inference is at {server.url}. Ctrl+C stops it.")
            self.stdout.flush()
        with server, advertise_address(server.url), suppress(KeyboardInterrupt):
            server.serve_forever()
