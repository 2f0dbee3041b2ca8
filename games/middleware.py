from collections.abc import Callable
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin


class GuestMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: object) -> None:
        """Outside the games, a guest is someone who has not signed in."""
        if not view.__module__.startswith("games.") and getattr(request.user, "is_guest", False):
            request.user = AnonymousUser()
