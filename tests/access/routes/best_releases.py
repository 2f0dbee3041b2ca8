from annotator.best.releases.services import freeze_release
from annotator.best.services import consolidate_video
from tests.access.table import ANNOTATOR, EXPERT
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_video

ROUTES = {
    "releases:list": {"GET": EXPERT},
    "releases:freeze": {"GET": EXPERT, "POST": EXPERT},
    "releases:freeze-version": {"GET": EXPERT, "POST": EXPERT},
    "releases:detail": {"GET": EXPERT},
    "releases:compare": {"GET": EXPERT},
    "exchange:export-release": {"POST": EXPERT},
}


def populate(world):
    video = make_video(world.project, "released")
    submit(video, world.users[ANNOTATOR].username, swim())
    best = consolidate_video(video)
    release = freeze_release(
        world.project, [best], world.users[EXPERT], title="Survey", creators=["Reef group"]
    )
    world.arguments["release_id"] = release.pk
    world.arguments["releases:freeze-version", "best_id"] = best.pk
    world.arguments["releases:compare", "video_id"] = video.pk
