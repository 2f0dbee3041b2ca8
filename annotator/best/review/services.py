"""Giving rulings and taking them back. Each answers at once, and a job builds the version that holds it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from django.db import transaction
from django.utils import timezone
from django.utils.text import Truncator

from annotator.best.review import selectors, store, subjects
from annotator.best.review.models import MAX_SUMMARY, Ruling, Verdict
from annotator.best.services import rebuild
from annotator.core.annotation import Track
from annotator.core.consensus import rulings, verdicts
from annotator.core.consensus.disputes import Version
from annotator.core.consensus.sightings import Question
from annotator.core.coverage import Coverage
from annotator.core.errors import InputError
from annotator.core.keyframes import Keyframes
from annotator.groundtruth.edit_serializers import MAX_INTEGER
from annotator.groundtruth.rows import Json
from annotator.projects.models import User
from annotator.projects.taxa import taxon_names
from annotator.videos.models import Video

MAX_EDITED_FRAMES = 20_000  # two keyframes can span a video, and an edit stores every frame
UNCHANGED = -1  # in place of a taxon's id


def rule(
    video: Video,
    expert: User,
    verdict: str,
    *,
    dispute: str = "",
    frame: int | None = None,
    box: list[float] | None = None,
    start: int = 0,
    stop: int = MAX_INTEGER,
    taxon: int | None = UNCHANGED,
    keyframes: Sequence[Json] = (),
    ground_truth: int | None = None,
    **fields: Any,
) -> Ruling:
    """Store an expert's ruling, and queue a rebuild.

    The arguments are those of `NewRulingSerializer`, and `fields` are those of the core's correction.
    """
    names = taxon_names(video.project_id)
    if taxon not in (UNCHANGED, None, *names):
        raise InputError(f"This project's species list has no taxon {taxon}.")
    drawn = _keyframes(video, keyframes) if keyframes else None
    sides: Sequence[Version] = ()
    if dispute:
        row = selectors.dispute(video, dispute)
        (matter, sides), frame = store.read_dispute(row, names), row.frame
    elif frame is not None and box is not None:
        matter = subjects.fish_at(video, frame, box)
    else:
        matter = subjects.new_fish(video, drawn.dense() if drawn else Track.of([], []))
    stretch = Coverage.of([(start, stop)])
    partial, matter = matter.frames - stretch, replace(matter, frames=matter.frames & stretch)
    if not matter.frames:
        raise InputError("The fish is on none of the frames from start to stop.")

    ruling = _ruling(matter, Verdict(verdict), drawn, sides, ground_truth)
    ruling = verdicts.corrected(ruling, matter.frames, **fields)
    if taxon != UNCHANGED and verdict != Verdict.REJECT:
        ruling = verdicts.named(ruling, names.get(taxon or 0))
    # A ruling on part of a dispute, or on another of the fish's fields, leaves the rest of it open.
    beside_the_point = verdict == Verdict.CORRECT and not (matter.question in ruling.corrects or ruling.keep)
    answered = "" if partial or beside_the_point else dispute
    summary = "Added" if not dispute and box is None else _summary(**fields)
    stored = _store(
        video, frame, ruling, names, expert=expert, verdict=verdict, dispute=answered, summary=summary
    )
    rebuild(video, expert)
    return stored


def _summary(
    count: int | None = None,
    occluded: bool | None = None,
    attributes: Json | None = None,
    object_attributes: Json | None = None,
) -> str:
    changed = (attributes or {}) | (object_attributes or {})
    parts = [
        "" if count is None else f"{count:,} fish",
        "" if occluded is None else "partly hidden" if occluded else "in full view",
        *(f"no {name}" if value is None else f"{name} {value}" for name, value in changed.items()),
    ]
    said = ", ".join(filter(None, parts))
    return Truncator(f"Corrected to {said}").chars(MAX_SUMMARY) if said else ""


def _ruling(
    matter: verdicts.Matter,
    verdict: Verdict,
    drawn: Keyframes | None,
    sides: Sequence[Version],
    side: int | None,
) -> rulings.Ruling:
    if verdict == Verdict.CORRECT:  # whoever counts a fish in dispute has said that it is one
        return (
            verdicts.accept(matter)
            if sides and matter.question == Question.PRESENCE
            else matter.blank_ruling()
        )
    if verdict != Verdict.EDIT:
        return verdicts.reject(matter) if verdict == Verdict.REJECT else verdicts.accept(matter)
    if drawn:
        return verdicts.redraw(matter, drawn)
    for version in sides:
        if version.opinion == str(side):
            return verdicts.take(matter, version)
    raise InputError(f"Ground truth {side} has no part in this dispute.")


def _keyframes(video: Video, given: Sequence[Json]) -> Keyframes:
    given = sorted(given, key=lambda keyframe: keyframe["frame"])
    frames = [keyframe["frame"] for keyframe in given]
    if len(set(frames)) < len(frames):
        raise InputError("Give each frame only one keyframe.")
    if video.frame_count and frames[-1] >= video.frame_count:
        raise InputError(f"Frame {frames[-1]} is past the video's last frame, {video.frame_count - 1}.")
    if frames[-1] - frames[0] >= MAX_EDITED_FRAMES:
        raise InputError(f"One edit may span {MAX_EDITED_FRAMES:,} frames. Make it in parts.")
    track = Track.of(
        frames,
        [keyframe["box"] for keyframe in given],
        [np.reshape(k["contour"], (-1, 2)).astype(float) if k.get("contour") else None for k in given],
        occluded=[keyframe.get("occluded", False) for keyframe in given],
        counts=[keyframe.get("count", 1) for keyframe in given],
        object_attributes=[keyframe.get("attributes") for keyframe in given],
    )
    return Keyframes(track, np.array([keyframe.get("outside", False) for keyframe in given]))


def _store(
    video: Video, frame: int | None, ruling: rulings.Ruling, names: Mapping[int, str], **given: Any
) -> Ruling:
    anchor, reach = ruling.anchor, ruling.reach.ranges
    if not reach:
        raise InputError("This ruling would change no frame.")
    shown = int(np.abs(anchor.frames - (reach[0][0] if frame is None else frame)).argmin())
    new = Ruling(
        video=video,
        start=reach[0][0],
        stop=reach[-1][1],
        frame=int(anchor.frames[shown]),
        box=anchor.boxes[shown].tolist(),
        **given,
        **store.ruling_fields(ruling, {name: pk for pk, name in names.items()}),
    )
    with transaction.atomic():
        Video.objects.select_for_update(no_key=True).get(pk=video.pk)  # so that a double key press makes one
        last = video.rulings.filter(withdrawn_at=None, start__lt=new.stop, stop__gt=new.start).first()
        if last and last.dispute == new.dispute and store.read_ruling(last, names).repeats(ruling):
            return last
        new.save()
    return new


def take_back(ruling: Ruling, user: User) -> None:
    """Withdraw a ruling, so that whatever it overrode holds again. Its row stays as a record."""
    if ruling.withdrawn_at:
        return
    stretches = ruling.video.gold_stretches.filter(start__lt=ruling.stop, stop__gt=ruling.start)
    if gold := stretches.filter(last_ruling__gte=ruling.pk).first():
        raise InputError(
            f"This ruling is part of the gold on frames {gold.start} to {gold.stop - 1}. "
            "Rule on the fish again, or take the gold back first."
        )
    ruling.withdrawn_at, ruling.withdrawn_by = timezone.now(), user
    ruling.save(update_fields=["withdrawn_at", "withdrawn_by"])
    rebuild(ruling.video, user)
