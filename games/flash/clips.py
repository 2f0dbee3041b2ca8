"""Cutting an opened video into clips, and keeping their references up to date."""

from io import BytesIO
from typing import Any

import numpy as np
from django.core.files.base import ContentFile
from PIL import Image

from annotator.clicks.selectors import watchers
from annotator.core.annotation import Ints, Scope
from annotator.core.coverage import Coverage
from annotator.core.progress import Progress, silent
from annotator.projects.storage import local_path
from annotator.videos.frames import read_frames
from annotator.videos.models import Video
from games.flash.models import Clip
from games.flash.references import Layers, gold_of, layers_of
from games.flash.rules.cutting import Cut, cuts, picture_size
from games.flash.rules.dealing import ENOUGH_PLAYERS, FEWEST_FISH
from games.flash.rules.reference import Reference

JPEG_QUALITY = 70
# The most clips of one video that may be waiting for a consensus. Hours of footage are cut a little at a
# time, as players get through it.
STOCK = 12


def prepare(video: Video, progress: Progress = silent) -> int:
    """Update the references of a video's clips and cut new clips. Returns how many can be played."""
    progress(0, "Reading the reference")
    watched, gold = watchers(video), gold_of(video)
    layers = layers_of(video, watched)
    gold_frames = Coverage.of(span for _, each in gold for span in each.coverage.ranges)
    planned = cuts(video.frame_count, video.frame_rate, gold_frames)
    wanted = {cut: _facts(video, cut, layers, gold, watched) for cut in planned}
    packed = {clip.cut: clip for clip in video.flash_clips.exclude(pack="")}
    for cut, clip in packed.items():
        if cut in wanted:
            Clip.objects.filter(pk=clip.pk).update(**wanted[cut])
        else:
            drop_pack(clip)

    lively = [cut for cut, fields in wanted.items() if fields["fish_share"] >= FEWEST_FISH]
    lively.sort(key=lambda cut: (wanted[cut]["packed_gold"] is None, -wanted[cut]["fish_share"]))
    waiting = sum(cut in packed and wanted[cut]["watchers"] < ENOUGH_PLAYERS for cut in lively)
    new = [cut for cut in lively if cut not in packed][: max(STOCK - waiting, 0)]
    for done, cut in enumerate(new):
        progress(done / len(new), f"Clip {done + 1} of {len(new)}")
        _pack(video, cut, wanted[cut])
    return len(new) + sum(cut in packed for cut in lively)


def _facts(video: Video, cut: Cut, layers: Layers, gold: Layers, watched: Ints) -> dict[str, Any]:
    frames, size = cut.frames, (video.width, video.height)
    reference = Reference.from_layers(layers, frames, size)
    covering_gold = [each for _, each in gold if each.coverage.contains(frames).any()]
    return {
        "packed_reference": reference.pack(),
        "source": int(np.bincount(reference.sources, minlength=1).argmax()),
        "fish_share": float(reference.occupied(cut.count).mean()),
        "packed_gold": Reference.from_layers(gold, frames, size).pack() if covering_gold else None,
        "all_fish": all(each.scope == Scope.ALL for each in covering_gold),
        "watched": watched[frames].tolist(),
        "watchers": int(watched[frames].min()),
    }


def _pack(video: Video, cut: Cut, fields: dict[str, Any]) -> None:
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


def pictures(clip: Clip, skip: int, count: int) -> list[bytes]:
    pack = BytesIO(packed_pictures(clip, skip, count))
    return [pack.read(size) for size in clip.sizes[skip : skip + count]]
