"""Django's own sign-ins, with one prepared query at the start of a request where it would make two."""

from datetime import datetime

from django.contrib.auth import get_user, middleware, user_logged_in
from django.contrib.sessions.models import Session
from django.db.models import Exists, QuerySet
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils import timezone

from annotator.projects.models import User
from annotator.projects.prepared import PreparedQuery

KEPT_SIGN_INS = 10_000
_verified: dict[str, tuple[int, str]] = {}  # by session key: the user's id and hashed password at the time


@PreparedQuery
def _still_signed_in(key: str, now: datetime, user: int, password: str) -> QuerySet[User]:
    session = Session.objects.filter(session_key=key, expire_date__gt=now)
    return User.objects.filter(Exists(session), pk=user, password=password, is_active=True)


@receiver(user_logged_in)
def _remember(request: HttpRequest, user: User, **_: object) -> None:
    if len(_verified) >= KEPT_SIGN_INS:
        _verified.clear()
    if key := request.session.session_key:
        _verified[key] = user.pk, user.password


class AuthenticationMiddleware(middleware.AuthenticationMiddleware):
    """Django gives a session a new key whenever its user changes, so a key is verified only once.

    Every request still finds out whether the session has ended, or the account or its password has changed.
    """

    def process_request(self, request: HttpRequest) -> None:
        super().process_request(request)
        if not (key := request.session.session_key):
            return
        if (known := _verified.get(key)) and (user := _still_signed_in.first(key, timezone.now(), *known)):
            request.user, request.session.accessed = user, True  # so that the answer varies by cookie
            return
        request.user = get_user(request)
        if isinstance(request.user, User):
            _remember(request, request.user)
