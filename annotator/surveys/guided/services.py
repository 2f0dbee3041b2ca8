"""Counting a frame, taking that back, and finishing a guided count. Each is harmless to do twice."""

from collections.abc import Sequence
from dataclasses import replace

from django.db import transaction

from annotator.assist.services import queue_preannotation
from annotator.core.annotation import Coverage, Origin, Track
from annotator.core.attributes import AppliesTo, AttributeRole
from annotator.core.errors import InputError
from annotator.core.survey.frame_choice import highest_counts
from annotator.core.survey.guided import ChosenBy
from annotator.groundtruth import store
from annotator.groundtruth.answers import record_answer, whole_track_change
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.rows import Json
from annotator.groundtruth.services import start_ground_truth
from annotator.projects.models import Attribute
from annotator.projects.taxa import taxon_names
from annotator.surveys.guided.selectors import Fish, GuidedCount, fish_on_frames
from annotator.surveys.models import CountedFrame, ScreenedStretch
from annotator.videos.models import Video

CLIENT = "guided"
FRAME_HAS_CHANGED = "Your fish on this frame were changed in another tab. Look at it again."


def screen_sample(count: GuidedCount) -> None:
    """Have the detector search the footage that it has not."""
    for file in count.unscreened:
        queue_preannotation(file.video, count.user, *(file.open_frames - file.screened).hull.ranges[0])


def _locked(count: GuidedCount) -> GuidedCount:
    """The count as it stands once no other request can change it."""
    list(Video.objects.filter(pk__in=[each.pk for each in count.videos]).order_by("pk").select_for_update())
    return replace(count)


@transaction.atomic
def count_frame(
    count: GuidedCount, *, video: int, frame: int, chosen_by: ChosenBy, fish: Sequence[Fish] | None
) -> None:
    """Say that these are all the fish on a frame. With None, say that it cannot be counted."""
    count = _locked(count)
    file = count.open_file_with(video, frame)
    ground_truth = count.ground_truths.get(video) or start_ground_truth(count.user, file.video)
    row = next((each.row for each in count.answers if each.place == file.start + frame), None)
    if row is None:
        if chosen_by == ChosenBy.CHANCE and count.random_place != file.start + frame:
            chosen_by = ChosenBy.PERSON  # another tab has drawn since, so this is no longer a fair draw
        row = CountedFrame(video=file.video, ground_truth=ground_truth, frame=frame, skipped=True)
        row.chosen_by = chosen_by.value
    if fish is not None:
        before = fish_on_frames(ground_truth, [frame])[frame]
        if {each.key for each in before} - {each.key for each in fish}:
            raise InputError(FRAME_HAS_CHANGED)
        if row.skipped:
            row.skipped, row.fish_before = False, before
            row.covered_before = bool(Coverage.of(ground_truth.coverage).contains(frame))
        changes = _track_changes(ground_truth, frame, before, fish)
        record_answer(ground_truth, {"tracks": changes, "cover": [[frame, frame + 1]]}, CLIENT)
    row.save()
    _compare_random_frames(replace(count))


@transaction.atomic
def take_back_frame(count: GuidedCount, *, video: int, frame: int) -> None:
    """Leave the frame as it was before it was counted, and the count unfinished."""
    count = _locked(count)
    place = count.file_with(video, frame).start + frame
    if (answer := next((each for each in count.answers if each.place == place), None)) is None:
        return
    if not answer.row.skipped:
        ground_truth, taxa = count.ground_truths[video], taxon_names(count.project.pk)
        earlier = (Fish(*each) for each in answer.row.fish_before)
        wanted = {each.key: each._replace(number=0) for each in answer.fish}
        wanted |= {each.key: each if each.taxon in taxa else each._replace(taxon=None) for each in earlier}
        changes = _track_changes(ground_truth, frame, answer.fish, list(wanted.values()), check_stages=False)
        uncovered = [] if answer.row.covered_before else [[frame, frame + 1]]
        record_answer(ground_truth, {"tracks": changes, "uncover": uncovered}, CLIENT)
    answer.row.delete()
    _store_screening(count, finished=False)
    _compare_random_frames(replace(count))


@transaction.atomic
def finish_count(count: GuidedCount) -> None:
    count = _locked(count)
    if count.random_frames_owed or not (count.counted(at_random=True) or count.counted(at_random=False)):
        raise InputError("Count the random frames first. They show what the machine's choice misses.")
    _store_screening(count, finished=True)
    _compare_random_frames(count)


def _store_screening(count: GuidedCount, *, finished: bool) -> None:
    """Other periods of the same files keep theirs."""
    for file in count.files:
        rows = ScreenedStretch.objects.filter(person=count.user, video=file.video)
        kept = Coverage.of(rows.values_list("start", "stop")) - file.frames
        rows.delete()
        ScreenedStretch.objects.bulk_create(
            ScreenedStretch(video=file.video, person=count.user, start=start, stop=stop)
            for start, stop in (kept | file.screened if finished else kept).ranges
        )


def _compare_random_frames(count: GuidedCount) -> None:
    chosen = highest_counts([fish.dot for fish in each.fish] for each in count.counted(at_random=False))
    for row, _, fish in count.counted(at_random=True):
        is_higher = bool(highest_counts([[each.dot for each in fish]]) - chosen)
        if is_higher != row.is_higher:
            CountedFrame.objects.filter(pk=row.pk).update(is_higher=is_higher)


def _track_changes(
    ground_truth: GroundTruth,
    frame: int,
    present: Sequence[Fish],
    wanted: Sequence[Fish],
    check_stages: bool = True,
) -> list[Json]:
    """The changes that turn the fish that are `present` on a frame into those that are `wanted`.

    A name, and a stage that is recorded for whole fish, go to the whole track. All else is for this frame.
    """
    now = {each.key: each for each in present}
    differing = {
        each.key: each for each in wanted if each != now.get(each.key) and (each.number or each.key in now)
    }
    tracks = {track.key: track for track in store.read_ground_truth(ground_truth, list(differing)).tracks}
    life_stage = Attribute.objects.filter(
        project=ground_truth.video.project_id, role=AttributeRole.LIFE_STAGE.value
    ).first()
    stages, changes = ("", *(life_stage.definition.choices if life_stage else ())), []
    for key, fish in differing.items():
        origin = Origin.ACCEPTED if fish.lineage else Origin.DRAWN
        here = Track.of([frame], [fish.box], origins=origin, key=key, lineage=fish.lineage)
        track = tracks[key].with_rows_of(here) if key in tracks else here
        on_frame = track.frames == frame
        track.counts[on_frame] = fish.number
        if key not in now or fish.stage != now[key].stage:
            if check_stages and fish.stage not in stages:
                raise InputError("That life stage is no longer one of this project's.")
            track = _with_stage(track, frame, life_stage, fish.stage) if life_stage else track
        if not fish.number:
            track = track.take(~on_frame)
        changes.append(
            whole_track_change(track, fish.taxon) | {"attributes": dict(track.attributes)}
            if len(track)
            else {"key": key, "delete": True}
        )
    return changes


def _with_stage(track: Track, frame: int, life_stage: Attribute, stage: str) -> Track:
    def changed(attributes: Json, applies: bool) -> Json:
        others = {key: value for key, value in attributes.items() if key != life_stage.key}
        return others | {life_stage.key: stage} if stage and applies else others

    of_track, row = life_stage.applies_to == AppliesTo.TRACK, track.frames.tolist().index(frame)
    of_objects = list(track.object_attributes)
    of_objects[row] = changed(dict(of_objects[row] or {}), not of_track) or None
    attributes = changed(dict(track.attributes), True) if of_track else track.attributes
    return replace(track, attributes=attributes, object_attributes=tuple(of_objects))
