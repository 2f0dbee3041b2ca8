"""`shoalmark serve` with PostgreSQL and Redis on the loopback address, each of which can be killed."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import django
import psutil
import psycopg2

from tests.paths import ROOT
from tests.servers import free_port, program, wait_for


def family(process):
    return [process, *process.children(recursive=True)]


def kill(process):
    """kill -9, with all its descendants. They are stopped first, so that none can react to another's end."""
    process.suspend()
    doomed = family(process)
    for ending in (signal.SIGSTOP, signal.SIGKILL):
        for each in doomed:
            with suppress(psutil.NoSuchProcess):
                each.send_signal(ending)


class Server:
    def __init__(self, log, arguments, ready, ending=signal.SIGTERM, **options):
        self.log, self.arguments, self.ready, self.ending, self.options = (
            log,
            arguments,
            ready,
            ending,
            options,
        )
        self.process = None

    @property
    def alive(self):
        return self.process is not None and self.process.poll() is None

    def start(self):
        def answers():
            if not self.alive:  # a port or shared memory may outlast a killed process for a moment
                with self.log.open("a") as log:
                    self.process = psutil.Popen(self.arguments, stdout=log, stderr=log, **self.options)
            return self.ready() or True

        wait_for(answers, self.log.stem, every=0.3)

    def kill(self):
        kill(self.process)
        self.process.wait()

    def stop(self):
        if self.alive:
            self.process.send_signal(self.ending)
            self.process.wait()


def _postgresql(folder, logs, port):
    """With PostgreSQL's own defaults, so a commit waits for the disk."""
    owner = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    if owner:
        shutil.chown(folder, owner)
    options = {"user": owner, "cwd": folder}
    initdb = [program("initdb"), "db", "-U", "shoalmark", "-A", "trust", "-E", "UTF8", "--locale=C", "-N"]
    subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **options)

    def ready():
        try:
            psycopg2.connect(os.environ["DATABASE_URL"]).close()
        except psycopg2.OperationalError as error:
            raise OSError from error

    arguments = [program("postgres"), "-D", "db", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
    return Server(logs / "postgresql.log", arguments, ready, signal.SIGQUIT, **options)


def _redis(logs, port):
    arguments = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    return Server(
        logs / "redis.log", arguments, lambda: socket.create_connection(("127.0.0.1", port)).close()
    )


class Installation:
    """With `embedded`, it has SQLite and the filesystem broker. Django in this process uses its database."""

    def __init__(self, folder, embedded, environment):
        self.folder, self.port, self.postgresql, self.redis = folder, free_port(), None, None
        self.data, self.database = folder / "data", folder / "database"
        for name in list(os.environ):  # never the servers of whoever runs this
            if name.startswith(("SHOALMARK_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL")):
                del os.environ[name]
        os.environ |= {f"SHOALMARK_{name}_MODEL": "off" for name in ("OUTLINE", "CROP", "BACKBONE")}
        os.environ |= {"SHOALMARK_DATA": str(self.data), "no_proxy": "*"}
        os.environ["DJANGO_SETTINGS_MODULE"] = "annotator.config.settings"
        if not embedded:
            ports = free_port(), free_port()
            os.environ["DATABASE_URL"] = f"postgresql://shoalmark@127.0.0.1:{ports[0]}/postgres"
            os.environ["REDIS_URL"] = f"redis://127.0.0.1:{ports[1]}/0"
            self.postgresql = _postgresql(self.database, folder, ports[0])
            self.redis = _redis(folder, ports[1])
        arguments = [sys.executable, "-m", "annotator", "serve", "--port", str(self.port)]
        self.serve = Server(
            folder / "serve.log", arguments, self._healthy, cwd=ROOT, env={**os.environ, **environment}
        )

    def _healthy(self):
        with closing(urlopen(f"http://127.0.0.1:{self.port}/health/", timeout=60)) as reply:
            reply.read()

    def part(self, module):
        """The child of `serve` that runs this module."""
        return next(each for each in self.serve.process.children() if module in each.cmdline())


@contextmanager
def small_disk(folder, megabytes):
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=755", "tmpfs", folder]
    ).returncode:
        raise SystemExit("Filling a disk needs the right to mount one. Run as root, or name other faults.")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def installation(*, embedded, disk_megabytes=None, **environment):
    """Migrated and empty, with `serve` yet to start. Its logs are kept if the block raises."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it too stops and unmounts everything
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="shoalmark-")))
        folder.chmod(0o755)
        for name in ("data", "database"):
            (folder / name).mkdir()
            if disk_megabytes:
                cleanup.enter_context(small_disk(folder / name, disk_megabytes))
        site = Installation(folder, embedded, environment)
        for server in filter(None, (site.postgresql, site.redis)):
            cleanup.callback(server.stop)
            server.start()
        cleanup.callback(site.serve.stop)
        django.setup()
        from annotator.common.commands import migrate_database

        migrate_database()
        try:
            yield site
        except BaseException:
            kept = tempfile.mkdtemp(prefix="shoalmark-logs-")
            for log in folder.glob("*.log"):
                shutil.copy(log, kept)
            print(f"The servers' logs are in {kept}")
            raise
