from tests.access.table import ADMIN, ANNOTATOR, EXPERT

ROUTES = {
    "quality:dashboard": {"GET": EXPERT},
    "quality:video": {"GET": EXPERT},
    "quality:everyone": {"GET": ADMIN},
    "quality:own": {"GET": ANNOTATOR},
    "quality:api-dashboard": {"GET": EXPERT},
    "quality:api-video": {"GET": EXPERT},
    "quality:api-everyone": {"GET": ADMIN},
    "quality:api-own": {"GET": ANNOTATOR},
}


def populate(world):
    for name in ("quality:video", "quality:api-video"):
        world.arguments[name, "video_id"] = world.arguments["best:play", "video_id"]
