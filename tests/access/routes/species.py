from tests.access.table import ADMIN, ANNOTATOR
from tests.factories import make_video
from tests.species.crops import make_crop

ROUTES = {
    "species:home": {"GET": ANNOTATOR},
    "species:browse": {"GET": ANNOTATOR},
    "species:add": {"GET": ADMIN},
    "species:act": {"POST": ADMIN},
    "species:download": {"GET": ADMIN},
    "species:batch": {"GET": ADMIN, "POST": ADMIN},
    "species:api-batches": {"POST": ADMIN},
    "species:api-parts": {"POST": ADMIN},
    "species:api-finish": {"POST": ADMIN},
    "species:picture": {"GET": ANNOTATOR},
    "species:moment": {"GET": ANNOTATOR},
}


def populate(world):
    world.arguments["batch_id"] = world.project.crop_batches.create(name="crops.zip", folders="ignored").pk
    video = make_video(world.project, "cropped")
    world.arguments["crop_id"] = make_crop(world.project, video=video, frame=0, box=[1, 1, 9, 9]).pk
