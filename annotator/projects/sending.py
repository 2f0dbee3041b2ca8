"""Sending a large file or a table, once a view has checked who is asking."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.http import content_disposition_header
from rest_framework.request import Request
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import StaticFile

from annotator.core.formats.table import Cell, write_table

_BLOCK_BYTES = 256 * 1024


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": str(content_disposition_header(True, name))}


def send_table(
    name: str, header: Sequence[str], rows: Iterable[Sequence[Cell]], encoding: str = "utf-8"
) -> HttpResponse:
    with TemporaryDirectory() as folder:
        path = Path(folder, "table")
        write_table(path, header, rows)
        content = path.read_bytes().decode().encode(encoding)
    return HttpResponse(content, content_type="text/csv; charset=utf-8", headers=attachment(name))


def send_file(
    request: HttpRequest | Request,
    path: Path,
    content_type: str = "application/octet-stream",
    *,
    save_as: str = "",
    private: bool = False,
) -> HttpResponseBase:
    """With Range and ETag support. Browsers must ask again each time, so that access is checked each time.

    A `private` file is one that only Shoalmark's own user can read, so it is not left to nginx.
    """
    headers = {"Content-Type": content_type, "Cache-Control": "private, no-cache"}
    if save_as:
        headers |= attachment(save_as)
    if settings.ACCEL_REDIRECT and not private and path.is_relative_to(settings.MEDIA_ROOT):
        inside = quote(path.relative_to(settings.MEDIA_ROOT).as_posix())
        return HttpResponse(headers={**headers, "X-Accel-Redirect": f"{settings.ACCEL_REDIRECT}/{inside}"})
    file = StaticFile(str(path), [("Accept-Ranges", "bytes"), *headers.items()])
    response = WhiteNoiseMiddleware.serve(file, request)
    response.block_size = _BLOCK_BYTES
    return response
