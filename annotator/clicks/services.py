"""A video's plays become one ground truth of the players, which is an input of the best ground truth."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from django.db import transaction
from django.utils import timezone
from numpy.typing import ArrayLike

from annotator.clicks import queueing, selectors, shaping
from annotator.clicks.models import Clustering, Consolidation, Preferences, Showing
from annotator.core.annotation import Annotation
from annotator.core.clicks import consolidate_clicks
from annotator.core.clicks.reuse import Shaped
from annotator.core.errors import InputError
from annotator.core.packing import pack_annotation, unpack_annotation
from annotator.core.progress import Progress, share, silent
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, Kind
from annotator.projects.models import Project
from annotator.videos.frames import footage_of
from annotator.videos.models import Video

HEAVY = timedelta(seconds=5)
REST = 3  # times its own length after a heavy run, so that one video takes at most a quarter of a worker
LONGEST_REST = timedelta(minutes=10)


def consolidate(video: Video, progress: Progress = silent) -> bool:
    """Bring the players' ground truth up to date. Returns whether anything had to be done."""
    started, digest, last = timezone.now(), selectors.digest(video), selectors.last_run(video)
    if last and last.digest == digest and last.ground_truth:
        return False
    progress(0, "Clustering the clicks")
    method = selectors.method_of(video.project)
    footage = footage_of(video) if video.index and video.has_original else None
    clicked = consolidate_clicks(selectors.plays_of(video), (video.width, video.height), method)
    points = clicked.annotation
    _store_verdicts(video, clicked.verdicts)
    store_clustering(video, method, digest, points)

    outliner, shaped = "", [Shaped(track, track) for track in points.tracks]
    if footage and points.tracks:
        outliner, outlining = shaping.outliner()[0], share(progress, 0.1, 0.95, "Outlining the fish")
        shaped = shaping.shape(points, footage, _earlier(video, outliner), outlining)
    result = replace(points, tracks=tuple(each.shapes for each in shaped))
    prompts = pack_annotation(Annotation(tuple(each.points for each in shaped)))
    _replace(video, result, {"digest": digest, "outliner": outliner, "prompts": prompts}, started)
    return True


def _store_verdicts(video: Video, verdicts: Mapping[str, ArrayLike]) -> None:
    given = {int(key): np.asarray(each).tolist() for key, each in verdicts.items()}
    rows = Showing.objects.filter(ground_truth__video=video).values_list("pk", "ground_truth", "verdicts")
    changed = [Showing(pk=pk, verdicts=given[play]) for pk, play, old in rows if given.get(play, old) != old]
    Showing.objects.bulk_update(changed, ["verdicts"], batch_size=200)


def store_clustering(video: Video, method: str, digest: str, points: Annotation) -> None:
    fields = {"digest": digest, "packed": pack_annotation(points)}
    Clustering.objects.update_or_create(video=video, method=method, defaults=fields)


def _earlier(video: Video, outliner: str) -> list[Shaped]:
    last = Consolidation.objects.filter(video=video, outliner=outliner).first()
    if not last or not last.ground_truth:
        return []
    prompts = {track.key: track for track in unpack_annotation(last.prompts).tracks}
    return [Shaped(prompts[track.key], track) for track in store.read_submitted(last.ground_truth).tracks]


def _replace(video: Video, result: Annotation, run: Mapping[str, object], started: datetime) -> None:
    """Put `result` in place of the players' ground truth.

    Until enough players have watched some frame, they have no ground truth.
    """
    crowds = video.ground_truths.filter(kind=Kind.CROWD)
    new: Sequence[GroundTruth] = []
    if result.tracks or result.coverage:
        number = max(crowds.values_list("revision", flat=True), default=0) + 1
        carried: dict[str, Any] = {"revision": number, "shared": crowds.filter(shared=True).exists()}
        new = [store.write(video, result, author=None, kind=Kind.CROWD, submitted=True, **carried)]
    took = timezone.now() - started
    rests_until = timezone.now() + (min(REST * took, LONGEST_REST) if took > HEAVY else timedelta())
    with transaction.atomic():
        Video.objects.select_for_update(no_key=True).get(pk=video.pk)
        old = list(crowds.all())
        crowds.update(hidden=True)
        store.publish(new)
        fields = {**run, "ground_truth": next(iter(new), None), "rests_until": rests_until}
        Consolidation.objects.update_or_create(video=video, defaults=fields)
        queueing.after_run(video, rests_until)
    store.discard(old)


def consolidate_project(project: Project, progress: Progress) -> list[str]:
    """Consolidate the plays of every played video. Returns a message for each one that failed."""
    videos, refusals = list(selectors.played_videos(project)), []
    for done, video in enumerate(videos):
        label = f"The plays of {video.name}"
        try:
            consolidate(video, share(progress, done / len(videos), (done + 1) / len(videos), label))
        except InputError as error:
            refusals.append(f"{label}: {error}")
    return refusals


@transaction.atomic
def choose_method(project: Project, method: str) -> None:
    if method != selectors.method_of(project):
        Preferences.objects.update_or_create(project=project, defaults={"method": method})
        for video in selectors.played_videos(project):
            queueing.queue(video)
