"""How a refusal reaches a person: as a page, or as JSON whose `detail` is one readable line."""

import math
import sys
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django.views import defaults
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from annotator.core.errors import InputError
from annotator.projects.outages import outage_behind
from annotator.projects.rates import TooOften


def refusal(request: HttpRequest, cause: str, status: int = 400) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": cause}, status=status)
    return render(request, "400.html", {"exception": cause}, status=status)


class InputErrorMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, InputError):
            return refusal(request, str(error))
        if isinstance(error, TooOften):
            response = render(request, "429.html", {"minutes": math.ceil(error.seconds / 60)}, status=429)
            response["Retry-After"] = math.ceil(error.seconds)
            return response
        return None


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's `handler500`, which also gets what middleware raises."""
    outage = outage_behind(sys.exception())
    return outage.response(request) if outage else defaults.server_error(request)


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
