"""Failures that are nobody's input and will pass: the database is away, or a disk is full."""

import errno
import sqlite3
from enum import Enum
from http import HTTPStatus

from django.db import InterfaceError, InternalError, OperationalError
from django.db.transaction import TransactionManagementError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

RETRY_SECONDS = 2
_POSTGRESQL_DISK_FULL = "53100"


class Outage(Enum):
    DATABASE = HTTPStatus.SERVICE_UNAVAILABLE, "The database is not answering. Try again in a moment."
    DISK = HTTPStatus.INSUFFICIENT_STORAGE, "The server's disk is full. Try again once there is room."

    def __init__(self, status: HTTPStatus, explanation: str) -> None:
        self.status, self.explanation = status, explanation

    def response(self, request: HttpRequest) -> HttpResponse:
        """The page is made without the request, since showing who is signed in needs the database."""
        headers = {"Retry-After": str(RETRY_SECONDS)}
        if request.path.startswith("/api/"):
            return JsonResponse({"detail": self.explanation}, status=self.status, headers=headers)
        page = render_to_string("outage.html", {"explanation": self.explanation})
        return HttpResponse(page, status=self.status, headers=headers)


def diagnose_outage(error: BaseException | None) -> Outage | None:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Outage.DISK
    if isinstance(error, TransactionManagementError | InternalError):
        # Tidying up in a transaction that has already failed raises one of these, over the real cause.
        cause: BaseException | None = error
        while cause and not isinstance(cause, OperationalError | InterfaceError):
            cause = cause.__context__
        error = cause
    if not isinstance(error, OperationalError | InterfaceError):
        return None
    code = getattr(error.__cause__, "pgcode", None) or getattr(error.__cause__, "sqlite_errorcode", None)
    if code == sqlite3.SQLITE_ERROR:  # SQLite also calls a mistake in a statement operational
        return None
    return Outage.DISK if code in (_POSTGRESQL_DISK_FULL, sqlite3.SQLITE_FULL) else Outage.DATABASE
