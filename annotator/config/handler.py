"""Django's WSGI handler, with less work before and after each view."""

from functools import lru_cache, partial
from typing import Any

from django.core.handlers import wsgi
from django.http import HttpRequest, HttpResponseBase
from django.urls import ResolverMatch, resolve


@lru_cache(2000)
def _match(path: str) -> ResolverMatch:
    """Django tries hundreds of routes in turn, and players and editors repeat one path all the time."""
    match = resolve(path)
    match.tried = None
    return match


def _release(request: HttpRequest, response: HttpResponseBase) -> None:
    """A request, its view and its response refer to each other, so only the garbage collector frees them.

    With all that they hold, it would stop every thread for a quarter of a second at a time.
    """
    api = getattr(response, "renderer_context", {})
    for each in (request, *(api[name] for name in ("request", "view") if name in api)):
        vars(each).clear()
    for name in ("data", "context_data", "renderer_context", "_container"):
        vars(response).pop(name, None)


class WSGIHandler(wsgi.WSGIHandler):
    def resolve_request(self, request: HttpRequest) -> ResolverMatch:
        request.resolver_match = _match(request.path_info)
        return request.resolver_match

    def get_response(self, request: HttpRequest) -> HttpResponseBase:
        response: Any = super().get_response(request)
        response._resource_closers.append(partial(_release, request, response))
        return response
