"""What every game's screen is told about its player, and the addresses that lead out of the game."""

from django.urls import reverse

from games.access import lobby_link
from games.models import Session


def player_props(session: Session) -> dict[str, object]:
    """The `Player` of frontend/src/games/exits.tsx."""
    player = session.arcade.players.filter(user=session.user).first()
    link = lobby_link(session)
    return {
        "session": session.pk,
        "name": player.name(at_event=session.event is not None) if player else session.user.label,
        "lobbyUrl": session.lobby_path,
        "againUrl": reverse("games:play", args=[link.token])
        if link
        else reverse("games:start", args=[session.arcade.project_id]),
        "signUpUrl": reverse("games:sign-up", args=[link.token]) if link and session.user.is_guest else None,
        "nextPlayerUrl": reverse("games:next-player", args=[link.token]) if link and link.event else None,
    }
