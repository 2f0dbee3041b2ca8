"""What the heatmap screen shows."""

from typing import Any

import numpy as np
from django.db.models import Count, Q
from django.urls import reverse

from annotator.clicks import selectors, services
from annotator.clicks.models import Clustering, Method
from annotator.core.annotation import Annotation
from annotator.core.clicks import consolidate_clicks, paper
from annotator.core.packing import unpack_annotation
from annotator.groundtruth.models import GroundTruth, Kind
from annotator.groundtruth.rows import Json
from annotator.groundtruth.windows import read_window, window_of
from annotator.videos.models import Video
from annotator.videos.selectors import player_props

COLUMNS = 96  # of the grid in which heat is summed


def totals(video: Video) -> dict[str, int]:
    return GroundTruth.plays.filter(video=video).aggregate(
        plays=Count("pk"),
        players=Count("author", distinct=True),
        simulated=Count("author", distinct=True, filter=Q(author__is_simulated=True)),
    )


def props(video: Video) -> dict[str, Any]:
    taps = selectors.clicks_on(video).filter(ground_truth__showing__trail=False)
    frames, x, y = np.reshape(list(taps.values_list("frame", "x", "y")), (-1, 3)).T
    rows = max(round(COLUMNS * video.height / video.width), 1)
    heat = np.histogram2d(y, x, (rows, COLUMNS), ((0, video.height), (0, video.width)))[0]
    last, watchers = selectors.last_run(video), selectors.watchers(video)
    crowd = last.ground_truth if last else None
    changes = np.flatnonzero(np.diff(watchers, prepend=-1))
    return {
        **totals(video),
        "video": player_props(video),
        "backUrl": reverse("videos:detail", args=[video.pk]),
        "method": selectors.method_of(video.project),
        "methods": Method.choices,
        "threshold": paper.THRESHOLD,
        "stale": not last or last.digest != selectors.digest(video),
        "heat": heat.astype(int).tolist(),
        "clicks": np.column_stack(np.unique(frames.astype(int), return_counts=True)).tolist(),
        "watchers": np.column_stack([changes, watchers[changes]]).tolist(),
        "fish": list(crowd.tracks.order_by("first_frame").values_list("key", "first_frame", "last_frame"))
        if crowd
        else [],
    }


def clustering(video: Video, method: str) -> Annotation:
    """The clicks as one method clusters them.

    A method other than the project's runs when it is asked for, and is kept until the next consolidation.
    """
    last = selectors.last_run(video)
    digest = last.digest if last else selectors.digest(video)
    kept = Clustering.objects.filter(video=video, method=method).first()
    # The project's own is stored as a run begins, so it may be newer than the last finished run.
    if kept and (kept.digest == digest or (last and method == selectors.method_of(video.project))):
        return unpack_annotation(kept.packed)
    points = consolidate_clicks(selectors.plays_of(video), (video.width, video.height), method).annotation
    services.store_clustering(video, method, digest, points)
    return points


def window(video: Video, method: str, start: int, stop: int) -> Json:
    clicks = selectors.clicks_on(video).filter(frame__gte=start, frame__lt=stop)
    rows = clicks.values_list("frame", "x", "y", "ground_truth__showing__trail")
    crowd = video.ground_truths.filter(kind=Kind.CROWD).last()
    return {
        "clicks": [
            {"frame": f, "x": round(x, 1), "y": round(y, 1), "trail": trail} for f, x, y, trail in rows
        ],
        "clusters": window_of(clustering(video, method).tracks, start, stop)["tracks"],
        "tracks": read_window(crowd, start, stop)["tracks"] if crowd else [],
    }
