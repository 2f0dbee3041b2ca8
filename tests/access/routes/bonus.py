from games.access import arcade_of
from tests.access.table import ADMIN, PLAYER, Only

ROUTES = {
    "bonus:api-follow": {"POST": Only(PLAYER)},
    "bonus:api-follow-answer": {"POST": Only(PLAYER)},
    "bonus:api-match": {"POST": Only(PLAYER)},
    "bonus:api-match-answer": {"POST": Only(PLAYER)},
    "bonus:votes": {"GET": ADMIN},
}


def populate(world):
    session = arcade_of(world.project).sessions.create(user=world.users[PLAYER], game="flash")
    world.arguments.update({(name, "session_id"): session.pk for name in ROUTES})
