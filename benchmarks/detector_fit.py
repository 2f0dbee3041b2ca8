"""Fits the weights in the detector's certainty.py on the LifeCLEF training clips, and prints them."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from annotator.core.annotation import Floats
from annotator.core.geometry.boxes import iou_matrix
from annotator.core.vision.detection import certainty
from annotator.core.vision.detection.background import read_foregrounds, working_size
from annotator.core.vision.detection.blobs import BLOB_FEATURES, describe_blobs, find_blobs
from annotator.core.vision.detection.tracks import (
    MIN_SIGHTINGS,
    PADDING,
    chain_sightings,
    find_sightings,
    smooth_boxes,
    track_features,
    trim_chain,
)
from benchmarks.lifeclef import Clip, clips

GOOD_CUT = 0.6  # IoU
MISSED_FISH = 3  # LifeCLEF boxes only identifiable fish, so a hit counts for several misses


def true_boxes(clip: Clip) -> list[list[Floats]]:
    """For each frame, at the working size. An empty box comes first, so that no frame has none."""
    scale = np.tile(np.divide(working_size(clip.footage.size), clip.footage.size), 2)
    boxes = [[np.zeros(4)] for _ in range(len(clip.footage))]
    for track in clip.truth.tracks:
        for frame, box in zip(track.frames, track.boxes, strict=True):
            boxes[frame].append(box * scale)
    return boxes


def fitted(names: list[str], rows: Floats, hits: Floats, hit_weight: float = 1) -> dict[str, float]:
    model = LogisticRegression(solver="newton-cholesky", class_weight={True: hit_weight, False: 1})
    model.fit(rows, hits)
    return dict(
        zip(["base", *names], np.round([*model.intercept_, *model.coef_[0]], 2).tolist(), strict=True)
    )


def blob_weights(train: list[Clip]) -> dict[str, float]:
    rows, hits = [], []
    for clip in train:
        truth = true_boxes(clip)
        for frame, seen in read_foregrounds(clip.footage, range(0, len(clip.footage), 2)):
            if not seen.spoilt:
                blobs = find_blobs(seen)
                padded = blobs.boxes + PADDING * np.array([-1, -1, 2, 2])
                rows.append(describe_blobs(blobs, seen)[0])
                hits.append(iou_matrix(padded, np.array(truth[frame])).max(axis=1) > GOOD_CUT)
    return fitted(list(BLOB_FEATURES), np.vstack(rows), np.concatenate(hits))


def track_weights(train: list[Clip]) -> dict[str, float]:
    rows, hits = [], []
    for clip in train:
        truth, pictures = true_boxes(clip), read_foregrounds(clip.footage, range(len(clip.footage)))
        found = chain_sightings(
            (frame, find_sightings(frame, seen)) for frame, seen in pictures if not seen.spoilt
        )
        for chain in (each for each in map(trim_chain, found) if len(each) >= MIN_SIGHTINGS):
            features = track_features(chain)
            for frame, box in enumerate(smooth_boxes(chain), chain[0].step):
                rows.append(list(features.values()))
                hits.append(iou_matrix(box[None], np.array(truth[frame])).max() > 0.5)
    return fitted(list(features), np.array(rows), np.array(hits), MISSED_FISH)


if __name__ == "__main__":
    training = list(clips("train"))
    certainty.BLOB_WEIGHTS.update(blob_weights(training))  # tracks are built from blobs chosen with these
    print("BLOB_WEIGHTS =", certainty.BLOB_WEIGHTS)
    print("TRACK_WEIGHTS =", track_weights(training))
