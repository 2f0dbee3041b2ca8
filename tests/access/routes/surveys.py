from tests.access.table import ADMIN, ANNOTATOR, EXPERT

ROUTES = {
    "surveys:table": {"GET": EXPERT},
    "surveys:plots": {"GET": EXPERT},
    "surveys:deployment": {"GET": EXPERT},
    "surveys:video": {"GET": EXPERT},
    "surveys:period": {"GET": ADMIN, "POST": ADMIN},
    "surveys:publish": {"GET": ADMIN, "POST": ADMIN},
    "surveys:api-periods": {"GET": ANNOTATOR, "POST": EXPERT},
}


def populate(world):
    """Unsorted videos have no period to edit."""
    bay = world.project.deployments.create(name="Bay")
    world.arguments["surveys:period", "deployment_id"] = bay.pk
