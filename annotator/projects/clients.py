"""Who a request comes from, for rate limits."""

from typing import cast

from django.http import HttpRequest
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle


def client_address(request: HttpRequest | Request) -> str:
    """The peer's address or, behind SHOALMARK_PROXIES proxies, the one that the outermost of them saw.

    Whatever the client itself put in X-Forwarded-For lies further left, and is never read.
    """
    return str(BaseThrottle().get_ident(cast(Request, request)))
