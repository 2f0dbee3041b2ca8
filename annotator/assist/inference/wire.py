"""What passes between the web processes and the inference process: a signed question, and lines of JSON."""

import json
from collections.abc import Generator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core import signing

Json = dict[str, Any]
Lines = Generator[bytes, None, None]

NDJSON = "application/x-ndjson"
MAX_QUESTION_BYTES = 1_000_000
_SALT = "shoalmark.inference"
_MAX_AGE_SECONDS = 300  # leaves room for two machines' clocks to differ


def address_file() -> Path:
    """Where a running inference process leaves its address, for the others that share its data folder."""
    return settings.DATA / "inference-address"


def seal(task: str, video_id: int, asked: Json) -> bytes:
    """The secret key signs the question, and is itself never sent."""
    return signing.dumps([task, video_id, asked], salt=_SALT).encode()


def unseal(body: bytes) -> tuple[str, int, Json]:
    """Raises BadSignature."""
    task, video_id, asked = signing.loads(body.decode("latin-1"), salt=_SALT, max_age=_MAX_AGE_SECONDS)
    return task, video_id, asked


def line(value: Json) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False).encode() + b"\n"


def ending(end: str, detail: str = "") -> bytes:
    return line({"end": end, "detail": detail})


def is_ending(text: bytes) -> bool:
    return text.startswith(b'{"end":')
