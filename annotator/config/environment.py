"""Settings that come from the environment. A bad one fails at start, with a hint."""

import os
import re
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path


def data_folder() -> Path:
    folder = Path(os.environ.get("SHOALMARK_DATA") or user_data_path("shoalmark")).expanduser().resolve()
    try:
        for part in ("media", "broker", "tmp"):
            (folder / part).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SystemExit(f"{folder}: {error.strerror}. Set SHOALMARK_DATA to a writable folder.") from error
    return folder


def secret_key(folder: Path) -> str:
    """SHOALMARK_SECRET_KEY, or one made on first start and kept in the data folder."""
    if given := os.environ.get("SHOALMARK_SECRET_KEY"):
        return given
    path = folder / "secret-key"
    with FileLock(folder / "secret-key.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()


def whole_number(name: str, default: int) -> int:
    text = os.environ.get(name) or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise ImproperlyConfigured(f"{name} must be a whole number above 0, not {text!r}.")
    return int(text)


def listed(name: str, separator: str = ",") -> list[str]:
    return [part.strip() for part in os.environ.get(name, "").split(separator) if part.strip()]


def inference_url() -> str:
    url = os.environ.get("SHOALMARK_INFERENCE_URL", "").rstrip("/")
    if url and not re.fullmatch(r"http://[\w.-]+:\d{1,5}", url):
        raise ImproperlyConfigured("SHOALMARK_INFERENCE_URL must look like http://host:8001.")
    return url


def database(folder: Path) -> dict[str, Any]:
    if url := os.environ.get("DATABASE_URL"):
        if not url.startswith(("postgres://", "postgresql://")):
            raise ImproperlyConfigured("DATABASE_URL must look like postgresql://user:password@host/name.")
        return dict(dj_database_url.parse(url, conn_max_age=60, conn_health_checks=True))
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": folder / "shoalmark.sqlite3",
        "OPTIONS": {
            # A deferred transaction that later writes fails at once under contention; an immediate one waits.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL;",
        },
    }


def broker(folder: Path) -> tuple[str, dict[str, Any]]:
    """Celery's broker URL and transport options."""
    if url := os.environ.get("REDIS_URL"):
        return url, {"socket_connect_timeout": 2}
    messages = str(folder / "broker")
    return "filesystem://", {
        "data_folder_in": messages,
        "data_folder_out": messages,
        "control_folder": str(folder / "broker-control"),
        "polling_interval": 0.2,
    }


def mail_server() -> dict[str, Any]:
    """Django's EMAIL_* settings from EMAIL_URL. Without it, no mail is sent."""
    url = urlsplit(os.environ.get("EMAIL_URL", ""))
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
