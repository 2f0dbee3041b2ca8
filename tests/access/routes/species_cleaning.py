from annotator.species.cleaning import offer_screen
from tests.access.table import ANNOTATOR, Only
from tests.species.crops import make_cluster

OWNER = Only(ANNOTATOR)
ROUTES = {
    "cleaning:clean": {"GET": ANNOTATOR},
    "cleaning:api-screens": {"POST": ANNOTATOR},
    "cleaning:api-screen": {"GET": OWNER},
    "cleaning:api-answer": {"PUT": OWNER, "DELETE": OWNER},
}


def populate(world):
    width = next(
        (len(point) // 4 for point in world.project.crops.values_list("point", flat=True) if point), 2
    )
    make_cluster(world.project, [[0] * width, [1] * width])
    world.arguments["screen_id"] = offer_screen(world.project, world.users[ANNOTATOR])["screen"]["id"]
