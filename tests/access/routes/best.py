from annotator.best.services import consolidate_video
from tests.access.table import ANNOTATOR, EXPERT
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_video

ROUTES = {
    "best:list": {"GET": EXPERT},
    "best:play": {"GET": EXPERT},
    "best:consolidate": {"POST": EXPERT},
    "best:consolidate-all": {"POST": EXPERT},
    "best:api-consolidate": {"POST": EXPERT},
    "best:api-consolidate-all": {"POST": EXPERT},
    "best:api-versions": {"GET": EXPERT},
    "best:api-version": {"GET": EXPERT},
    "best:api-tracks": {"GET": EXPERT},
    "best:api-objects": {"GET": EXPERT},
}


def populate(world):
    video = make_video(world.project, "consolidated")
    submit(video, world.users[ANNOTATOR].username, swim())
    world.arguments["best_id"] = consolidate_video(video).pk
    world.arguments.update({(name, "video_id"): video.pk for name in ROUTES})
