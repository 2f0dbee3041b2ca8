from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import msgspec
import numpy as np
import shapely
import yaml

from annotator.core.annotation import Contour, Ints
from annotator.core.formats.base import Clip
from annotator.core.formats.losses import Feature, note_losses
from annotator.core.formats.notes import Notes
from annotator.core.formats.objects import UNIDENTIFIED, Object, objects_of
from annotator.core.formats.yolo import settings
from annotator.core.formats.yolo.reader import IMAGES, LABELS
from annotator.core.geometry import masks
from annotator.core.splitting import (
    NAMED_FISH_AND_EMPTY_VIDEO,
    SplitGroup,
    choose_test_groups,
    recording_of,
)

TRAIN, VAL = "train", "val"
VAL_SHARE = 0.2
# Edges lie on this grid, so a centre and a half-width are exact in 6 decimals, and add up to at most 1.
STEPS = 500_000
LOST = (Feature.TRACKS, Feature.OCCLUSION, Feature.CONFIDENCE, Feature.COUNTS, Feature.ATTRIBUTES)


class Written(NamedTuple):
    prefix: str
    recording: str
    frames: Ints
    species: frozenset[str]


def _prefix(clip: Clip) -> str:
    return clip.path.replace("/", "--").lstrip(".") or "_"  # a hidden file would be passed over


def _path(kind: str, side: str, prefix: str, frame: int) -> str:
    return f"{kind}/{side}/{prefix}_{frame:06d}.{'jpg' if kind == IMAGES else 'txt'}"


def image_path(clip: Clip, frame: int) -> str:
    """Where a frame's picture is written. All go to training first, and some are moved later."""
    return _path(IMAGES, TRAIN, _prefix(clip), frame)


def write(
    clips: Iterable[Clip], species: Sequence[str], folder: Path, notes: Notes, *, segment: bool = False
) -> Iterator[Path]:
    classes = {name: number for number, name in enumerate(dict.fromkeys(species))}
    videos, written, clicked = {}, [], []
    (folder / LABELS / TRAIN).mkdir(parents=True, exist_ok=True)
    for clip in clips:
        prefix, unusable = _prefix(clip), _clicked(clip)
        frames = np.setdiff1d(clip.frames(), unusable)
        _write_labels(clip, frames, classes, folder, notes, segment)
        notes.add("YOLO cannot hold clicks, so their frames were left out", len(unusable), "frame")
        clicked.append((prefix, unusable))
        lost = LOST if segment else (*LOST, Feature.CONTOURS)
        note_losses(clip, "YOLO", notes, *lost, lists_frames=True)
        videos[prefix] = settings.Video(clip.full_name, clip.width, clip.height, clip.frame_count, clip.rate)
        present = frozenset(track.taxon or UNIDENTIFIED for track in clip.annotation.tracks)
        written.append(Written(prefix, recording_of(clip.name) or prefix, frames, present))

    for prefix, frames in clicked:  # a picture with no labels would pass for empty water
        for frame in frames.tolist():
            (folder / _path(IMAGES, TRAIN, prefix, frame)).unlink(missing_ok=True)
    held_out = _held_out(written, notes)
    for video in written:
        _move(video, folder, video.prefix in held_out)
    described: dict[str, Any] = {
        TRAIN: f"{IMAGES}/{TRAIN}",
        VAL: f"{IMAGES}/{VAL if held_out else TRAIN}",
        "names": dict(enumerate(classes)),
        "videos": {
            prefix: {key: value for key, value in fields.items() if value is not None}
            for prefix, fields in msgspec.to_builtins(videos).items()
        },
    }
    text = yaml.safe_dump(described, sort_keys=False, allow_unicode=True)
    (folder / settings.FILE_NAME).write_text(text, encoding="utf-8")
    yield folder / settings.FILE_NAME


def _clicked(clip: Clip) -> Ints:
    frames = (track.frames[~track.boxes[:, 2:].any(axis=1)] for track in clip.annotation.tracks)
    return np.unique(np.concatenate([np.empty(0, np.int64), *frames]))


def _write_labels(
    clip: Clip, frames: Ints, classes: dict[str, int], folder: Path, notes: Notes, segment: bool
) -> None:
    prefix, empty = _prefix(clip), set(frames.tolist())
    for frame, objects in groupby(objects_of(clip, 0, by_frame=True), lambda each: each.frame):
        if frame in empty:
            empty.remove(frame)
            text = "".join(_row(each, clip, classes, notes, segment) for each in objects)
            (folder / _path(LABELS, TRAIN, prefix, frame)).write_bytes(text.encode())
    for frame in empty:
        (folder / _path(LABELS, TRAIN, prefix, frame)).write_bytes(b"")


def _row(each: Object, clip: Clip, classes: dict[str, int], notes: Notes, segment: bool) -> str:
    sides = (clip.width, clip.height) * 2
    edges = [round(value / side * STEPS) for value, side in zip(each.corners, sides, strict=True)]
    if min(edges) < 0 or max(edges) > STEPS:
        edges = [min(max(edge, 0), STEPS) for edge in edges]
        notes.add("YOLO cannot hold what lies past the frame's edge, so shapes were cut there", 1, "object")
    left, top, right, bottom = (edge / STEPS for edge in edges)
    if left == right or top == bottom:
        notes.add("Objects with no area inside the frame were left out", 1, "object")
        return ""
    if not segment:
        values = [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
    elif each.contour is not None and (ring := _inside(each.contour / sides[:2])) is not None:
        values = ring.ravel().tolist()
    else:
        values = [left, top, right, top, right, bottom, left, bottom]
        notes.add("Boxes with no contour were written as rectangles", 1, "object")
    kind = classes.setdefault(each.track.taxon or UNIDENTIFIED, len(classes))
    return f"{kind}{' %.6f' * len(values) % tuple(values)}\n"


def _inside(ring: Contour) -> Contour | None:
    if ring.min() >= 0 and ring.max() <= 1:
        return ring
    cut = shapely.make_valid(shapely.Polygon(ring), method="structure").intersection(shapely.box(0, 0, 1, 1))
    return masks.outline([cut])


def _held_out(videos: list[Written], notes: Notes) -> set[str]:
    """The prefixes of the videos to validate on.

    Neighbouring frames are nearly the same, so each video goes whole to one side, along with the other videos
    of its recording.
    """
    by_recording: dict[str, list[Written]] = {}
    for video in videos:
        if len(video.frames):
            by_recording.setdefault(video.recording, []).append(video)
    members = list(by_recording.values())
    groups = [
        SplitGroup(
            size=sum(len(video.frames) for video in group),
            labels=frozenset().union(*(video.species for video in group)),
        )
        for group in members
    ]
    chosen = choose_test_groups(groups, VAL_SHARE, Random(0), needs=NAMED_FISH_AND_EMPTY_VIDEO)
    if not chosen:
        notes.add("One recording cannot be split, so val is the training set and its scores will be too high")
    trained = {name for number, group in enumerate(groups) if number not in chosen for name in group.labels}
    if unseen := sorted({name for number in chosen for name in groups[number].labels} - trained):
        notes.add(f"Some species are only in the validation videos: {', '.join(unseen[:10])}")
    return {video.prefix for number in chosen for video in members[number]}


def _move(video: Written, folder: Path, is_val: bool) -> None:
    for kind in (LABELS, IMAGES):
        if is_val and (folder / kind).exists():
            (folder / kind / VAL).mkdir(exist_ok=True)
        if not (folder / kind / VAL).exists():
            continue
        for frame in video.frames.tolist():
            train, val = (folder / _path(kind, side, video.prefix, frame) for side in (TRAIN, VAL))
            if not is_val:
                val.unlink(missing_ok=True)  # an earlier export may have split otherwise
            elif train.exists():
                train.replace(val)
