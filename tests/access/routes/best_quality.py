from tests.access.table import EXPERT

ROUTES = {
    "quality:dashboard": {"GET": EXPERT},
    "quality:video": {"GET": EXPERT},
}


def populate(world):
    world.arguments["quality:video", "video_id"] = world.arguments["best:play", "video_id"]
