"""What is known of a video's fish, in the order in which the game trusts it."""

from dataclasses import replace

import numpy as np

from annotator.assist.selectors import latest_run
from annotator.best import selectors as best
from annotator.best.services import consolidate
from annotator.clicks.selectors import crowd_annotation
from annotator.core.annotation import Annotation, Ints
from annotator.core.coverage import Coverage
from annotator.core.vision.detection import at_least
from annotator.groundtruth import store
from annotator.videos.models import Video
from games.flash.rules.dealing import ENOUGH_PLAYERS
from games.flash.rules.reference import Source, where_it_speaks

Layers = list[tuple[Source, Annotation]]


def drawn_frames(video: Video) -> Coverage:
    return Coverage.of(span for row in store.submitted(video) for span in row.coverage)


def layers_of(video: Video, watchers: Ints) -> Layers:
    layers: Layers = []
    # The best ground truth also holds the players' tracks, so it counts as drawn only on the frames where
    # somebody drew.
    if (drawn := drawn_frames(video)) and consolidate(video) and (merged := best.current_annotation(video)):
        layers.append((Source.DRAWN, replace(merged, coverage=merged.coverage & drawn)))
    if clicked := crowd_annotation(video):
        settled = Coverage.of_frames(np.flatnonzero(watchers >= ENOUGH_PLAYERS))
        layers.append((Source.CLICKS, where_it_speaks(clicked, settled)))
    if run := latest_run(video):
        layers.append((Source.DETECTOR, at_least(store.read(run))))
    return layers


def gold_of(video: Video) -> Layers:
    """The video's gold ground truths as layers, newest first."""
    rows = store.submitted(video).filter(gold=True).order_by("-pk")
    return [(Source.DRAWN, store.read_submitted(row)) for row in rows]
