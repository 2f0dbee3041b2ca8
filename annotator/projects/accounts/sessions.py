"""Django's own sessions and sign-ins, with the two queries that begin every request prepared."""

from datetime import datetime
from typing import Any

from django.contrib.auth import backends
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from annotator.projects.models import User
from annotator.projects.prepared import PreparedQuery


@PreparedQuery
def _session_data(key: str, now: datetime) -> QuerySet[Session, str]:
    return Session.objects.filter(session_key=key, expire_date__gt=now).values_list("session_data", flat=True)


@PreparedQuery
def _user(pk: int) -> QuerySet[User]:
    return User.objects.filter(pk=pk, is_active=True)


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        data = _session_data.first(self.session_key or "", timezone.now())
        return self.decode(data) if data else super().load()


class ModelBackend(backends.ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return _user.first(user_id)
