from tests.access.table import ADMIN, ANNOTATOR, EXPERT
from tests.lengths.tank import Tank

ROUTES = {
    "lengths:measure": {"GET": ANNOTATOR},
    "lengths:list": {"GET": EXPERT},
    "lengths:rules": {"GET": ADMIN, "POST": ADMIN},
    "lengths:api-frame": {"GET": ANNOTATOR, "POST": ANNOTATOR},
    "lengths:api-measurements": {"GET": ANNOTATOR},
    "lengths:api-measurement": {"PUT": ANNOTATOR},
    "lengths:api-rejection": {"PUT": EXPERT, "DELETE": EXPERT},
}


def populate(world):
    tank = Tank(world.project, "Measured drop")
    world.arguments["measurement_id"] = tank.measure(world.users[ANNOTATOR].username, taxon=None).pk
    world.arguments["measurement_key"] = "new"
    for name in ("measure", "api-frame", "api-measurements", "api-measurement"):
        world.arguments[f"lengths:{name}", "video_id"] = tank.left.pk
