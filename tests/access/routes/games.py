from games.lobby import start_session
from games.models import Arcade
from tests.access.table import ADMIN, ANYONE, PLAYER, Only

ROUTES = {
    "games:index": {"GET": PLAYER},
    "games:start": {"POST": PLAYER},
    "games:change-link": {"POST": ADMIN},
    "games:new-event": {"POST": ADMIN},
    "games:event": {"GET": ADMIN},
    "games:change-event": {"POST": ADMIN},
    "games:hide-name": {"POST": ADMIN},
    "games:leave": {"GET": Only(PLAYER)},
    "games:api-board": {"GET": Only(PLAYER)},
    "games:landing": {"GET": ANYONE},
    "games:play": {"POST": ANYONE},
    "games:next-player": {"POST": ANYONE},
    "games:sign-up": {"GET": ANYONE, "POST": ANYONE},
    "games:sign-in": {"GET": ANYONE, "POST": ANYONE},
    "games:big-screen": {"GET": ANYONE},
}


def populate(world):
    arcade, _ = Arcade.objects.update_or_create(project=world.project, defaults={"open": True})
    session = start_session(arcade, world.users[PLAYER], "flash")
    world.arguments |= {(name, "token"): arcade.token for name in ROUTES}
    world.arguments |= {
        "session_id": session.pk,
        "event_id": arcade.events.create(name="Open day").pk,
        "player_id": arcade.players.get(user=world.users[PLAYER]).pk,
    }
