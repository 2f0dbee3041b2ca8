from random import Random

from games.access import get_or_create_arcade
from games.lobby import start_session
from games.match.services import deal_hand
from tests.access.table import ADMIN, PLAYER, Only
from tests.games.match.stocking import stock_game

OWNER = Only(PLAYER)
ROUTES = {
    "match:setup": {"GET": ADMIN, "POST": ADMIN},
    "match:play": {"GET": OWNER},
    "match:api-deal": {"POST": OWNER},
    "match:api-answer": {"POST": OWNER},
    "match:api-query-picture": {"GET": OWNER},
    "match:api-card-picture": {"GET": OWNER},
}


def populate(world):
    stock_game(world.project, world.users[ADMIN], species=2, fish=2)
    session = start_session(get_or_create_arcade(world.project), world.users[PLAYER], "match")
    hand = deal_hand(session, Random(0))
    ids = {"session_id": session.pk, "query_id": hand.queries.first().pk, "card_id": hand.cards.first().pk}
    world.arguments |= {(name, argument): pk for name in ROUTES for argument, pk in ids.items()}
