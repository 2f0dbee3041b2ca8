from games.access import get_or_create_arcade
from tests.access.table import ADMIN, PLAYER, Only

ROUTES = {
    "bonus:api-follow": {"POST": Only(PLAYER)},
    "bonus:api-follow-answer": {"POST": Only(PLAYER)},
    "bonus:api-match": {"POST": Only(PLAYER)},
    "bonus:api-match-answer": {"POST": Only(PLAYER)},
    "bonus:votes": {"GET": ADMIN},
}


def populate(world):
    session = get_or_create_arcade(world.project).sessions.create(user=world.users[PLAYER], game="flash")
    world.arguments.update({(name, "session_id"): session.pk for name in ROUTES})
