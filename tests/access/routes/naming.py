from annotator.groundtruth.services import start_ground_truth
from tests.access.table import ANNOTATOR, Only
from tests.factories import make_stills

ROUTES = {
    "naming:api-suggestions": {"POST": Only(ANNOTATOR)},
    "naming:api-prepare": {"POST": Only(ANNOTATOR)},
}


def populate(world):
    ground_truth = start_ground_truth(world.users[ANNOTATOR], make_stills(world.project, "named", count=2))
    world.arguments.update({(name, "ground_truth_id"): ground_truth.pk for name in ROUTES})
