from annotator.behaviours.events import propose_event
from annotator.groundtruth.services import start_ground_truth
from tests.access.table import ANNOTATOR, EXPERT
from tests.factories import make_video

ROUTES = {
    "events:review": {"GET": EXPERT},
    "events:api-list": {"GET": EXPERT},
    "events:api-tally": {"GET": EXPERT},
    "events:api-verdict": {"PUT": EXPERT},
    "events:api-marked": {"GET": ANNOTATOR},
}


def populate(world):
    video = make_video(world.project, "eventful")
    world.arguments["events:api-verdict", "event_id"] = propose_event(video, 0, 10, "Pairing", [], 1).pk
    world.arguments["events:api-marked", "ground_truth_id"] = start_ground_truth(
        world.users[ANNOTATOR], video
    ).pk
