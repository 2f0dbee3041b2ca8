from annotator.best.services import consolidate_video
from annotator.core.progress import no_progress
from annotator.evaluation import services, tasks
from annotator.evaluation.models import Mistake
from annotator.groundtruth.models import GroundTruthKind
from tests.access.table import ADMIN, ANNOTATOR, EXPERT
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_video

ROUTES = {
    "evaluation:index": {"GET": EXPERT, "POST": EXPERT},
    "evaluation:score-ground-truth": {"POST": EXPERT},
    "evaluation:detail": {"GET": EXPERT},
    "evaluation:json": {"GET": EXPERT},
    "evaluation:csv": {"GET": EXPERT},
    "evaluation:delete": {"POST": ADMIN},  # or whoever started it
    "evaluation:errors": {"GET": EXPERT},
    "evaluation:error": {"GET": EXPERT},
}


def populate(world):
    video = make_video(world.project, "evaluated")
    submit(video, world.users[ANNOTATOR].username, swim(0, 2))
    submit(video, None, kind=GroundTruthKind.DETECTED, submitted=False)
    consolidate_video(video)
    options = services.EvaluationOptions("detector", video.pk)
    evaluation = services.start_evaluation(world.project, world.users[ADMIN], "The detector", options)
    tasks.run_evaluation(evaluation.job, no_progress)
    world.arguments["evaluation_id"] = evaluation.pk
    world.arguments["mistake_id"] = Mistake.objects.get().pk
    world.arguments["evaluation:score-ground-truth", "video_id"] = video.pk
