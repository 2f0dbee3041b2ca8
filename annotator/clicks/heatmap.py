"""What the heatmap screen shows."""

from typing import Any

import numpy as np
from django.db.models import Count, Q
from django.urls import reverse

from annotator.clicks import selectors, services
from annotator.clicks.models import Clustering, ClusteringMethod
from annotator.core.annotation import Annotation
from annotator.core.clicks import baselines, consolidate_clicks
from annotator.core.serialization import unpack_annotation
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.groundtruth.rows import Json
from annotator.groundtruth.selectors import read_window, window_json
from annotator.videos.models import Video
from annotator.videos.selectors import video_player_props

HEAT_COLUMNS = 96  # of the grid in which heat is summed


def play_totals(video: Video) -> dict[str, int]:
    return GroundTruth.plays.filter(video=video).aggregate(
        plays=Count("pk"),
        players=Count("author", distinct=True),
        simulated=Count("author", distinct=True, filter=Q(author__is_simulated=True)),
    )


def heatmap_props(video: Video) -> dict[str, Any]:
    taps = selectors.video_clicks(video).filter(ground_truth__showing__trail=False)
    frames, x, y = np.reshape(list(taps.values_list("frame", "x", "y")), (-1, 3)).T
    rows = max(round(HEAT_COLUMNS * video.height / video.width), 1)
    heat = np.histogram2d(y, x, (rows, HEAT_COLUMNS), ((0, video.height), (0, video.width)))[0]
    last, watchers = selectors.last_consolidation(video), selectors.watchers_per_frame(video)
    crowd = last.ground_truth if last else None
    changes = np.flatnonzero(np.diff(watchers, prepend=-1))
    return {
        **play_totals(video),
        "video": video_player_props(video),
        "backUrl": reverse("videos:detail", args=[video.pk]),
        "method": selectors.clustering_method(video.project),
        "methods": ClusteringMethod.choices,
        "threshold": baselines.MIN_SIGNIFICANCE,
        "stale": not last or last.digest != selectors.plays_digest(video),
        "heat": heat.astype(int).tolist(),
        "clicks": np.column_stack(np.unique(frames.astype(int), return_counts=True)).tolist(),
        "watchers": np.column_stack([changes, watchers[changes]]).tolist(),
        "fish": list(crowd.tracks.order_by("first_frame").values_list("key", "first_frame", "last_frame"))
        if crowd
        else [],
    }


def clustered_clicks(video: Video, method: str) -> Annotation:
    """The clicks as one method clusters them.

    A method other than the project's runs when it is asked for, and is kept until the next consolidation.
    """
    last = selectors.last_consolidation(video)
    digest = last.digest if last else selectors.plays_digest(video)
    kept = Clustering.objects.filter(video=video, method=method).first()
    # The project's own is stored as a run begins, so it may be newer than the last finished run.
    if kept and (kept.digest == digest or (last and method == selectors.clustering_method(video.project))):
        return unpack_annotation(kept.packed)
    points = consolidate_clicks(selectors.load_plays(video), (video.width, video.height), method).annotation
    services.store_clustering(video, method, digest, points)
    return points


def clicks_window(video: Video, method: str, start: int, stop: int) -> Json:
    clicks = selectors.video_clicks(video).filter(frame__gte=start, frame__lt=stop)
    rows = clicks.values_list("frame", "x", "y", "ground_truth__showing__trail")
    crowd = video.ground_truths.filter(kind=GroundTruthKind.CROWD).last()
    return {
        "clicks": [
            {"frame": f, "x": round(x, 1), "y": round(y, 1), "trail": trail} for f, x, y, trail in rows
        ],
        "clusters": window_json(clustered_clicks(video, method).tracks, start, stop)["tracks"],
        "tracks": read_window(crowd, start, stop)["tracks"] if crowd else [],
    }
