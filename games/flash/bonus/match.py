"""Match a photo: the choice is scored by likeness, and stored as a same-species vote."""

import random
from base64 import b64encode

from annotator.core.errors import InputError
from annotator.core.vision.likeness import Likeness, colour_overlap, compare
from annotator.videos.frames import jpeg
from games.flash.bonus import photos, rounds, rules
from games.flash.bonus.models import Kind, Picture, SameSpeciesVote
from games.flash.bonus.photos import Photo
from games.flash.bonus.rounds import Json
from games.models import Session

REFERENCES_TRIED = 10
BY_BOTH = "Scored on matching SIFT keypoints, and on colour."
BY_COLOUR = "No SIFT keypoints matched in photos this small, so colour alone decided."


def _data_url(photo: Photo) -> str:
    return f"data:image/jpeg;base64,{b64encode(jpeg(photo.pixels)).decode()}"


def _reference(album: list[Photo], choices: list[Photo]) -> Photo | None:
    """Choose the photo to be matched: a fish that is not among the choices, but is coloured like one of them.

    It must be another fish, because a vote that a fish matches itself teaches nothing.
    """
    on_show = {photo.subject for photo in choices}
    others = [photo for photo in album if photo.subject not in on_show][:REFERENCES_TRIED]
    return max(others, key=lambda each: max(colour_overlap(each.look, c.look) for c in choices), default=None)


def deal(session: Session) -> Json:
    rounds.standing_offer(session, Kind.MATCH)
    own, album = photos.of_different_fish(photos.taken(session), rules.CHOICES), photos.album(session)
    choices = photos.of_different_fish([*own, *album], rules.CHOICES)
    reference = _reference(album, choices)
    if reference is None and len(choices) > rules.FEWEST_CHOICES:
        reference = choices.pop()
    if reference is None:
        raise InputError("This reef has too few different fish to match just now.")
    random.shuffle(choices)
    likenesses = [compare(reference.look, photo.look) for photo in choices]
    shown = [reference, *choices]
    key = {
        "videos": [photo.clip.video_id for photo in shown],
        "reference": reference.anchor,
        "photos": [photo.anchor for photo in choices],
        "likenesses": [[each.keypoints, each.colour] for each in likenesses],
    }
    return {
        "round": rounds.begin(session, Kind.MATCH, key).pk,
        "reference": _data_url(reference),
        "photos": [_data_url(photo) for photo in choices],
        "borrowed": sum(photo not in own for photo in choices),
        "generated": any(photo.clip.video.is_generated for photo in shown),
    }


def answer(session: Session, round_id: int, choice: int) -> Json:
    def judge(key: Json, seconds: float) -> Json:
        likenesses = [Likeness(*each) for each in key["likenesses"]]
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
        return {"points": rules.points_for(match), "remark": f"{outcome} {method}", "likenesses": told}

    return rounds.settle(session, Kind.MATCH, round_id, judge)
