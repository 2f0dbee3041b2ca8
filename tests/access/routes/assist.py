from tests.access.table import ADMIN, ANNOTATOR, Only
from tests.factories import make_video

ROUTES = {
    "assist:preannotate": {"POST": ANNOTATOR},
    "assist:preannotate-all": {"POST": ADMIN},
    "assist:cancel-all": {"POST": ADMIN},
    "assist:automatic": {"POST": ADMIN},
    "assist:regions": {"GET": ADMIN},
    "assist:api-regions": {"GET": ADMIN, "PUT": ADMIN},
    "assist:api-outline": {"POST": ANNOTATOR},
    "assist:api-propagate": {"POST": ANNOTATOR},
    "assist:api-refit": {"POST": ANNOTATOR},
    "assist:api-preannotate": {"POST": ANNOTATOR},
    "assist:api-preannotate-all": {"POST": ADMIN},
    "assist:api-proposals": {"GET": ANNOTATOR},
    "assist:api-rejections": {"GET": Only(ANNOTATOR), "POST": Only(ANNOTATOR)},
}


def populate(world):
    video = make_video(world.project, "assisted")
    world.arguments.update({(name, "video_id"): video.pk for name in ROUTES})
