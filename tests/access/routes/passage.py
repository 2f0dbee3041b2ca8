from annotator.passage.models import CountingLine
from tests.access.table import ANNOTATOR, EXPERT
from tests.factories import make_video

ROUTES = {
    "passage:list": {"GET": ANNOTATOR},
    "passage:counts": {"GET": EXPERT},
    "passage:line": {"GET": EXPERT},
    "passage:log": {"GET": ANNOTATOR},
    "passage:review": {"GET": EXPERT},
    "passage:api-line": {"GET": ANNOTATOR, "PUT": EXPERT},
    "passage:api-log": {"POST": ANNOTATOR},
    "passage:api-crossings": {"GET": EXPERT, "POST": EXPERT, "DELETE": EXPERT},
}


def populate(world):
    video = make_video(world.project, "fishway", deployment=world.project.deployments.create(name="Fishway"))
    CountingLine.objects.create(video=video, ends=[0.5, 0, 0.5, 1], forward="Up", backward="Down")
    world.arguments.update({(name, "video_id"): video.pk for name in ROUTES})
