"""Who may play, and who may run an event."""

from dataclasses import dataclass
from typing import TypeVar

from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from rest_framework.request import Request

from annotator.projects.access import Visitor, get_project, require_role, role_in_project, signed_in_user
from annotator.projects.models import Project, Role
from games.models import Arcade, Event, Player, Session

RowT = TypeVar("RowT", bound=Model)


@dataclass(frozen=True)
class PlayLink:
    """What a /play/ address opens: a project's games, or one event of them."""

    arcade: Arcade
    event: Event | None = None

    @property
    def token(self) -> str:
        return (self.event or self.arcade).token


def get_or_create_arcade(project: Project) -> Arcade:
    return Arcade.objects.get_or_create(project=project)[0]


def get_arcade(user: Visitor, project_id: int, role: Role) -> Arcade:
    return get_or_create_arcade(get_project(user, project_id, role))


def find_open_link(token: str) -> PlayLink | None:
    events = Event.objects.filter(token=token, open=True, arcade__project__deleted=False)
    if event := events.select_related("arcade__project").first():
        return PlayLink(event.arcade, event)
    arcades = Arcade.objects.filter(project__deleted=False).select_related("project")
    arcade = arcades.filter(token=token, open=True).first()
    return PlayLink(arcade) if arcade else None


def session_link(session: Session) -> PlayLink | None:
    """The link that a session came in by, unless it has since been closed or renewed."""
    arcade, event = session.arcade, session.event
    still_open = event.open if event else arcade.open and session.created_at >= arcade.renewed_at
    return PlayLink(arcade, event) if still_open else None


def lobby_link(session: Session) -> PlayLink | None:
    """The link whose page is the player's lobby.

    It is None for a member who is not playing at an event, because their lobby is the project's Games page.
    """
    link = session_link(session)
    return (
        link
        if link and (link.event or not role_in_project(session.user, session.arcade.project_id))
        else None
    )


def with_session(rows: QuerySet[RowT], path: str) -> QuerySet[RowT]:
    """Also load the session at `path`, with everything that `require_own_session` reads of it."""
    return rows.select_related(f"{path}__arcade__project", f"{path}__event")


def require_own_session(request: HttpRequest | Request, session: Session) -> Session:
    """Refuse anyone but the session's own player.

    That player must be a member of the project, or have come by a link that is still open.
    """
    user = signed_in_user(request)
    if session.user_id != user.pk or session.arcade.project.deleted:
        raise Http404
    session.user = user
    if not session_link(session) and not role_in_project(user, session.arcade.project_id):
        raise PermissionDenied("This game has been closed. Thank you for playing!")
    return session


def get_session(request: HttpRequest | Request, session_id: int, game: str | None = None) -> Session:
    """Load the player's own session. With `game`, a session of any other game is not found."""
    sessions = Session.objects.select_related("arcade__project", "event")
    session = require_own_session(request, get_object_or_404(sessions, pk=session_id))
    if game not in (None, session.game):
        raise Http404
    return session


def get_event(user: Visitor, event_id: int) -> Event:
    event = get_object_or_404(Event.objects.select_related("arcade__project"), pk=event_id)
    require_role(user, event.arcade.project_id, Role.ADMIN)
    return event


def get_player(user: Visitor, player_id: int) -> Player:
    player = get_object_or_404(Player.objects.select_related("arcade", "user"), pk=player_id)
    require_role(user, player.arcade.project_id, Role.ADMIN)
    return player
