"""What wraps every view. An error reaches a person as a page, or as JSON whose `detail` is one readable line,
every response carries the content security policy, and no browser stores an answer of the API.
"""

import math
import sys
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django.views import defaults
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from annotator.common.outages import diagnose_outage
from annotator.common.rate_limits import RateLimitExceeded
from annotator.common.refusals import explain_field_errors, explain_refusal
from annotator.core.errors import InputError


def error_response(request: HttpRequest, cause: str, status: int = 400) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": cause}, status=status)
    return render(request, "400.html", {"exception": cause}, status=status)


class InputErrorMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, InputError):
            return error_response(request, str(error))
        if isinstance(error, RateLimitExceeded):
            response = render(request, "429.html", {"minutes": math.ceil(error.seconds / 60)}, status=429)
            response["Retry-After"] = math.ceil(error.seconds)
            return response
        return None


class SamePersonMiddleware(MiddlewareMixin):
    """A page that was left open is signed out once somebody else signs in on that browser.

    It shares their cookie, so what it still has to send would otherwise be stored as theirs.
    """

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        opened_by = request.headers.get("X-Page-User")
        if opened_by and request.user.is_authenticated and opened_by != str(request.user.pk):
            cause = "Somebody else has signed in on this browser. Sign in as yourself from another tab."
            return error_response(request, cause, status=401)
        return None


def handle_server_error(request: HttpRequest) -> HttpResponse:
    """Django's `handler500`, which also gets what middleware raises."""
    outage = diagnose_outage(sys.exception())
    return outage.response(request) if outage else defaults.server_error(request)


def handle_api_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, InputError):
        return Response({"detail": str(error)}, status=400)
    if isinstance(error, RequestDataTooBig):
        return Response({"detail": "The request is too large."}, status=413)
    if isinstance(error, ValidationError):
        line = next(explain_field_errors(error.detail), "")
        return Response({"detail": line, "fields": error.detail}, status=400)
    response = exception_handler(error, context)
    if response is not None:
        response.data["detail"] = explain_refusal(response.data["detail"])
    return response


CSP_HEADER = "Content-Security-Policy"
CSP_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; media-src 'self' blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


class ContentSecurityMiddleware(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        response.setdefault(CSP_HEADER, CSP_POLICY)
        if response.get("Content-Type") == "application/json":
            # On Back a browser reuses whatever it was allowed to store, however old.
            response.setdefault("Cache-Control", "no-store")
        return response
