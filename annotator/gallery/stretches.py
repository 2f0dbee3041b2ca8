"""The search for missed fish: deals stretches, follows the fish that are boxed on them, and covers them."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

import numpy as np
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.assist import inference
from annotator.core import gallery
from annotator.core.annotation import Coverage, Floats, Origin, Track
from annotator.core.errors import InputError
from annotator.gallery.loops import boxes_in_shares, frame_size, whole_frame_loop
from annotator.gallery.models import DrawnFish, Page, Stretch, pack_track
from annotator.gallery.pages import describe_place, start_page
from annotator.gallery.selectors import Pile, read_own_fish
from annotator.groundtruth import models as groundtruth
from annotator.groundtruth import store
from annotator.groundtruth.answers import record_answer
from annotator.groundtruth.rows import Json
from annotator.groundtruth.selectors import SUBMITTED_COVERAGE
from annotator.groundtruth.services import start_ground_truth
from annotator.naming.access import videos_open_to_answers
from annotator.projects.models import User
from annotator.videos.files import original_is_intact
from annotator.videos.models import Video

CLIENT = "gallery"
# A page is chosen from about this many videos and frames at most, the least searched videos first.
COMPARED_VIDEOS, COMPARED_FRAMES = 40, 15_000
MAX_WAITING_FISH = 500
SMALLEST_BOX = 2  # pixels


@dataclass(frozen=True)
class KnownFish:
    """The fish of one video that are not to be boxed again, and all the proposals, which hint at others."""

    own: list[Track]  # confirmed, drawn in the editor, or boxed here and waiting
    others: list[Track]  # proposals that only other people have confirmed
    proposals: list[Track]


def _known_fish(pile: Pile, video: Video, frames: Coverage) -> KnownFish:
    [(start, stop)] = frames.hull.ranges
    near = {"first_frame__lt": stop, "last_frame__gte": start}
    marked = read_own_fish(pile.user, video, frames)
    drawn = DrawnFish.objects.filter(user=pile.user, video=video, answered=False, **near)
    known = KnownFish([*marked.tracks, *marked.dots, *(fish.track for fish in drawn)], [], [])
    if run := pile.runs.filter(video=video).last():
        submitted = pile.others_work.filter(video=video, submitted_revision__isnull=False)
        theirs = set(
            groundtruth.Track.objects.filter(ground_truth__in=submitted).values_list("lineage", flat=True)
        )
        theirs -= {track.lineage for track in known.own}
        keys = run.tracks.filter(**near).values_list("key", flat=True)
        known.proposals.extend(store.read_ground_truth(run, list(keys)).tracks)
        known.others.extend(track for track in known.proposals if track.lineage in theirs)
    return known


def _unsearched_frames(pile: Pile) -> dict[int, Coverage]:
    """By video, the frames that nobody has covered, searched or been dealt."""
    done: defaultdict[int, list[list[int]]] = defaultdict(list)
    for work in (pile.own_work, pile.others_work):
        submitted = work.filter(submitted_revision__isnull=False)
        for video, coverage in submitted.values_list("video", SUBMITTED_COVERAGE):
            done[video] += coverage
    stretches = Stretch.objects.filter(video__in=pile.videos)
    searched = stretches.filter(answered=True, **({"user": pile.user} if pile.second_opinion else {}))
    for rows in (searched, stretches.filter(page__in=pile.pages_in_hand)):
        for video, start, stop in rows.values_list("video", "start", "stop"):
            done[video].append([start, stop])
    lengths = pile.videos.values_list("pk", "frame_count")
    left = {video: Coverage.whole(length) - Coverage.of(done[video]) for video, length in lengths}
    return {video: frames for video, frames in left.items() if frames}


def deal_stretches(pile: Pile) -> Page | None:
    unsearched = _unsearched_frames(pile)
    worked_on = Exists(pile.own_work.filter(video=OuterRef("pk")))
    videos = sorted(
        (video for video in pile.videos.annotate(worked_on=worked_on) if video.pk in unsearched),
        key=lambda video: (not video.worked_on, -len(unsearched[video.pk]) / video.frame_count, video.pk),
    )
    ranked: list[tuple[float, Stretch]] = []
    budget = COMPARED_FRAMES
    for video in [each for each in videos if each.is_stills or original_is_intact(each)][:COMPARED_VIDEOS]:
        if budget <= 0 and len(ranked) >= gallery.PAGE_STRETCHES:
            break
        budget -= len(unsearched[video.pk])
        ranked += _ranked_stretches(pile, video, unsearched[video.pk])
    if not ranked:
        return None
    page = start_page(pile.user, pile.project)
    best = [stretch for _, stretch in sorted(ranked, key=lambda each: -each[0])[: gallery.PAGE_STRETCHES]]
    for stretch in best:
        stretch.page = page
    Stretch.objects.bulk_create(best)
    return page


def _ranked_stretches(pile: Pile, video: Video, unsearched: Coverage) -> list[tuple[float, Stretch]]:
    known = _known_fish(pile, video, unsearched)
    if video.frames_are_linked:
        size = (video.width, video.height)
        found = gallery.find_stretches(known.own + known.others, known.proposals, unsearched, size)
    else:  # a picture with fish on it is the likeliest to have more
        frames, tracks = unsearched.frames(), known.own + known.proposals
        hints = np.bincount([track.frames.item(0) for track in tracks], minlength=video.frame_count)[frames]
        order = np.argsort(-hints, kind="stable")[: gallery.PAGE_STRETCHES]
        found = [gallery.Stretch(frames.item(n), frames.item(n) + 1, hints.item(n), False) for n in order]

    def row(each: gallery.Stretch) -> Stretch:
        span = Coverage.span(each.start, each.stop)
        return Stretch(
            video=video,
            user=pile.user,
            start=each.start,
            stop=each.stop,
            has_bad_end=each.has_bad_end,
            shows_others_fish=any(span.contains(track.frames).any() for track in known.others),
        )

    return [(each.worth, row(each)) for each in found[: gallery.PAGE_STRETCHES]]


def stretches_in_reach(page: Page) -> QuerySet[Stretch]:
    stretches = page.stretches.filter(video__in=videos_open_to_answers(page.user, page.project))
    return stretches.select_related("video").order_by("pk")


def _boxed_fish(stretch: Stretch, frames: Coverage) -> list[Track]:
    pile = Pile(stretch.user, stretch.video.project, stretch.video_id, not stretch.shows_others_fish)
    known = _known_fish(pile, stretch.video, frames)
    return known.own + known.others


def show_stretches(page: Page) -> list[dict[str, Any]]:
    return [
        {
            "id": each.pk,
            **describe_place(each.video, each.start, each.stop - 1),
            "has_bad_end": each.has_bad_end,
            "loop": whole_frame_loop(
                each.video, each.start, each.stop, _boxed_fish(each, Coverage.span(each.start, each.stop))
            ),
        }
        for each in stretches_in_reach(page)
    ]


def draw_missed_fish(stretch: Stretch, frame: int, shares: Floats) -> dict[str, Any]:
    """Follow a fish from a box, which is given in shares of the frame. It then waits among the tiles."""
    video = stretch.video
    if not stretch.start <= frame < stretch.stop:
        raise InputError(f"This stretch has frames {stretch.start} to {stretch.stop - 1}.")
    if DrawnFish.objects.filter(user=stretch.user, answered=False).count() >= MAX_WAITING_FISH:
        raise InputError(f"{MAX_WAITING_FISH} fish that you boxed are waiting. Confirm them first.")
    inference.prepare_model(video)  # for the fish's suggested names
    size = frame_size(video, frame)
    box = (shares * np.tile(size, 2)).round(2)
    if box[2:].min() < SMALLEST_BOX:
        raise InputError("That box is too small. Drag from one corner of the fish to the other.")
    track = Track.of([frame], box, certainty=1)
    if video.frames_are_linked:
        reach = Coverage.span(frame - gallery.MAX_FOLLOWED, frame + gallery.MAX_FOLLOWED + 1)
        track = inference.request_drawn_fish(
            video, frame, box, [t.clip(reach) for t in _boxed_fish(stretch, reach)]
        )
    origins = np.where(track.frames == frame, Origin.DRAWN, Origin.MACHINE).astype(np.uint8)
    fish = DrawnFish.objects.create(
        user=stretch.user,
        video=video,
        first_frame=track.frames.item(0),
        last_frame=track.frames.item(-1),
        packed=pack_track(replace(track, origins=origins, lineage=f"drawn:{uuid4().hex}")),
    )
    # It may swim on into another stretch of the page.
    beside = stretches_in_reach(stretch.page).filter(video=video) if stretch.page else [stretch]
    shown = {each.pk: each.start + gallery.loop_rows(each.stop - each.start) for each in beside}
    seen = [{"stretch": pk, "boxes": boxes_in_shares([track], frames, size)} for pk, frames in shown.items()]
    return {"id": fish.pk, "seen": seen}


@transaction.atomic
def answer_stretches(page: Page, searched: list[int], incomplete: list[int]) -> int:
    """The searched hold no fish but those boxed, unless incomplete. Returns how many are no longer there."""
    page.stretches.update(incomplete=Q(pk__in=incomplete) if incomplete else False)
    return len(searched) - _set_answered(page, stretches_in_reach(page).filter(pk__in=searched), True)


@transaction.atomic
def take_back_stretches(page: Page) -> None:
    _set_answered(page, stretches_in_reach(page), False)


def reopen_stretches(user: User, video: Video, frames: Coverage) -> None:
    """The searched stretches that showed a fish on these frames no longer hold once it has gone."""
    searched = Stretch.objects.filter(user=user, video=video, covered=True)
    showing = [each.pk for each in searched if frames & Coverage.span(each.start, each.stop)]
    if searched.filter(pk__in=showing).update(answered=False):
        update_coverage(user, video)


def _set_answered(page: Page, stretches: QuerySet[Stretch], answered: bool) -> int:
    count = stretches.update(answered=answered)
    for video in Video.objects.filter(pk__in=stretches.values("video")).order_by("pk"):
        update_coverage(page.user, video)
    return count


def update_coverage(user: User, video: Video) -> None:
    """A searched stretch is covered once every fish that was seen on it is in the person's ground truth."""
    waiting = DrawnFish.objects.filter(user=user, video=video, answered=False)
    unsettled = Coverage.of(
        (first, last + 1) for first, last in waiting.values_list("first_frame", "last_frame")
    )
    changed = []
    edit: Json = {"cover": [], "uncover": []}
    for stretch in Stretch.objects.filter(user=user, video=video, shows_others_fish=False, incomplete=False):
        span = (stretch.start, stretch.stop)
        if stretch.covered != (stretch.answered and not unsettled & Coverage.of([span])):
            stretch.covered = not stretch.covered
            changed.append(stretch)
            edit["cover" if stretch.covered else "uncover"].append(span)
    if changed:
        record_answer(start_ground_truth(user, video), edit, CLIENT)
        Stretch.objects.bulk_update(changed, ["covered"])
