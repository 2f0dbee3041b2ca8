"""Django's WSGI handler, remembering which view each recent path leads to."""

from functools import lru_cache

from django.core.handlers import wsgi
from django.http import HttpRequest
from django.urls import ResolverMatch, resolve


@lru_cache(2000)
def _match(path: str) -> ResolverMatch:
    """Django tries hundreds of routes in turn, and players and editors repeat one path all the time."""
    match = resolve(path)
    match.tried = None
    return match


class WSGIHandler(wsgi.WSGIHandler):
    def resolve_request(self, request: HttpRequest) -> ResolverMatch:
        request.resolver_match = _match(request.path_info)
        return request.resolver_match
