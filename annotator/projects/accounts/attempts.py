"""How often passwords, links and tokens may be tried. An address may be a whole museum's."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from annotator.projects.clients import client_address
from annotator.projects.rates import Rate

PASSWORD_FORMS = Rate("password forms", 600, 600)  # by address: each costs a slow hash
WRONG_HERE = Rate("wrong password here", 10, 600)  # by name and address
# By name. One address cannot use this up, so it cannot lock the owner out elsewhere.
WRONG_ANYWHERE = Rate("wrong password", 100, 3600)
RESETS_ASKED = Rate("resets asked", 60, 3600)  # by address
RESETS_MAILED = Rate("resets mailed", 3, 3600)  # by mailbox
WRONG_LINKS = Rate("wrong links", 300, 600)  # by address
WRONG_TOKENS = Rate("wrong tokens", 300, 600)  # by address


def count_form(request: HttpRequest) -> None:
    if request.method == "POST":
        PASSWORD_FORMS.count(client_address(request))


def count_password(request: HttpRequest, username: str) -> None:
    WRONG_HERE.count(username.casefold(), client_address(request))
    count_form(request)
    WRONG_ANYWHERE.count(username.casefold())


@contextmanager
def trying_password(request: HttpRequest, username: str) -> Iterator[None]:
    """A try counts as wrong until the block ends well, so tries sent at once cannot pass the limit."""
    count_password(request, username)
    yield
    WRONG_HERE.refund(username.casefold(), client_address(request))
    WRONG_ANYWHERE.refund(username.casefold())


def secret_link(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """For a page that makes or opens an account, and answers 404 to a wrong link."""

    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        WRONG_LINKS.check(client_address(request))
        count_form(request)
        response = view(request, *args, **kwargs)
        if response.status_code == 404:
            WRONG_LINKS.count(client_address(request))
        return response

    return guarded


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        if not authentication.get_authorization_header(request):
            return None
        WRONG_TOKENS.check(client_address(request))
        try:
            return super().authenticate(request)
        except AuthenticationFailed:
            WRONG_TOKENS.count(client_address(request))
            raise
