"""Sending a large file or a table, once a view has checked who is asking."""

import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from django.conf import settings
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import get_conditional_response
from django.utils.http import content_disposition_header, http_date
from rest_framework.request import Request

from annotator.core.formats.csvfile import Cell, write_table


def attachment_headers(name: str) -> dict[str, str]:
    return {"Content-Disposition": str(content_disposition_header(True, name))}


def send_table(
    name: str, header: Sequence[str], rows: Iterable[Sequence[Cell]], encoding: str = "utf-8"
) -> HttpResponse:
    with TemporaryDirectory() as folder:
        path = Path(folder, "table")
        write_table(path, header, rows)
        content = path.read_bytes().decode().encode(encoding)
    return HttpResponse(content, content_type="text/csv; charset=utf-8", headers=attachment_headers(name))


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
        headers |= attachment_headers(save_as)
    if settings.ACCEL_REDIRECT and not private and path.is_relative_to(settings.MEDIA_ROOT):
        inside = quote(path.relative_to(settings.MEDIA_ROOT).as_posix())
        return HttpResponse(headers={**headers, "X-Accel-Redirect": f"{settings.ACCEL_REDIRECT}/{inside}"})
    return _file_response(request, path, headers)


def _file_response(request: HttpRequest | Request, path: Path, headers: dict[str, str]) -> HttpResponseBase:
    stat = path.stat()
    size, modified = stat.st_size, int(stat.st_mtime)
    etag = f'"{modified:x}-{size:x}"'  # as nginx writes it
    headers = {**headers, "Accept-Ranges": "bytes", "ETag": etag, "Last-Modified": http_date(modified)}
    if unchanged := get_conditional_response(request, etag, modified):
        unchanged["ETag"], unchanged["Cache-Control"] = etag, headers["Cache-Control"]
        return unchanged
    content_type = headers.pop("Content-Type")
    is_same_file = request.headers.get("If-Range", etag) in (etag, headers["Last-Modified"])
    part = _requested_range(request.headers.get("Range", ""), size) if is_same_file else None
    if part is None:
        return FileResponse(FilePart(path, range(size)), content_type=content_type, headers=headers)
    if not part:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    headers["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"
    return FileResponse(FilePart(path, part), status=206, content_type=content_type, headers=headers)


def _requested_range(header: str, size: int) -> range | None:
    """None means the whole file, which is also a fair answer to several ranges or a malformed one."""
    if last_bytes := re.fullmatch(r"bytes=-([0-9]{1,18})", header):
        return range(max(size - int(last_bytes[1]), 0), size)
    if span := re.fullmatch(r"bytes=([0-9]{1,18})-([0-9]{0,18})", header):
        return range(int(span[1]), min(int(span[2] or size) + 1, size))
    return None


class FilePart(io.RawIOBase):
    """Some of a file's bytes. Since it can seek, the web server sends it without holding a thread."""

    def __init__(self, path: Path, part: range) -> None:
        self._file, self._part = path.open("rb"), part
        self._file.seek(part.start)

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {
            io.SEEK_SET: self._part.start,
            io.SEEK_CUR: self._file.tell(),
            io.SEEK_END: self._part.stop,
        }
        return self._file.seek(origins[whence] + offset) - self._part.start

    def read(self, size: int = -1) -> bytes:
        left = max(self._part.stop - self._file.tell(), 0)
        return self._file.read(left if size < 0 else min(size, left))

    def close(self) -> None:
        self._file.close()
        super().close()
