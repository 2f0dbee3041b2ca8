"""Turns plays into tracks of points, by the default method or by one that looks at each frame alone."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from annotator.core.annotation import Annotation, Floats, Origin, Scope, Track
from annotator.core.clicks import baselines
from annotator.core.clicks.paths import ClickPath, interpolate_columns, link_gatherings
from annotator.core.clicks.plays import ClickPlay, ClickPool, ClickVerdict, ConsolidatedClicks
from annotator.core.clicks.tracker import USUAL_QUALITY, estimate_paths
from annotator.core.errors import InputError
from annotator.core.linker import group_indices

CONSOLIDATION_METHODS = ("default", "paper", "dbscan")
CONTRADICTING_PLAYERS = (
    4  # this many other players must have watched before their silence counts against a click
)


def consolidate_clicks(
    plays: Sequence[ClickPlay], size: tuple[int, int], method: str = "default"
) -> ConsolidatedClicks:
    """Turns plays into tracks of points, and gives a verdict on each click.

    Whether a fish exists is decided by the clicks alone: no picture is looked at.
    """
    if method not in CONSOLIDATION_METHODS:
        raise InputError(f"there is no method {method!r}: choose from {', '.join(CONSOLIDATION_METHODS)}")
    verdicts = {play.key: np.full(len(play.frames), ClickVerdict.UNKNOWN, np.int64) for play in plays}
    if not (plays := sorted((play for play in plays if play.watched), key=lambda play: play.key)):
        return ConsolidatedClicks(Annotation(), verdicts)
    pool = ClickPool.from_plays(plays, size)
    if method == "default":
        paths, confirmed = estimate_paths(pool)
    elif method == "paper":
        paths, confirmed = _paths_frame_by_frame(pool, baselines.cluster_by_paper)
    else:
        paths, confirmed = _paths_frame_by_frame(
            pool, lambda points, qualities: baselines.cluster_by_dbscan(points, qualities, size)
        )
    found = (_path_to_track(path, pool, size) for path in sorted(paths, key=lambda path: path.start))
    tracks = tuple(replace(track, key=f"clicked-{n}") for n, track in enumerate(filter(len, found), 1))
    tested = pool.watchers[pool.landed.astype(np.int64)] > CONTRADICTING_PLAYERS
    judged = np.select(
        [confirmed > 0.5, tested], [ClickVerdict.CONFIRMED, ClickVerdict.CONTRADICTED], ClickVerdict.UNKNOWN
    )
    return ConsolidatedClicks(Annotation(tracks, pool.coverage, Scope.ALL), verdicts | pool.by_play(judged))


def _paths_frame_by_frame(
    pool: ClickPool, cluster: Callable[[Floats, Floats], Sequence[baselines.ClickCluster]]
) -> tuple[list[ClickPath], Floats]:
    """Clusters each frame's clicks, and links the clusters of neighbouring frames into paths."""
    landed, confirmed = np.rint(pool.landed).astype(np.int64), np.zeros(len(pool.landed))
    known = pool.qualities[np.isfinite(pool.qualities)]
    qualities = np.nan_to_num(pool.qualities, nan=USUAL_QUALITY if len(known) else 1)[pool.players]
    found = []
    for rows in group_indices(landed):
        for each in cluster(pool.points[rows] * pool.scale, qualities[rows]):
            members = rows[each.members]
            confirmed[members] = len(set(pool.players[members])) > 1
            found.append([landed[rows[0]], *np.divide(each.centre, pool.scale), min(each.r, 1)])
    table = np.reshape(found, (-1, 4))
    moments, points = table[:, 0].astype(np.int64), table[:, 1:3]
    runs = (
        run
        for chain in link_gatherings(moments, points)
        for run in np.split(chain, np.flatnonzero(np.diff(moments[chain]) > 1) + 1)
    )
    return [
        replace(ClickPath.through(moments[run], points[run]), support=table[run, 3]) for run in runs
    ], confirmed


def _path_to_track(path: ClickPath, pool: ClickPool, size: tuple[int, int]) -> Track:
    """The path as a track, with a point on each of its frames that enough players watched."""
    frames = np.arange(path.start * pool.stride, path.stop * pool.stride) - pool.stride // 2
    frames = frames[pool.coverage.contains(frames)]
    wider = path.cut_or_extend(path.start - 1, path.stop + 1)
    rows = interpolate_columns(
        frames / pool.stride, wider.moments, np.column_stack([wider.centres, wider.support])
    )
    points = (rows[:, :2] * pool.scale).clip(0, size)
    return Track.of(frames, np.hstack([points, 0 * points]), origins=Origin.DRAWN, certainty=rows[:, 2])
