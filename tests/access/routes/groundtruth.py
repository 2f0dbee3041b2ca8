from annotator.groundtruth.services import start_ground_truth
from tests.access.table import ADMIN, ANNOTATOR, SITE_ADMIN, Only
from tests.factories import make_video

AUTHOR = Only(ANNOTATOR)
AUTHOR_OR_ADMIN = Only(ANNOTATOR, ADMIN, SITE_ADMIN)

ROUTES = {
    "groundtruth:start": {"POST": ANNOTATOR},
    "groundtruth:edit": {"GET": ANNOTATOR},
    "groundtruth:share": {"POST": AUTHOR_OR_ADMIN},
    "groundtruth:fork": {"POST": ANNOTATOR},
    "groundtruth:delete": {"POST": AUTHOR_OR_ADMIN},
    "groundtruth:api-list": {"GET": ANNOTATOR, "POST": ANNOTATOR},
    "groundtruth:api-one": {"GET": ANNOTATOR, "DELETE": AUTHOR_OR_ADMIN},
    "groundtruth:api-tracks": {"GET": ANNOTATOR},
    "groundtruth:api-objects": {"GET": ANNOTATOR},
    "groundtruth:api-editor": {"GET": ANNOTATOR},
    "groundtruth:api-rest": {"GET": ANNOTATOR},
    "groundtruth:api-edits": {"POST": AUTHOR},
    "groundtruth:api-submit": {"POST": AUTHOR},
    "groundtruth:api-share": {"POST": AUTHOR_OR_ADMIN},
    "groundtruth:api-fork": {"POST": ANNOTATOR},
}


def populate(world):
    video = make_video(world.project, name="annotated")
    world.arguments["ground_truth_id"] = start_ground_truth(world.users[ANNOTATOR], video).pk
    world.arguments.setdefault("video_id", video.pk)
