"""What the settings take from the environment: the data folder, which holds an installation's state, and the
variables. A bad value fails at start, with a hint.
"""

import os
import re
import secrets
import sqlite3
import stat
import sys
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path

SQLITE_FILE = "shoalmark.sqlite3"
SOURCE = Path(__file__).resolve().parents[2]  # a checkout, or the folder that the package is installed in

# A proxy that sends stored files passes through the first group by name. It never needs the second.
_PASSAGES = (".", "media", "media/copies")
_PRIVATE_FOLDERS = ("broker", "tmp", "media/backups")
_PRIVATE_FILES = (SQLITE_FILE, f"{SQLITE_FILE}-wal", f"{SQLITE_FILE}-shm")


def find_data_folder() -> Path:
    """SHOALMARK_DATA, or else a checkout's `data`, or else the user's own data folder. Nothing is created."""
    if given := os.environ.get("SHOALMARK_DATA"):
        return Path(given).expanduser().resolve()
    per_user, in_checkout = user_data_path("shoalmark").resolve(), (SOURCE / "data").resolve()
    if not all((SOURCE / name).is_file() for name in ("manage.py", "pyproject.toml")):
        return per_user
    # The first release used the per-user folder in a checkout too, so somebody's work may be there.
    if per_user == in_checkout or not _holds_work(per_user):
        return in_checkout
    if not _holds_work(in_checkout):
        return per_user
    print(
        f"Using this checkout's data, in {in_checkout}. There is more in {per_user}. "
        "Set SHOALMARK_DATA to choose one.",
        file=sys.stderr,
    )
    return in_checkout


def _holds_work(folder: Path) -> bool:
    """Any command makes a folder and a database, so those alone mean nothing."""
    if any(files for _, _, files in os.walk(folder / "media")):
        return True
    if not (folder / SQLITE_FILE).is_file():
        return False
    with closing(sqlite3.connect(folder / SQLITE_FILE)) as database:
        try:
            sql = "SELECT 1 FROM projects_project UNION ALL SELECT 1 FROM projects_user LIMIT 1"
            return bool(database.execute(sql).fetchone())
        except sqlite3.Error as error:
            return "no such table" not in str(error)  # one that is locked or damaged may hold anything


def prepare_data_folder(folder: Path, *, proxy_sends_files: bool) -> None:
    """Create the folder, or take other users' access away from one that an earlier release left open."""
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        for name in ("media", *_PRIVATE_FOLDERS):
            (folder / name).mkdir(0o700, exist_ok=True)
        if proxy_sends_files:
            (folder / "media/copies").mkdir(0o700, exist_ok=True)
    except OSError as error:
        raise SystemExit(f"{folder}: {error.strerror}. Set SHOALMARK_DATA to a writable folder.") from error
    for name in (*_PASSAGES, *_PRIVATE_FOLDERS, *_PRIVATE_FILES):
        path = folder / name
        try:
            mode = stat.S_IMODE(path.stat().st_mode)
            wanted = _passage_mode(mode, proxy_sends_files) if name in _PASSAGES else mode & ~0o077
            if wanted != mode and not mode & stat.S_ISVTX:  # a sticky folder, such as /tmp, is everyone's
                path.chmod(wanted)
        except FileNotFoundError:
            pass
        except OSError as error:
            print(f"{path} could not be made private: {error.strerror}.", file=sys.stderr)


def _passage_mode(mode: int, proxy_sends_files: bool) -> int:
    """Nobody else can list the folder. A proxy runs as another user, so then others can pass through it.

    A passage that is already narrow stays as it is: an admin may have opened it to the proxy's group alone,
    and a command that runs without the server's settings must not shut the proxy out.
    """
    if mode & 0o077 in (0o010, 0o011):
        return mode
    return mode & ~0o077 | (0o011 if proxy_sends_files else 0)


def open_data_folder() -> Path:
    folder = find_data_folder()
    prepare_data_folder(folder, proxy_sends_files=bool(accel_redirect()))
    os.environ["SHOALMARK_DATA"] = str(folder)  # the processes that this one starts must not choose again
    return folder


def accel_redirect() -> str:
    """nginx's name for the folder of stored files, or empty if Shoalmark sends them itself."""
    return os.environ.get("SHOALMARK_ACCEL_REDIRECT", "").rstrip("/")


def read_secret(name: str) -> str:
    """The variable, or the contents of the file that NAME_FILE names, as containers are given secrets."""
    if os.environ.get(name) or not (path := os.environ.get(f"{name}_FILE")):
        return os.environ.get(name, "")
    try:
        return Path(path).read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(f"{name}_FILE: {path}: {error.strerror}.") from error


def secret_key(folder: Path) -> str:
    """SHOALMARK_SECRET_KEY, or one made on first start and kept in the data folder."""
    if given := read_secret("SHOALMARK_SECRET_KEY"):
        return given
    path = folder / "secret-key"
    with FileLock(folder / "secret-key.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()


def read_whole_number(name: str, default: int, least: int = 1) -> int:
    text = os.environ.get(name) or str(default)
    if not text.isdecimal() or int(text) < least:
        raise ImproperlyConfigured(f"{name} must be a whole number of at least {least}, not {text!r}.")
    return int(text)


def read_list(name: str, separator: str = ",") -> list[str]:
    return [part.strip() for part in os.environ.get(name, "").split(separator) if part.strip()]


def public_url() -> str:
    url = os.environ.get("SHOALMARK_URL", "").rstrip("/")
    if url and not re.fullmatch(r"https?://[^/\s]+", url):
        raise ImproperlyConfigured("SHOALMARK_URL must look like https://fish.example.org, with no path.")
    return url


def inference_url() -> str:
    url = os.environ.get("SHOALMARK_INFERENCE_URL", "").rstrip("/")
    if url and not re.fullmatch(r"http://[\w.-]+:\d{1,5}", url):
        raise ImproperlyConfigured("SHOALMARK_INFERENCE_URL must look like http://host:8001.")
    return url


def worms_url() -> str:
    """Empty if matching is switched off."""
    url = os.environ.get("SHOALMARK_WORMS_URL") or "https://www.marinespecies.org/rest"
    if url != "off" and not re.fullmatch(r"https?://[\w.-]+(:\d{1,5})?(/[\w./-]*)?", url, re.ASCII):
        raise ImproperlyConfigured("SHOALMARK_WORMS_URL must look like https://host/rest, or be off.")
    return "" if url == "off" else url.rstrip("/")


def database_settings(folder: Path) -> dict[str, Any]:
    if url := read_secret("DATABASE_URL"):
        if not url.startswith(("postgres://", "postgresql://")):
            raise ImproperlyConfigured("DATABASE_URL must look like postgresql://user:password@host/name.")
        return dict(dj_database_url.parse(url, conn_max_age=600, conn_health_checks=True))
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": folder / SQLITE_FILE,
        "CONN_MAX_AGE": 600,  # a new connection reads the whole schema, which costs as much as ten queries
        "OPTIONS": {
            # A deferred transaction that later writes fails at once under contention; an immediate one waits.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL;",
        },
    }


def broker_settings(folder: Path) -> tuple[str, dict[str, Any]]:
    """Celery's broker URL and transport options."""
    if url := read_secret("REDIS_URL"):
        # No request waits for Redis to come back: the sweep sends a lost message again.
        return url, {"socket_connect_timeout": 2, "max_retries": 0}
    messages = str(folder / "broker")
    return "filesystem://", {
        "data_folder_in": messages,
        "data_folder_out": messages,
        "control_folder": str(folder / "broker-control"),
        "polling_interval": 0.2,
    }


def storage_settings() -> dict[str, Any]:
    """The data folder, or an S3-compatible store. Its keys must be given: none are looked for elsewhere."""
    names = [f"SHOALMARK_S3_{part}" for part in ("ENDPOINT", "BUCKET", "ACCESS_KEY", "SECRET_KEY")]
    endpoint, bucket, access_key, key = given = [read_secret(name) for name in names]
    if not any(given):
        return {"BACKEND": "django.core.files.storage.FileSystemStorage"}
    if missing := [name for name, value in zip(names, given, strict=True) if not value]:
        raise ImproperlyConfigured(f"An S3 store also needs {', '.join(missing)}.")
    if not endpoint.startswith(("http://", "https://")):
        raise ImproperlyConfigured("SHOALMARK_S3_ENDPOINT must look like https://host:8333.")
    from botocore.config import Config

    return {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {
            "endpoint_url": endpoint,
            "bucket_name": bucket,
            "access_key": access_key,
            "secret_key": key,
            "region_name": os.environ.get("SHOALMARK_S3_REGION") or "us-east-1",
            "file_overwrite": False,  # as in a folder, where a name that is taken gives another
            "max_memory_size": 8 * 1024**2,  # a larger file is read by way of the disk
            "client_config": Config(
                s3={"addressing_style": "path"},
                connect_timeout=5,
                retries={"mode": "standard"},
                # Not every compatible store has Amazon's optional checksums.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
        },
    }


def mail_settings() -> dict[str, Any]:
    """Django's EMAIL_* settings from EMAIL_URL. Without it, no mail is sent."""
    url = urlsplit(read_secret("EMAIL_URL"))
    ports = {"smtp": 25, "smtp+tls": 587, "smtps": 465}
    if url.geturl() and (url.scheme not in ports or not url.hostname):
        raise ImproperlyConfigured("EMAIL_URL must look like smtp+tls://user:password@host:587.")
    return {
        "EMAIL_HOST": url.hostname or "",
        "EMAIL_PORT": url.port or ports.get(url.scheme, 25),
        "EMAIL_HOST_USER": unquote(url.username or ""),
        "EMAIL_HOST_PASSWORD": unquote(url.password or ""),
        "EMAIL_USE_TLS": url.scheme == "smtp+tls",
        "EMAIL_USE_SSL": url.scheme == "smtps",
    }
