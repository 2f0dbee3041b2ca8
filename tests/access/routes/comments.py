from annotator.comments.services import NewComment, pin_comment
from annotator.groundtruth.models import GroundTruth
from tests.access.table import ANNOTATOR, Only

ROUTES = {
    "comments:list": {"GET": ANNOTATOR},
    "comments:resolve": {"POST": ANNOTATOR},
    "comments:api-list": {"GET": ANNOTATOR, "POST": ANNOTATOR},
    "comments:api-one": {"DELETE": Only(ANNOTATOR)},
    "comments:api-replies": {"POST": ANNOTATOR},
}


def populate(world):
    work = GroundTruth.objects.get(pk=world.arguments["ground_truth_id"])
    pin_comment(work, world.users[ANNOTATOR], NewComment("asked", "Is this a wrasse?", 0, [5, 5, 0, 0]))
    world.arguments["comment_key"] = "asked"
    for name in ("resolve", "api-one", "api-replies"):
        world.arguments[f"comments:{name}", "video_id"] = work.video_id
