"""Pictures of single fish: those that a player has photographed, and others from the open clips."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from io import BytesIO
from typing import Any
from zlib import crc32

import cv2
import numpy as np
from django.core.cache import cache
from django.db.models import QuerySet
from numpy.typing import ArrayLike
from PIL import Image

from annotator.core.annotation import Floats
from annotator.core.linking import groups
from annotator.core.video import RGB
from annotator.core.vision.likeness import Look, look_of
from games.flash.bonus import clips
from games.flash.bonus.rules import boxes_of
from games.flash.clips import pictures
from games.flash.models import AttemptState, Click, Clip
from games.flash.rules.reference import Reference
from games.flash.rules.scoring import Outcome, aim
from games.models import Session

MARGIN = 1.5  # a photo's side, in lengths of its fish
ALBUM_CLIPS = 12
ALBUM_PHOTOS = 20
ALBUM_SECONDS = 60
KEPT_PHOTOS = 200  # decoding and SIFT are most of the cost of a deal


@lru_cache(KEPT_PHOTOS)
def _develop(jpeg: bytes, x: float, y: float, w: float, h: float) -> tuple[RGB, Look]:
    picture, side = np.asarray(Image.open(BytesIO(jpeg)).convert("RGB")), round(MARGIN * max(w, h))
    pixels = np.asarray(cv2.getRectSubPix(picture, (side, side), (x + w / 2, y + h / 2)), np.uint8)
    return pixels, look_of(pixels)


@dataclass(frozen=True, eq=False)
class Photo:
    clip: Clip
    fish: int  # its number in the clip's reference
    position: int
    box: Floats  # in pixels of the clip's pictures

    @classmethod
    def from_rows(cls, clip: Clip, reference: Reference, rows: ArrayLike) -> Iterator["Photo"]:
        own = Reference(reference.rows[np.asarray(rows, np.int64)])
        boxes = boxes_of(own, (clip.width, clip.height))
        return map(partial(cls, clip), own.fish.tolist(), own.positions.tolist(), boxes)

    @property
    def subject(self) -> tuple[int, int]:
        """Identifies the fish, so that two photos of one fish can be recognised."""
        return self.clip.pk, self.fish

    @cached_property
    def _developed(self) -> tuple[RGB, Look]:
        return _develop(pictures(self.clip, self.position, 1)[0], *self.box.tolist())

    @property
    def pixels(self) -> RGB:
        return self._developed[0]

    @property
    def look(self) -> Look:
        return self._developed[1]

    @property
    def anchor(self) -> dict[str, float]:
        """The fields of a `Picture`."""
        box = (self.box * np.tile(clips.to_video(self.clip), 2)).round(2).tolist()
        frame = int(self.clip.cut.frames[self.position])
        return {"video_id": self.clip.video_id, "frame": frame, **dict(zip("xywh", box, strict=True))}


def _hits(session: int) -> QuerySet[Click, Any]:
    hits = Click.objects.filter(
        attempt__session=session, attempt__state=AttemptState.FINISHED, outcome=Outcome.HIT
    )
    columns = "segment__clip", "segment__skip", "segment__first", "attempt__rate", "index", "x", "y"
    return hits.order_by("-attempt_id", "-points").values_list(*columns)


def taken(session: Session) -> Iterator[Photo]:
    """Photos of the player's hits: the latest level first, and within a level the best hit first."""
    open_clips = clips.with_fish(session.arcade.project_id)
    still_open = lru_cache(lambda pk: open_clips.filter(pk=pk).first())
    for clip_id, skip, first, rate, index, x, y in _hits(session.pk):
        if (clip := still_open(clip_id)) is None:
            continue
        # The reference may have been rebuilt since the click, with its fish numbered anew.
        reference, position = clip.reference, skip + index - first
        fish, _ = aim(reference, position, x, y, rate)
        if fish is not None:
            so_far = np.flatnonzero((reference.fish == fish) & (reference.positions <= position))
            yield from Photo.from_rows(clip, reference, so_far[-1:])


def album(session: Session) -> list[Photo]:
    """Photos of different fish from the open clips, in random order.

    A crowd reaches the bonus level together, so one album is drawn ahead for everyone who comes in the next
    minute, and its photos are developed once. It is drawn again if it is not full, or if one of its
    clips has been closed or changed.
    """
    project = session.arcade.project_id
    key = f"bonus-album:{project}"
    checksums, places = cache.get(key) or ({}, [])
    open_clips = clips.with_fish(project).in_bulk(checksums)
    if len(places) == ALBUM_PHOTOS and _reference_checksums(open_clips.values()) == checksums:
        found = [Photo(open_clips[pk], fish, position, box) for pk, fish, position, box in places]
    else:
        found = _draw_album(project)
        places = [(each.clip.pk, each.fish, each.position, each.box) for each in found]
        cache.set(key, (_reference_checksums({each.clip for each in found}), places), ALBUM_SECONDS)
    return random.sample(found, len(found))


def _reference_checksums(album_clips: Iterable[Clip]) -> dict[int, int]:
    return {clip.pk: crc32(clip.packed_reference) for clip in album_clips}


def _draw_album(project: int) -> list[Photo]:
    """Some fish of the open clips, each at its largest. Large fish are likelier to be drawn."""
    found: list[Photo] = []
    for clip in clips.with_fish(project)[:ALBUM_CLIPS]:
        reference = clip.reference
        areas = reference.sizes.prod(axis=1)
        largest = [rows[areas[rows].argmax()] for rows in groups(reference.fish)]
        found += Photo.from_rows(clip, reference, largest)
    return sorted(found, key=lambda photo: random.expovariate(photo.box[2] * photo.box[3]))[:ALBUM_PHOTOS]


def of_different_fish(photos: Iterable[Photo], count: int) -> list[Photo]:
    found: dict[tuple[int, int], Photo] = {}
    for photo in photos:
        found.setdefault(photo.subject, photo)
        if len(found) == count:
            break
    return list(found.values())
