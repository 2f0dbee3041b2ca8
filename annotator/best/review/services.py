"""Gives rulings and takes them back. Each answers at once, and a job builds the version that holds it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from django.db import transaction
from django.utils import timezone
from django.utils.text import Truncator

from annotator.best.models import MAX_RULING_SUMMARY, Ruling, RulingVerdict
from annotator.best.review import selectors, store
from annotator.best.selectors import current_version
from annotator.best.services import queue_rebuild
from annotator.best.store import read_version_tracks
from annotator.core.annotation import Coverage, Track
from annotator.core.consensus import rulings, verdicts
from annotator.core.consensus.disputes import DisputeSide
from annotator.core.consensus.rulings import QuestionKind
from annotator.core.consensus.verdicts import RulingSubject
from annotator.core.errors import InputError
from annotator.core.keyframes import Keyframes
from annotator.core.same_fish import (
    SAME_DRAWING_OVERLAP,
    SAME_FISH_OVERLAP,
    best_matching_box,
    find_bystanders,
    track_overlaps,
)
from annotator.core.stills.labels import ONE_PICTURE_ONLY
from annotator.groundtruth.rows import MAX_INTEGER, Json
from annotator.projects.models import User
from annotator.projects.taxa import taxon_names
from annotator.videos.models import Video

MAX_EDITED_FRAMES = 20_000  # two keyframes can span a video, and an edit stores every frame
UNCHANGED = -1  # in place of a taxon's id


def give_ruling(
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
    also_added: Sequence[Track] = (),
    **fields: Any,
) -> Ruling:
    """Store an expert's ruling, and queue a rebuild.

    The arguments are those of `NewRulingSerializer`, and `fields` are those of the core's correction.
    `also_added` are fish that no version holds yet, and that a new fish must not be taken for.
    """
    names = taxon_names(video.project_id)
    if taxon not in (UNCHANGED, None, *names):
        raise InputError(f"This project's species list has no taxon {taxon}.")
    drawn = _parse_keyframes(video, keyframes) if keyframes else None
    sides: Sequence[DisputeSide] = ()
    if dispute:
        row = selectors.get_dispute(video, dispute)
        (matter, sides), frame = store.read_dispute(row, names), row.frame
    elif frame is not None and box is not None:
        matter = _subject_at_box(video, frame, box)
    else:
        matter = _subject_for_new_fish(video, drawn.dense() if drawn else Track.of([], []), also_added)
    if (
        drawn
        and not video.frames_are_linked
        and len(np.union1d(drawn.dense().frames, matter.fish.frames)) > 1
    ):
        raise InputError(ONE_PICTURE_ONLY)
    stretch = Coverage.of([(start, stop)])
    partial, matter = matter.frames - stretch, replace(matter, frames=matter.frames & stretch)
    if not matter.frames:
        raise InputError("The fish is on none of the frames from start to stop.")

    ruling = _ruling_for_verdict(matter, RulingVerdict(verdict), drawn, sides, ground_truth)
    ruling = verdicts.with_corrections(ruling, matter.frames, **fields)
    if taxon != UNCHANGED and verdict != RulingVerdict.REJECT:
        ruling = verdicts.with_taxon(ruling, names.get(taxon or 0))
    # A ruling on part of a dispute, or on another of the fish's fields, leaves the rest of it open.
    beside_the_point = verdict == RulingVerdict.CORRECT and not (
        matter.question in ruling.corrects or ruling.keep
    )
    answered = "" if partial or beside_the_point else dispute
    summary = "Added" if not dispute and box is None else _correction_summary(**fields)
    stored = _save_ruling(
        video, frame, ruling, names, expert=expert, verdict=verdict, dispute=answered, summary=summary
    )
    queue_rebuild(video, expert)
    return stored


def _correction_summary(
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
    return Truncator(f"Corrected to {said}").chars(MAX_RULING_SUMMARY) if said else ""


def _ruling_for_verdict(
    matter: verdicts.RulingSubject,
    verdict: RulingVerdict,
    drawn: Keyframes | None,
    sides: Sequence[DisputeSide],
    side: int | None,
) -> rulings.ExpertRuling:
    if verdict == RulingVerdict.CORRECT:  # whoever counts a fish in dispute has said that it is one
        return (
            verdicts.accept_subject(matter)
            if sides and matter.question == QuestionKind.PRESENCE
            else matter.blank_ruling()
        )
    if verdict != RulingVerdict.EDIT:
        return (
            verdicts.reject_subject(matter)
            if verdict == RulingVerdict.REJECT
            else verdicts.accept_subject(matter)
        )
    if drawn:
        return verdicts.redraw_subject(matter, drawn)
    for version in sides:
        if version.opinion == str(side):
            return verdicts.take_side(matter, version)
    raise InputError(f"Ground truth {side} has no part in this dispute.")


def _parse_keyframes(video: Video, given: Sequence[Json]) -> Keyframes:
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


def _save_ruling(
    video: Video, frame: int | None, ruling: rulings.ExpertRuling, names: Mapping[int, str], **given: Any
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


def withdraw_ruling(ruling: Ruling, user: User) -> None:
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
    queue_rebuild(ruling.video, user)


def _subject_at_box(video: Video, frame: int, box: list[float]) -> RulingSubject:
    """The fish at this box, for a ruling that answers no dispute.

    The previous version is tried too, because the expert may be repeating or reversing a rejection.
    """
    for best in video.best_ground_truths.all()[:2]:
        there = list(best.objects_on(frame, frame + 1).values_list("track", "x", "y", "w", "h"))
        boxes = np.array(there, dtype=float).reshape(-1, 5)[:, 1:]
        if (nearest := best_matching_box(boxes, box, SAME_FISH_OVERLAP)) is not None:
            row = best.tracks.get(pk=there[nearest][0])
            around = read_version_tracks(best, row.start, row.stop)
            fish = next(track for track in around if track.key == row.key)
            return _presence_subject(fish, [track for track in around if track is not fish])
    raise InputError(f"The best ground truth has no fish at that box on frame {frame}.")


def _subject_for_new_fish(video: Video, fish: Track, also_added: Sequence[Track]) -> RulingSubject:
    best = current_version(video)
    if best is None:
        raise InputError("This video has no best ground truth to add a fish to. Annotate it instead.")
    if not len(fish):
        raise InputError("A new fish needs a keyframe on which it is visible.")
    around = read_version_tracks(best, int(fish.frames[0]), int(fish.frames[-1]) + 1)
    # A fish that was added just there is this very one, added again from another tab or by another expert.
    added = {row.key for row in best.tracks.filter(sources=[])}
    others = [track for track in around if not (track.key in added and _is_same_drawing(track, fish))]
    return _presence_subject(fish, [*others, *also_added])


def _is_same_drawing(one: Track, other: Track) -> bool:
    overlaps = track_overlaps(one, other)
    return len(overlaps) > 0 and bool(overlaps.mean() >= SAME_DRAWING_OVERLAP)


def _presence_subject(fish: Track, others: list[Track]) -> RulingSubject:
    return RulingSubject(
        QuestionKind.PRESENCE, fish, find_bystanders(fish, others), Coverage.of_frames(fish.frames)
    )
