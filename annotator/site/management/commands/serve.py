import os
import socket
from argparse import ArgumentParser
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.db import connection

from annotator.common.commands import ShoalmarkCommand
from annotator.common.storage import check_storage
from annotator.projects.accounts.links import needs_setup, setup_path
from annotator.site import processes
from annotator.site.demo import demo_path, start_demo, unfinished_demo_jobs


class Command(ShoalmarkCommand):
    help = "Run the web server, a worker and the inference process."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add a project of generated reef footage")
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 opens it to your network")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--web-only", action="store_true", help="leave out the worker and inference")

    def handle(self, *args: Any, demo: bool, host: str, port: int, web_only: bool, **options: Any) -> None:
        check_storage()
        listener = processes.open_listener(host, port)
        settings.LISTENING = os.environ["SHOALMARK_LISTENING"] = _url(*listener.getsockname()[:2])
        arcade = start_demo() if demo else None
        address = settings.PUBLIC_URL or _address(host, listener)
        self.stdout.write(f"\nShoalmark is at {address}/ (its data is in {settings.DATA}). Ctrl+C stops it.")
        if arcade:
            link = f"\n\n  {address}{demo_path(arcade)}\n\n"
            if unfinished_demo_jobs().filter(project=arcade.project_id).exists():
                builder = (
                    "A `shoalmark worker` will build the demo" if web_only else "The demo is being built"
                )
                self.stdout.write(f"{builder}. Watch that, and then play its games, with no account:{link}")
            elif arcade.open:
                self.stdout.write(f"Play the demo's games, with no account:{link}")
        if needs_setup():
            self.stdout.write(
                f"Create your admin account with this one-time link:\n\n  {address}{setup_path()}\n"
            )
        else:
            self.stdout.write("Sign in with your account. `shoalmark changepassword NAME` resets a password.")
        self.stdout.flush()
        connection.close()
        if web_only:
            processes.web_process(listener).run_here()
            return
        inference = [] if settings.INFERENCE_URL else [processes.inference_process()]
        processes.supervise(listener, [processes.worker_process(), *inference])


def _address(host: str, listener: socket.socket) -> str:
    bound, port = listener.getsockname()[:2]
    return _url(socket.gethostname() if ip_address(bound).is_unspecified else host, port)


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
