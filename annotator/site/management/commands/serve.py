import os
import socket
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import connection

from annotator.core.progress import share
from annotator.projects.accounts.links import needs_setup, setup_path
from annotator.projects.commands import ShoalmarkCommand
from annotator.projects.storage import check_store
from annotator.site import processes
from games.network import EVERY_INTERFACE


class Command(ShoalmarkCommand):
    help = "Run the web server, a worker and the inference process."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add a project of generated reef footage")
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 opens it to your network")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--web-only", action="store_true", help="leave out the worker and inference")

    def handle(self, *args: Any, demo: bool, host: str, port: int, web_only: bool, **options: Any) -> None:
        check_store()
        listener = processes.listen(host, port)
        settings.LISTENING = os.environ["SHOALMARK_LISTENING"] = _url(*listener.getsockname()[:2])
        if demo:
            from annotator.site.demo import create_demo
            from annotator.site.demo_games import open_games

            with self.progress("Preparing the demo") as progress:
                project = create_demo(share(progress, 0, 0.75))
                arcade = open_games(project, share(progress, 0.75, 1, "the games"))
        address = settings.PUBLIC_URL or _address(host, listener.getsockname()[1])
        self.stdout.write(f"\nShoalmark is at {address}/ (its data is in {settings.DATA}). Ctrl+C stops it.")
        if demo and arcade.open:
            self.stdout.write(f"Play the demo's games, with no account:\n\n  {address}{arcade.path}\n\n")
        if needs_setup():
            self.stdout.write(
                f"Create your admin account with this one-time link:\n\n  {address}{setup_path()}\n"
            )
        else:
            self.stdout.write("Sign in with your account. `shoalmark changepassword NAME` resets a password.")
        self.stdout.flush()
        connection.close()
        if web_only:
            processes.web(listener).run_here()
            return
        services = [processes.web(listener), processes.worker()]
        processes.supervise(services if settings.INFERENCE_URL else [*services, processes.inference()])


def _address(host: str, port: int) -> str:
    return _url(socket.gethostname() if host in EVERY_INTERFACE else host, port)


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
