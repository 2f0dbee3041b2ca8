from annotator.core.annotation import Track
from annotator.gallery.models import DrawnFish, Page, Stretch, Tile, pack_track
from tests.access.table import ANNOTATOR, Only
from tests.factories import make_video

OWNER = Only(ANNOTATOR)
ROUTES = {
    "gallery:project": {"GET": ANNOTATOR},
    "gallery:video": {"GET": ANNOTATOR},
    "gallery:api-deal": {"POST": ANNOTATOR},
    "gallery:api-page": {"GET": OWNER, "PUT": OWNER, "DELETE": OWNER},
    "gallery:api-draw": {"POST": OWNER},
    "gallery:api-drawn": {"DELETE": OWNER},
    "gallery:api-loop": {"GET": ANNOTATOR},
}


def populate(world):
    video, user = make_video(world.project, "in the gallery"), world.users[ANNOTATOR]
    page = Page.objects.create(project=world.project, user=user)
    packed = pack_track(Track.of([1, 2], [[1, 1, 9, 9]] * 2, certainty=0.9))
    Tile.objects.create(page=page, video=video, lineage="detector:1", packed=packed)
    fish = DrawnFish.objects.create(user=user, video=video, first_frame=1, last_frame=2, packed=packed)
    stretch = Stretch.objects.create(user=user, video=video, start=0, stop=50)
    world.arguments.update({(name, "video_id"): video.pk for name in ROUTES})
    world.arguments.update(page_id=page.pk, drawn_fish_id=fish.pk, gallery_stretch_id=stretch.pk)
