from tests.access.table import ANNOTATOR
from tests.factories import make_video
from tests.species.crops import make_crop

ROUTES = {
    "species:home": {"GET": ANNOTATOR},
    "species:picture": {"GET": ANNOTATOR},
    "species:moment": {"GET": ANNOTATOR},
}


def populate(world):
    video = make_video(world.project, "cropped")
    world.arguments["crop_id"] = make_crop(world.project, video=video, frame=0, box=[1, 1, 9, 9]).pk
