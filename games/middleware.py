from collections.abc import Callable
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from rest_framework.exceptions import Throttled


class GuestMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: object) -> None:
        """Outside the games, a guest is someone who has not signed in."""
        if not view.__module__.startswith("games.") and getattr(request.user, "is_guest", False):
            request.user = AnonymousUser()

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Throttled):
            return None
        context = {"title": "One moment", "text": "A lot is going on here. Try again in a few minutes."}
        return render(request, "games/notice.html", context, status=429)
