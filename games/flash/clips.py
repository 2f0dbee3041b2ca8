"""Cuts an opened video into clips, and keeps their references up to date.

A reference is built from layers of what is known of the video's fish, in the order in which the game trusts
them.
"""

from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np
from django.core.files.base import ContentFile
from PIL import Image

from annotator.assist.selectors import latest_detector_run
from annotator.best import selectors as best
from annotator.best.services import consolidate_video
from annotator.clicks.selectors import crowd_annotation, watchers_per_frame
from annotator.common.storage import local_path
from annotator.core.annotation import Annotation, Coverage, Ints, Scope
from annotator.core.progress import Progress, no_progress
from annotator.core.vision.detection import at_least
from annotator.groundtruth import store
from annotator.groundtruth.selectors import SUBMITTED_COVERAGE
from annotator.videos.files import read_frames
from annotator.videos.models import Video
from games.flash.models import Clip
from games.flash.rules.clips import (
    ClipCut,
    ClipReference,
    ReferenceSource,
    limit_to_evidence,
    picture_size,
    plan_cuts,
)
from games.flash.rules.levels import ENOUGH_PLAYERS, MIN_FISH_SHARE

Layers = list[tuple[ReferenceSource, Annotation]]


def drawn_frames(video: Video) -> Coverage:
    submitted = store.submitted_ground_truths(video).values_list(SUBMITTED_COVERAGE, flat=True)
    return Coverage.union(map(Coverage.of, submitted))


def reference_layers(video: Video, watchers: Ints) -> Layers:
    layers: Layers = []
    # The best ground truth also holds the players' tracks, so it counts as drawn only on the frames where
    # somebody drew.
    if (
        (drawn := drawn_frames(video))
        and consolidate_video(video)
        and (merged := best.current_annotation(video))
    ):
        layers.append((ReferenceSource.DRAWN, replace(merged, coverage=merged.coverage & drawn)))
    if clicked := crowd_annotation(video):
        settled = Coverage.of_frames(np.flatnonzero(watchers >= ENOUGH_PLAYERS))
        layers.append((ReferenceSource.CLICKS, limit_to_evidence(clicked, settled)))
    if run := latest_detector_run(video):
        layers.append((ReferenceSource.DETECTOR, at_least(store.read_ground_truth(run))))
    return layers


def gold_layers(video: Video) -> Layers:
    """The video's gold ground truths as layers, newest first."""
    rows = store.submitted_ground_truths(video).filter(gold=True).order_by("-pk")
    return [(ReferenceSource.DRAWN, store.read_submission(row)) for row in rows]


JPEG_QUALITY = 70
# The most clips of one video that may be waiting for a consensus. Hours of footage are cut a little at a
# time, as players get through it.
MAX_WAITING_CLIPS = 12


def prepare_clips(video: Video, progress: Progress = no_progress) -> int:
    """Update the references of a video's clips and cut new clips. Returns how many can be played."""
    progress(0, "Reading the reference")
    watched, gold = watchers_per_frame(video), gold_layers(video)
    layers = reference_layers(video, watched)
    gold_frames = Coverage.of(span for _, each in gold for span in each.coverage.ranges)
    planned = plan_cuts(video.frame_count, video.clock.usual_rate, gold_frames)
    wanted = {cut: _clip_fields(video, cut, layers, gold, watched) for cut in planned}
    packed = {clip.cut: clip for clip in video.flash_clips.exclude(pack="")}
    for cut, clip in packed.items():
        if cut in wanted:
            Clip.objects.filter(pk=clip.pk).update(**wanted[cut])
        else:
            drop_pack(clip)

    lively = [cut for cut, fields in wanted.items() if fields["fish_share"] >= MIN_FISH_SHARE]
    lively.sort(key=lambda cut: (wanted[cut]["packed_gold"] is None, -wanted[cut]["fish_share"]))
    waiting = sum(cut in packed and wanted[cut]["watchers"] < ENOUGH_PLAYERS for cut in lively)
    new = [cut for cut in lively if cut not in packed][: max(MAX_WAITING_CLIPS - waiting, 0)]
    for done, cut in enumerate(new):
        progress(done / len(new), f"Clip {done + 1} of {len(new)}")
        _store_clip(video, cut, wanted[cut])
    return len(new) + sum(cut in packed for cut in lively)


def _clip_fields(video: Video, cut: ClipCut, layers: Layers, gold: Layers, watched: Ints) -> dict[str, Any]:
    frames, size = cut.frames, (video.width, video.height)
    reference = ClipReference.from_layers(layers, frames, size)
    covering_gold = [each for _, each in gold if each.coverage.contains(frames).any()]
    return {
        "packed_reference": reference.pack(),
        "source": int(np.bincount(reference.sources, minlength=1).argmax()),
        "fish_share": float(reference.occupied(cut.count).mean()),
        "packed_gold": ClipReference.from_layers(gold, frames, size).pack() if covering_gold else None,
        "all_fish": all(each.scope == Scope.ALL for each in covering_gold),
        "watched": watched[frames].tolist(),
        "watchers": int(watched[frames].min()),
    }


def _store_clip(video: Video, cut: ClipCut, fields: dict[str, Any]) -> None:
    size, jpegs = picture_size(video.width, video.height, video.pixel_aspect), []
    for _, pixels in read_frames(video, cut.frames.tolist(), size=size):
        Image.fromarray(pixels).save(out := BytesIO(), "JPEG", quality=JPEG_QUALITY, optimize=True)
        jpegs.append(out.getvalue())
    fields = {**fields, "width": size[0], "height": size[1], "sizes": [len(each) for each in jpegs]}
    clip, _ = video.flash_clips.update_or_create(
        start=cut.start, step=cut.step, count=cut.count, defaults=fields
    )
    clip.pack.save(f"flash/{video.pk}-{clip.pk}.pack", ContentFile(b"".join(jpegs)), save=False)
    if not Clip.objects.filter(pk=clip.pk, pack="").update(pack=clip.pack.name):
        clip.pack.delete(save=False)  # a concurrent run stored its pack first


def drop_pack(clip: Clip) -> None:
    Clip.objects.filter(pk=clip.pk).update(pack="")
    clip.pack.delete(save=False)


def packed_pictures(clip: Clip, skip: int, count: int) -> bytes:
    """`count` of a clip's JPEGs, after skipping the first `skip`, joined end to end."""
    with local_path(str(clip.pack.name)).open("rb") as file:
        file.seek(sum(clip.sizes[:skip]))
        return file.read(sum(clip.sizes[skip : skip + count]))


def clip_pictures(clip: Clip, skip: int, count: int) -> list[bytes]:
    pack = BytesIO(packed_pictures(clip, skip, count))
    return [pack.read(size) for size in clip.sizes[skip : skip + count]]
