from annotator.videos.models import Video
from tests.access.table import ADMIN, ANNOTATOR, EXPERT

ROUTES = {
    "surveys:table": {"GET": EXPERT},
    "surveys:plots": {"GET": EXPERT},
    "surveys:species": {"GET": EXPERT},
    "surveys:lengths": {"GET": EXPERT},
    "surveys:biomass": {"GET": EXPERT},
    "surveys:deployment": {"GET": EXPERT},
    "surveys:video": {"GET": EXPERT},
    "surveys:period": {"GET": ADMIN, "POST": ADMIN},
    "surveys:publish": {"GET": ADMIN, "POST": ADMIN},
    "surveys:api-periods": {"GET": ANNOTATOR, "POST": EXPERT},
    "surveys:check": {"GET": EXPERT},
    "surveys:api-maxn-frames": {"GET": EXPERT},
    "surveys:api-checks": {"POST": EXPERT},
    "surveys:api-check": {"DELETE": EXPERT},
    "surveys:guided-list": {"GET": ANNOTATOR},
    "surveys:guided": {"GET": ANNOTATOR},
    "surveys:api-guided": {"POST": ANNOTATOR},
    "surveys:api-guided-frame": {"POST": ANNOTATOR, "PUT": ANNOTATOR, "DELETE": ANNOTATOR},
}


def populate(world):
    """Unsorted videos have no period to edit."""
    bay = world.project.deployments.create(name="Bay")
    world.arguments["surveys:period", "deployment_id"] = bay.pk
    counted = Video.objects.get(pk=world.arguments["best:api-rulings", "video_id"])
    world.arguments["check_key"] = "first"
    for name in (
        "surveys:check",
        "surveys:api-maxn-frames",
        "surveys:guided",
        "surveys:api-guided",
        "surveys:api-guided-frame",
    ):
        world.arguments[name, "deployment_id"] = counted.deployment_id
    for name in ("surveys:api-checks", "surveys:api-check"):
        world.arguments[name, "video_id"] = counted.pk
