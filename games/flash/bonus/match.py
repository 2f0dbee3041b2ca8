"""The bonus level "match a photo": the choice is scored by likeness, and stored as a same-species vote.

Each photo is of a single fish. Some are the player's own, and the others come from the open clips.
"""

import random
from base64 import b64encode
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
from annotator.core.errors import InputError
from annotator.core.linker import group_indices
from annotator.core.video import RGB
from annotator.core.vision.likeness import (
    PictureFeatures,
    PictureLikeness,
    colour_overlap,
    compare_pictures,
    describe_picture,
)
from annotator.videos.files import encode_jpeg
from games.flash.bonus import rounds, rules
from games.flash.bonus.models import BonusKind, Picture, SameSpeciesVote
from games.flash.bonus.rounds import Json
from games.flash.bonus.rules import pixel_boxes
from games.flash.clips import clip_pictures
from games.flash.models import AttemptState, Click, Clip
from games.flash.rules.clips import ClipReference
from games.flash.rules.scoring import ClickOutcome, find_hit
from games.models import Session

MARGIN = 1.5  # a photo's side, in lengths of its fish
ALBUM_CLIPS = 12
ALBUM_PHOTOS = 20
ALBUM_SECONDS = 60
CACHED_PHOTOS = 200  # decoding and SIFT are most of the cost of a deal


@lru_cache(CACHED_PHOTOS)
def _cut_photo(jpeg: bytes, x: float, y: float, w: float, h: float) -> tuple[RGB, PictureFeatures]:
    picture, side = np.asarray(Image.open(BytesIO(jpeg)).convert("RGB")), round(MARGIN * max(w, h))
    pixels = np.asarray(cv2.getRectSubPix(picture, (side, side), (x + w / 2, y + h / 2)), np.uint8)
    return pixels, describe_picture(pixels)


@dataclass(frozen=True, eq=False)
class FishPhoto:
    clip: Clip
    fish: int  # its number in the clip's reference
    position: int
    box: Floats  # in pixels of the clip's pictures

    @classmethod
    def from_rows(cls, clip: Clip, reference: ClipReference, rows: ArrayLike) -> Iterator["FishPhoto"]:
        own = ClipReference(reference.rows[np.asarray(rows, np.int64)])
        boxes = pixel_boxes(own, (clip.width, clip.height))
        return map(partial(cls, clip), own.fish.tolist(), own.positions.tolist(), boxes)

    @property
    def subject(self) -> tuple[int, int]:
        """Identifies the fish, so that two photos of one fish can be recognised."""
        return self.clip.pk, self.fish

    @cached_property
    def _developed(self) -> tuple[RGB, PictureFeatures]:
        return _cut_photo(clip_pictures(self.clip, self.position, 1)[0], *self.box.tolist())

    @property
    def pixels(self) -> RGB:
        return self._developed[0]

    @property
    def look(self) -> PictureFeatures:
        return self._developed[1]

    @property
    def anchor(self) -> dict[str, float]:
        """The fields of a `Picture`."""
        box = (self.box * np.tile(rounds.scale_to_video(self.clip), 2)).round(2).tolist()
        frame = int(self.clip.cut.frames[self.position])
        return {"video_id": self.clip.video_id, "frame": frame, **dict(zip("xywh", box, strict=True))}


def _session_hits(session: int) -> QuerySet[Click, Any]:
    hits = Click.objects.filter(
        attempt__session=session, attempt__state=AttemptState.FINISHED, outcome=ClickOutcome.HIT
    )
    columns = "segment__clip", "segment__skip", "segment__first", "attempt__rate", "index", "x", "y"
    return hits.order_by("-attempt_id", "-points").values_list(*columns)


def player_photos(session: Session) -> Iterator[FishPhoto]:
    """Photos of the player's hits: the latest level first, and within a level the best hit first."""
    open_clips = rounds.clips_with_fish(session.arcade.project_id)
    still_open = lru_cache(lambda pk: open_clips.filter(pk=pk).first())
    for clip_id, skip, first, rate, index, x, y in _session_hits(session.pk):
        if (clip := still_open(clip_id)) is None:
            continue
        # The reference may have been rebuilt since the click, with its fish numbered anew.
        reference, position = clip.reference, skip + index - first
        fish, _ = find_hit(reference, position, x, y, rate)
        if fish is not None:
            so_far = np.flatnonzero((reference.fish == fish) & (reference.positions <= position))
            yield from FishPhoto.from_rows(clip, reference, so_far[-1:])


def shared_album(session: Session) -> list[FishPhoto]:
    """Photos of different fish from the open clips, in random order.

    A crowd reaches the bonus level together, so one album is drawn ahead for everyone who comes in the next
    minute, and its photos are developed once. It is drawn again if it is not full, or if one of its
    clips has been closed or changed.
    """
    project = session.arcade.project_id
    key = f"bonus-album:{project}"
    checksums, places = cache.get(key) or ({}, [])
    open_clips = rounds.clips_with_fish(project).in_bulk(checksums)
    if len(places) == ALBUM_PHOTOS and _reference_checksums(open_clips.values()) == checksums:
        found = [FishPhoto(open_clips[pk], fish, position, box) for pk, fish, position, box in places]
    else:
        found = _draw_album(project)
        places = [(each.clip.pk, each.fish, each.position, each.box) for each in found]
        cache.set(key, (_reference_checksums({each.clip for each in found}), places), ALBUM_SECONDS)
    return random.sample(found, len(found))


def _reference_checksums(album_clips: Iterable[Clip]) -> dict[int, int]:
    return {clip.pk: crc32(clip.packed_reference) for clip in album_clips}


def _draw_album(project: int) -> list[FishPhoto]:
    """Some fish of the open clips, each at its largest. Large fish are likelier to be drawn."""
    found: list[FishPhoto] = []
    for clip in rounds.clips_with_fish(project)[:ALBUM_CLIPS]:
        reference = clip.reference
        areas = reference.sizes.prod(axis=1)
        largest = [rows[areas[rows].argmax()] for rows in group_indices(reference.fish)]
        found += FishPhoto.from_rows(clip, reference, largest)
    return sorted(found, key=lambda photo: random.expovariate(photo.box[2] * photo.box[3]))[:ALBUM_PHOTOS]


def one_photo_per_fish(photos: Iterable[FishPhoto], count: int) -> list[FishPhoto]:
    found: dict[tuple[int, int], FishPhoto] = {}
    for photo in photos:
        found.setdefault(photo.subject, photo)
        if len(found) == count:
            break
    return list(found.values())


REFERENCES_TRIED = 10
BY_BOTH = "Scored on matching SIFT keypoints, and on colour."
BY_COLOUR = "No SIFT keypoints matched in photos this small, so colour alone decided."


def _data_url(photo: FishPhoto) -> str:
    return f"data:image/jpeg;base64,{b64encode(encode_jpeg(photo.pixels)).decode()}"


def _choose_reference(album: list[FishPhoto], choices: list[FishPhoto]) -> FishPhoto | None:
    """Choose the photo to be matched: a fish that is not among the choices, but is coloured like one of them.

    It must be another fish, because a vote that a fish matches itself teaches nothing.
    """
    on_show = {photo.subject for photo in choices}
    others = [photo for photo in album if photo.subject not in on_show][:REFERENCES_TRIED]
    return max(others, key=lambda each: max(colour_overlap(each.look, c.look) for c in choices), default=None)


def deal_match_round(session: Session) -> Json:
    rounds.require_offer(session, BonusKind.MATCH)
    own, album = one_photo_per_fish(player_photos(session), rules.CHOICES), shared_album(session)
    choices = one_photo_per_fish([*own, *album], rules.CHOICES)
    reference = _choose_reference(album, choices)
    if reference is None and len(choices) > rules.FEWEST_CHOICES:
        reference = choices.pop()
    if reference is None:
        raise InputError("This reef has too few different fish to match just now.")
    random.shuffle(choices)
    likenesses = [compare_pictures(reference.look, photo.look) for photo in choices]
    shown = [reference, *choices]
    key = {
        "videos": [photo.clip.video_id for photo in shown],
        "reference": reference.anchor,
        "photos": [photo.anchor for photo in choices],
        "likenesses": [[each.keypoints, each.colour] for each in likenesses],
    }
    return {
        "round": rounds.begin_round(session, BonusKind.MATCH, key).pk,
        "reference": _data_url(reference),
        "photos": [_data_url(photo) for photo in choices],
        "borrowed": sum(photo not in own for photo in choices),
        "generated": any(photo.clip.video.is_generated for photo in shown),
    }


def answer_match_round(session: Session, round_id: int, choice: int) -> Json:
    def judge(key: Json, seconds: float) -> Json:
        likenesses = [PictureLikeness(*each) for each in key["likenesses"]]
        values = [each.value for each in likenesses]
        if choice >= len(values):
            raise InputError(f"There are only {len(values)} photos to choose from.")
        told = [
            {"keypoints": each.keypoints, "colour": each.colour, "best": each.value == max(values)}
            for each in likenesses
        ]
        if seconds < rules.QUICKEST_CHOICE:
            return {"points": 0, "remark": rounds.TOO_QUICK, "likenesses": told}
        match = rules.choice_match(values, choice)
        SameSpeciesVote.objects.create(
            user=session.user,
            reference=Picture.objects.create(**key["reference"]),
            chosen=Picture.objects.create(**key["photos"][choice]),
            choices=len(values),
            match=match,
        )
        outcome = "A match!" if match == 1 else "The camera found another photo closer, but your vote counts."
        method = BY_BOTH if any(each.keypoints for each in likenesses) else BY_COLOUR
        return {"points": rules.bonus_points(match), "remark": f"{outcome} {method}", "likenesses": told}

    return rounds.score_round(session, BonusKind.MATCH, round_id, judge)
