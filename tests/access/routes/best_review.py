from annotator.best.review import gold, selectors
from annotator.best.review.services import give_ruling
from annotator.best.services import consolidate_video
from tests.access.table import ANNOTATOR, EXPERT
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_video

ROUTES = {
    "best:disputes": {"GET": EXPERT},
    "best:review": {"GET": EXPERT},
    "best:gold": {"POST": EXPERT},
    "best:api-project-disputes": {"GET": EXPERT},
    "best:api-disputes": {"GET": EXPERT},
    "best:api-dispute": {"GET": EXPERT},
    "best:api-rulings": {"GET": EXPERT, "POST": EXPERT},
    "best:api-ruling": {"DELETE": EXPERT},
    "best:api-gold-stretches": {"GET": EXPERT, "POST": EXPERT},
    "best:api-gold-stretch": {"DELETE": EXPERT},
    "best:api-gold": {"PUT": EXPERT},
}


def populate(world):
    video, expert = make_video(world.project, "disputed"), world.users[EXPERT]
    work = submit(video, world.users[ANNOTATOR].username, swim())
    submit(video, expert.username)
    consolidate_video(video)
    key = selectors.current_disputes(video).get().key
    world.arguments["dispute_key"] = key
    world.arguments["ruling_id"] = give_ruling(video, expert, "accept", dispute=key).pk
    world.arguments["best:api-gold-stretch", "stretch_id"] = gold.create_gold_stretch(
        video, expert, 50, 100
    ).pk
    world.arguments.update({(name, "video_id"): video.pk for name in ROUTES})
    world.arguments.update({(name, "ground_truth_id"): work.pk for name in ROUTES})
