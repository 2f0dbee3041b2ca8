"""docker-compose.yml without Docker: its commands, settings and health checks, as local processes.

Volumes become folders, and every host and port a free port on the loopback address. Only what the postgres
and nginx images do by themselves is written out here.
"""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import boto3
import psycopg2
from botocore.exceptions import BotoCoreError, ClientError

from tests.paths import ROOT
from tests.servers import free_port, program, running, wait_for

PROGRAMS = (
    "docker-compose",
    "nginx",
    "curl",
    "initdb",
    "postgres",
    "pg_isready",
    "redis-server",
    "redis-cli",
)
ISOLATED = {"AWS_EC2_METADATA_DISABLED": "true", "no_proxy": "*"}
NGINX = """daemon off; pid {0}/nginx.pid; events {{}}
http {{ client_body_temp_path {0}/body; proxy_temp_path {0}/proxy; fastcgi_temp_path {0}/fastcgi;
uwsgi_temp_path {0}/uwsgi; scgi_temp_path {0}/scgi; access_log off; include {0}/default.conf; }}"""


def composed(folder, settings, *more_files):
    """The services as Compose understands them. It reads a copy, so that no real .env is read."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    shutil.copytree(ROOT / "deploy", folder / "deploy", dirs_exist_ok=True)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    files = [f"--file={name}" for name in ("docker-compose.yml", *more_files)]
    command = [program("docker-compose"), *files, "config", "--format=json"]
    done = subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout.replace("$$", "$"))["services"]


class Stack:
    def __init__(self, folder, cleanup):
        self.folder, self.cleanup, self.processes, self.checks = folder, cleanup, {}, {}
        self.ports = {port: str(free_port()) for port in ("5432", "6379", "8000", "8001", "8080")}
        self.address = f"http://127.0.0.1:{self.ports['8080']}"
        self.configure({})
        path = [Path(sys.executable).parent, *(Path(program(name)).parent for name in PROGRAMS)]
        self.environment = {
            "PATH": os.pathsep.join([*map(str, path), os.defpath]),
            "HOME": str(folder),
            "PYTHONPATH": str(ROOT),
            **{f"SHOALMARK_{name}_MODEL": "off" for name in ("OUTLINE", "CROP", "BACKBONE")},
            **ISOLATED,
        }

    def configure(self, settings):
        self.services = composed(
            self.folder,
            {
                "SHOALMARK_URL": self.address,
                "SHOALMARK_JOB_WORKERS": 1,
                "SHOALMARK_WEB_WORKERS": 1,
                **settings,
            },
        )

    @contextmanager
    def site(self, **settings):
        """An empty site behind its proxy. The test starts the workers and inference that it needs."""
        self.configure(settings)
        servers = set(self.processes)
        try:
            for service in ("web", "proxy"):
                self.start(service)
                self.wait(service)
            yield self
        finally:
            for name in set(self.processes) - servers:
                self.stop(name)
                del self.processes[name]
            shutil.rmtree(self.folder / "data")
            self.sql("TRUNCATE projects_user, projects_project RESTART IDENTITY CASCADE; SELECT 1")

    def start(self, service, name=None, *, own_data=False):
        """With `own_data` it is as on another machine, which shares no volume but the secrets."""
        name, described = name or service, self.services[service]
        home = self.folder / name
        home.mkdir(exist_ok=True)
        mounts = {"/tmp": home}
        for volume in described["volumes"]:
            mounts[volume["target"]] = self.folder / volume["source"]  # a bound file's path is absolute
            if volume["type"] == "volume":
                mounts[volume["target"]].mkdir(exist_ok=True)
        if own_data:
            mounts["/data"] = home / "data"

        def here(text):
            text = re.sub(r"\b(web|inference|postgres|redis)(?=:\d)|0\.0\.0\.0", "127.0.0.1", text)
            text = re.sub(rf"\b({'|'.join(self.ports)})\b", lambda port: self.ports[port[0]], text)
            return re.sub(rf"(?<![\w/])({'|'.join(mounts)})\b", lambda path: str(mounts[path[0]]), text)

        environment = {key: here(value) for key, value in described.get("environment", {}).items()}
        command, user = [here(part) for part in described["command"] or ()], None
        if service == "postgres":
            user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
            command = self._postgres_image(home, environment, user)
        elif service == "proxy":
            (home / "default.conf").write_text(here(mounts["/etc/nginx/conf.d/default.conf"].read_text()))
            (home / "nginx.conf").write_text(NGINX.format(home))
            command = ["nginx", "-e", "stderr", "-c", home / "nginx.conf"]
        options = {"env": {**self.environment, **environment}, "cwd": home}
        with (self.folder / f"{name}.log").open("w") as log:
            started = running(command, user=user, stdout=log, stderr=log, **options)
            self.processes[name] = self.cleanup.enter_context(started)
        if "healthcheck" in described:
            kind, *check = map(here, described["healthcheck"]["test"])
            self.checks[name] = check if kind == "CMD" else ["sh", "-c", *check], options

    def _postgres_image(self, home, environment, user):
        if user:
            shutil.chown(home, user)
        account = ["-U", environment["POSTGRES_USER"], "--pwfile", environment["POSTGRES_PASSWORD_FILE"]]
        initdb = [program("initdb"), "db", *account, "-A", "scram-sha-256", "-E", "UTF8", "--locale=C", "-N"]
        options = {"user": user, "cwd": home, "check": True, "capture_output": True}
        subprocess.run(initdb, **options)
        create = f"CREATE DATABASE {environment['POSTGRES_DB']}".encode()
        subprocess.run(
            [program("postgres"), "--single", "-F", "-D", "db", "postgres"], input=create, **options
        )
        return ["postgres", "-F", "-D", "db", "-h", "127.0.0.1", "-p", self.ports["5432"], "-k", home]

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def healthy(self, name):
        check, options = self.checks[name]
        return subprocess.run(check, capture_output=True, **options).returncode == 0

    def wait(self, *names):
        for name in names:

            def ready(name=name):
                assert self.processes[name].poll() is None, self.log(name)
                if port := {"web": "8000", "inference": "8001"}.get(name):  # their checks each start Python
                    socket.create_connection(("127.0.0.1", self.ports[port])).close()
                return self.healthy(name)

            wait_for(ready, name, every=0.5)

    def stop(self, name):
        self.processes[name].terminate()
        self.processes[name].wait()

    def secret(self, name):
        return (self.folder / "secrets" / name).read_text().strip()

    def sql(self, statement):
        with psycopg2.connect(self.secret("database-url")) as connection, connection.cursor() as cursor:
            cursor.execute(statement)
            rows = cursor.fetchall()
        connection.close()
        return rows


@contextmanager
def stack():
    """With its secrets made, and PostgreSQL and Redis running."""
    with tempfile.TemporaryDirectory(prefix="shoalmark-") as folder, ExitStack() as cleanup:
        Path(folder).chmod(0o755)  # PostgreSQL and nginx run as other users
        services = Stack(Path(folder).resolve(), cleanup)
        services.start("secrets")
        assert services.processes["secrets"].wait() == 0, services.log("secrets")
        for service in ("postgres", "redis"):
            services.start(service)
        services.wait("postgres", "redis")
        yield services


@contextmanager
def s3_store():
    """SeaweedFS with one empty bucket. Yields Shoalmark's settings for it, and the bucket."""
    weed, keys, port = program("weed"), {"accessKey": "tests", "secretKey": secrets.token_hex()}, free_port()
    with tempfile.TemporaryDirectory(prefix="shoalmark-s3-") as folder, patch.dict(os.environ, ISOLATED):
        identity = {"name": "tests", "credentials": [keys], "actions": ["Admin", "Read", "List", "Write"]}
        Path(folder, "s3.json").write_text(json.dumps({"identities": [identity]}))
        command = [
            *(weed, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *(
                "-master.peers=none",
                "-master.volumeSizeLimitMB=64",
                "-volume.max=32",
                "-volume.minFreeSpace=0",
            ),
            *(f"-{part}.port={free_port()}" for part in ("master", "volume", "filer")),
            *(f"-{part}.port.grpc={free_port()}" for part in ("master", "volume", "filer", "s3")),
            *(f"-{part}.localSocket={folder}/{part}.sock" for part in ("filer", "s3")),
            *("-s3", f"-s3.port={port}", "-s3.port.iceberg=0", "-s3.config=s3.json"),
        ]
        settings = {
            "SHOALMARK_S3_ENDPOINT": f"http://127.0.0.1:{port}",
            "SHOALMARK_S3_BUCKET": "shoalmark",
            "SHOALMARK_S3_ACCESS_KEY": keys["accessKey"],
            "SHOALMARK_S3_SECRET_KEY": keys["secretKey"],
        }
        session = boto3.Session(keys["accessKey"], keys["secretKey"], region_name="us-east-1")
        bucket = session.resource("s3", endpoint_url=settings["SHOALMARK_S3_ENDPOINT"]).Bucket("shoalmark")

        def created():
            try:
                return bucket.create()
            except (BotoCoreError, ClientError):
                return None

        options = {"cwd": folder, "env": {"HOME": folder}, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
            try:
                wait_for(created, "SeaweedFS")
                yield settings, bucket
            finally:
                process.kill()  # a graceful stop takes many seconds
