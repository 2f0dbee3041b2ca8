import hashlib
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from annotator.clicks.models import ClusteringMethod, Consolidation, Player, Preferences, Showing
from annotator.core.annotation import Annotation, Coverage, Ints
from annotator.core.clicks import ClickPlay, ClickVerdict
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind, Object, Submission
from annotator.projects.models import Project
from annotator.videos.models import Video

RULES_VERSION = 2  # change it whenever the same plays would consolidate differently


def clustering_method(project: Project) -> str:
    chosen = Preferences.objects.filter(project=project).values_list("method", flat=True).first()
    return chosen or ClusteringMethod.DEFAULT.value


def played_videos(project: Project) -> QuerySet[Video]:
    return project.videos.filter(pk__in=GroundTruth.plays.filter(video__project=project).values("video"))


def _play_weights(video: Video) -> dict[int, float | None]:
    """Each play's weight by its id: its player's present quality or, failing that, the play's own."""
    present = Player.objects.filter(project=video.project_id, user=OuterRef("author")).values("quality")
    rows = GroundTruth.plays.filter(video=video).annotate(weight=Coalesce(Subquery(present), "quality"))
    return dict(rows.values_list("pk", "weight"))


def plays_digest(video: Video) -> str:
    """A hash that changes whenever consolidating the video's plays could give another result."""
    facts = (
        RULES_VERSION,
        clustering_method(video.project),
        video.fingerprint,
        video.has_original,
        _play_weights(video),
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def video_clicks(video: Video) -> QuerySet[Object]:
    return Object.objects.filter(ground_truth__in=GroundTruth.plays.filter(video=video), outside=False)


def load_plays(video: Video) -> list[ClickPlay]:
    weights, clicks = _play_weights(video), defaultdict(list)
    for play, *click in video_clicks(video).order_by("pk").values_list("ground_truth", "frame", "x", "y"):
        clicks[play].append(click)
    showings = Showing.objects.filter(ground_truth__video=video).order_by("ground_truth_id")
    found = []
    for pk, author, shown, rate, trail, stayed in showings.values_list(
        "ground_truth", "ground_truth__author", "shown", "rate", "trail", "stayed"
    ):
        if pk in weights:  # else it came in just now
            table = np.array(clicks[pk], dtype=np.float64).reshape(-1, 3)
            frames, points = table[:, 0].astype(np.int64), table[:, 1:]
            found.append(
                ClickPlay(
                    str(pk), str(author), np.array(shown), rate, frames, points, weights[pk], trail, stayed
                )
            )
    return found


def last_consolidation(video: Video) -> Consolidation | None:
    return Consolidation.objects.filter(video=video).select_related("ground_truth").defer("prompts").first()


def crowd_annotation(video: Video) -> Annotation | None:
    """The consolidated clicks, with boxes and contours if the video has its file."""
    while crowd := video.ground_truths.filter(kind=GroundTruthKind.CROWD).last():
        try:
            return store.read_submission(crowd)
        except Submission.DoesNotExist:
            continue  # a run has just replaced it
    return None


def watchers_per_frame(video: Video) -> Ints:
    """How many different players have watched each frame."""
    spans: defaultdict[int, list[list[int]]] = defaultdict(list)
    showings = Showing.objects.filter(ground_truth__video=video)
    for player, watched in showings.values_list("ground_truth__author", "watched"):
        spans[player] += watched
    counts = np.zeros(video.frame_count, dtype=np.int64)
    for own in spans.values():
        for start, stop in Coverage.of(own).ranges:
            counts[start:stop] += 1
    return counts


def click_verdicts(ground_truth: GroundTruth) -> Sequence[ClickVerdict]:
    """What other players make of each click of a play, in the order in which the clicks were given."""
    stored = Showing.objects.values_list("verdicts", flat=True).get(ground_truth=ground_truth)
    if stored is None:
        return [ClickVerdict.UNKNOWN] * ground_truth.keyframes.filter(outside=False).count()
    return [ClickVerdict(each) for each in stored]
