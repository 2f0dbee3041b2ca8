"""How a refusal reaches a person: as a page, or as JSON whose `detail` is one readable line."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from annotator.core.errors import InputError


class InputErrorMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, InputError):
            return render(request, "400.html", {"exception": str(error)}, status=400)
        return None


def api_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, InputError):
        return Response({"detail": str(error)}, status=400)
    if isinstance(error, RequestDataTooBig):
        return Response({"detail": "The request is too large."}, status=413)
    if isinstance(error, ValidationError):
        return Response({"detail": next(_lines(error.detail), ""), "fields": error.detail}, status=400)
    return exception_handler(error, context)


def _lines(detail: object, path: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _lines(inner, path if name == "non_field_errors" else f"{path}{name}: ")
    elif isinstance(detail, list):
        for inner in detail:
            yield from _lines(inner, path)
    else:
        yield f"{path}{detail}"
