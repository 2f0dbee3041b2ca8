"""Reads one person's guided count of one sample, and asks the machine what to offer them next."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from annotator.assist.models import Rejection
from annotator.core.annotation import Bools, Coverage, Floats, Ints
from annotator.core.appearance.naming import Suggestion
from annotator.core.attributes import LifeStages
from annotator.core.errors import InputError
from annotator.core.survey.frame_choice import Dot, FrameGuide, ProposedBoxes, with_detectors_name
from annotator.core.survey.guided import LEAST_RANDOM_FRAMES, ChosenBy, draw_random_frame
from annotator.core.survey.samples import SurveySample
from annotator.core.survey.timeline import PlacedFile
from annotator.groundtruth import store
from annotator.groundtruth.access import require_no_blind_task
from annotator.groundtruth.models import GroundTruth, GroundTruthKind, Object, Track
from annotator.groundtruth.selectors import frames_done_in_tasks
from annotator.groundtruth.services import free_ground_truths
from annotator.naming.access import videos_open_to_answers
from annotator.naming.services import suggest_for_proposals
from annotator.projects.attributes import life_stages
from annotator.projects.models import Project, Role, User
from annotator.projects.taxa import taxon_ids
from annotator.surveys.models import CountedFrame, ScreenedStretch
from annotator.surveys.selectors import choose_sample
from annotator.surveys.tallies import lay_out_samples
from annotator.videos.access import get_deployment
from annotator.videos.models import Video, VideoState
from annotator.work.selectors import tasks_under_way

ROLE = Role.ANNOTATOR
MAX_CANDIDATE_FRAMES = 20_000  # in a longer sample, the machine chooses among every second, third, … frame
RUNS_KEPT_IN_MEMORY = 24
REOPEN_THE_TASK = "To change a count there, reopen it under Your tasks."


class Fish(NamedTuple):
    """A mark on a frame that is being counted. A count of 0 says that it is no fish."""

    key: str  # of its track in the person's ground truth, which it has or will have
    box: list[float]
    taxon: int | None
    stage: str  # as it is stored; "" is none
    number: int  # how many fish it stands for
    lineage: str = ""

    @property
    def dot(self) -> Dot[int]:
        return Dot(self.box, self.taxon, self.number)


class SampleFile(NamedTuple):
    video: Video
    placed: PlacedFile
    start: int  # the place of its frame 0, when the sample's files lie end to end
    run: GroundTruth | None
    in_tasks: Coverage  # what the person has submitted in tasks, where their free work does not count

    @property
    def frames(self) -> Coverage:
        """Those that are in the sample."""
        return Coverage.of(self.placed.window.clip([(0, self.video.frame_count)]))

    @property
    def open_frames(self) -> Coverage:
        return self.frames - self.in_tasks

    @property
    def screened(self) -> Coverage:
        return self.open_frames & Coverage.of(self.run.coverage if self.run else ())


class RunBoxes(NamedTuple):
    frames: Ints
    tracks: Ints  # the tracks' ids
    boxes: Floats
    certainty: Floats

    def take(self, rows: Bools) -> "RunBoxes":
        return RunBoxes(self.frames[rows], self.tracks[rows], self.boxes[rows], self.certainty[rows])


def _read_boxes(run: int, **where: int) -> RunBoxes:
    objects = Object.objects.filter(ground_truth=run, outside=False, **where)
    listed = objects.values_list("frame", "track", "x", "y", "w", "h", "certainty").iterator(10_000)
    rows = np.fromiter(((*row[:6], row[6] or 0) for row in listed), (float, 7))
    return RunBoxes(rows[:, 0].astype(np.int64), rows[:, 1].astype(np.int64), rows[:, 2:6], rows[:, 6])


@lru_cache(RUNS_KEPT_IN_MEMORY)
def _candidate_boxes(run: int, version: tuple[datetime, int], step: int) -> RunBoxes:
    """A run's boxes on every `step`th frame that has any. They are kept, since each answer needs them all."""
    boxes = _read_boxes(run)
    kept = np.unique(boxes.frames, return_inverse=True)[1] % step == 0
    return boxes.take(kept)


def fish_on_frames(ground_truth: GroundTruth, frames: Collection[int]) -> dict[int, list[Fish]]:
    """The fish that a ground truth has on each of these frames."""
    project, wanted = ground_truth.video.project_id, Coverage.of_frames(list(frames))
    taxa, stages = taxon_ids(project), LifeStages(life_stages(project).key)
    spans = ground_truth.tracks.filter(conflict_of="").values_list("key", "first_frame", "last_frame")
    keys = [key for key, first, last in spans if any(first <= frame <= last for frame in frames)]
    found: dict[int, list[Fish]] = {frame: [] for frame in frames}
    for track in store.read_ground_truth(ground_truth, keys).clip(wanted).tracks:
        rows = track.frames.tolist(), track.boxes.tolist(), track.counts.tolist(), track.object_attributes
        for frame, box, number, attributes in zip(*rows, strict=True):
            stage = stages.stage_of(track.attributes, attributes) or ""
            found[frame].append(
                Fish(track.key, box, taxa.get(track.taxon or ""), stage, number, track.lineage)
            )
    return found


class Answer(NamedTuple):
    row: CountedFrame
    place: int
    fish: list[Fish]


class OfferedFish(NamedTuple):
    fish: Fish
    guesses: Sequence[int] = ()  # taxon ids, the likeliest first


@dataclass(frozen=True, eq=False)
class GuidedCount:
    """One person's guided count of one sample. What it reads is cached, so get another after a change."""

    user: User
    project: Project
    sample: SurveySample
    files: Sequence[SampleFile]  # those that have footage, in order of time

    def locate(self, place: int) -> tuple[SampleFile, int]:
        file = next(each for each in reversed(self.files) if each.start <= place)
        return file, place - file.start

    def file_with(self, video_id: int, frame: int) -> SampleFile:
        for file in self.files:
            if file.video.pk == video_id and file.frames.contains(frame):
                return file
        raise InputError("That frame is not in this sample, so its fish would not count.")

    def open_file_with(self, video_id: int, frame: int) -> SampleFile:
        if (file := self.file_with(video_id, frame)).in_tasks.contains(frame):
            raise InputError(f"You did that frame in a task. {REOPEN_THE_TASK}")
        return file

    @property
    def videos(self) -> list[Video]:
        return [file.video for file in self.files]

    @property
    def unscreened(self) -> list[SampleFile]:
        return [file for file in self.files if file.screened != file.open_frames]

    @cached_property
    def ground_truths(self) -> dict[int, GroundTruth]:
        """By video id: the one in which the person began to count, or else the one that answers go to."""
        own = free_ground_truths(self.user).filter(video__in=self.videos).select_related("video")
        begun = set(CountedFrame.objects.filter(ground_truth__in=own).values_list("ground_truth", flat=True))
        return {each.video_id: each for each in sorted(own, key=lambda each: each.pk in begun)}

    @cached_property
    def answers(self) -> list[Answer]:
        """In the order in which they were given."""
        rows, found = list(CountedFrame.objects.filter(ground_truth__in=self.ground_truths.values())), []
        for file in self.files:
            if own := [
                row for row in rows if row.video_id == file.video.pk and file.frames.contains(row.frame)
            ]:
                counted = {row.frame for row in own if not row.skipped}
                fish = fish_on_frames(self.ground_truths[file.video.pk], counted)
                found += [Answer(row, file.start + row.frame, fish.get(row.frame, [])) for row in own]
        return sorted(found, key=lambda answer: answer.row.pk)

    def counted(self, *, at_random: bool) -> list[Answer]:
        answers = (each for each in self.answers if not each.row.skipped)
        return [each for each in answers if (each.row.chosen_by == ChosenBy.CHANCE) == at_random]

    @cached_property
    def random_place(self) -> int | None:
        """The next random frame."""
        screened = Coverage.of(
            (file.start + start, file.start + stop)
            for file in self.files
            for start, stop in file.screened.ranges
        )
        answered = Coverage.of_frames([each.place for each in self.answers])
        drawn = sum(each.row.chosen_by == ChosenBy.CHANCE for each in self.answers)
        seed = f"{self.user.pk} {self.videos[0].pk if self.files else 0} {self.sample.period.id} {drawn}"
        return draw_random_frame(screened - answered, seed)

    @property
    def random_frames_owed(self) -> int:
        """How many more must be counted before the count can be finished."""
        owed = LEAST_RANDOM_FRAMES - len(self.counted(at_random=True))
        return 0 if self.random_place is None else max(owed, 0)

    @property
    def is_finished(self) -> bool:
        """It no longer is once the sample has gained footage, or an answer that it needed has gone."""
        rows = ScreenedStretch.objects.filter(person=self.user, video__in=self.videos)
        spans = list(rows.values_list("video", "start", "stop"))
        return (
            bool(spans and self.answers)
            and not self.random_frames_owed
            and not any(
                file.screened - Coverage.of(span for video, *span in spans if video == file.video.pk)
                for file in self.files
            )
        )


def get_guided_count(user: User, deployment_id: int, query: Mapping[str, Any]) -> GuidedCount:
    deployment = get_deployment(user, deployment_id, ROLE)
    project = deployment.project
    sample = choose_sample(lay_out_samples(project, deployment), query)
    placed = {part.placed.file.id: part.placed for part in sample.parts if not part.placed.is_outside}
    ready = deployment.videos.filter(pk__in=placed, state=VideoState.READY)
    require_no_blind_task(user, ready)  # these two are for their wording; the next line is the rule
    if task := tasks_under_way(user).filter(stretch__video__in=ready).first():
        raise InputError(f"Your task on {task.stretch.video.name} is under way. Submit or skip it first.")
    videos = videos_open_to_answers(user, project).select_related("project").in_bulk(placed)
    runs = GroundTruth.objects.filter(video__in=list(videos), kind=GroundTruthKind.DETECTED)
    latest, files, start = {run.video_id: run for run in runs}, [], 0
    in_tasks = frames_done_in_tasks(list(videos))
    for pk in (pk for pk in placed if pk in videos):
        files.append(SampleFile(videos[pk], placed[pk], start, latest.get(pk), in_tasks[pk, user.pk]))
        start += videos[pk].frame_count
    if any(file.in_tasks for file in files) and not any(file.open_frames for file in files):
        raise InputError(f"You watched all of this sample in tasks. {REOPEN_THE_TASK}")
    return GuidedCount(user, project, sample, files)


class Proposal(NamedTuple):
    id: int
    video: int
    lineage: str
    taxon: int | None  # as the detector named it

    @property
    def key(self) -> tuple[int, str]:
        return self.video, self.lineage


def _dots_by_place(answers: Iterable[Answer]) -> dict[int, list[Dot[int]]]:
    return {each.place: [fish.dot for fish in each.fish] for each in answers}


class MachineHelp:
    """The detector's proposals and the suggested names, as they bear on one guided count."""

    def __init__(self, count: GuidedCount, also_on: Collection[int] = ()) -> None:
        """Dots can be asked for on the next frames, and on the places `also_on`."""
        self._count = count
        runs = [file.run for file in count.files if file.run]
        rows = Track.objects.filter(ground_truth__in=runs).order_by("pk")
        columns = ("pk", "ground_truth__video", "lineage", "taxon")
        self._proposals = [Proposal(*row) for row in rows.values_list(*columns)]
        places = {*also_on, *(each.place for each in count.answers), count.random_place}
        self._boxes = self._proposed_boxes([place for place in places if place is not None])
        self._judged = self._judged_proposals()
        named = self._boxes.names_given(_dots_by_place(count.answers))
        dotted = {self._proposals[track].key: taxon for track, taxon in named.items()}
        names = suggest_for_proposals(count.user, count.project, count.videos, dotted).by_proposal
        self._suggestions = [
            with_detectors_name(names.get(each.key, Suggestion()), each.taxon) for each in self._proposals
        ]

    def _proposed_boxes(self, places: Sequence[int]) -> ProposedBoxes:
        columns = zip(_read_boxes(0), *self._boxes_by_file(places), strict=True)
        frames, tracks, boxes, certainty = map(np.concatenate, columns)
        ids = np.array([each.id for each in self._proposals], np.int64)
        known = np.isin(tracks, ids)  # a run may have been replaced since its tracks were read
        return ProposedBoxes.of(
            frames[known], ids.searchsorted(tracks[known]), boxes[known], certainty[known]
        )

    def _boxes_by_file(self, places: Sequence[int]) -> Iterator[RunBoxes]:
        step = -(-sum(len(file.screened) for file in self._count.files) // MAX_CANDIDATE_FRAMES)
        for file in self._count.files:
            if not (run := file.run) or not file.screened:
                continue
            parts = [_candidate_boxes(run.pk, (run.created_at, run.revision), step)]
            if step > 1:
                own = (place - file.start for place in places if file.frames.contains(place - file.start))
                parts += [_read_boxes(run.pk, frame=frame) for frame in own if frame not in parts[0].frames]
            for part in parts:
                inside = part.take(file.open_frames.contains(part.frames))
                yield inside._replace(frames=inside.frames + file.start)

    def _judged_proposals(self) -> dict[int, Dot[int] | None]:
        """Those that the person has accepted or rejected in the gallery or the editor."""
        own = self._count.ground_truths.values()
        rejected = Rejection.objects.filter(ground_truth__in=own).values_list(
            "ground_truth__video", "lineage"
        )
        verdicts: dict[tuple[int, str], Dot[int] | None] = dict.fromkeys(rejected)
        accepted = Track.objects.filter(ground_truth__in=own, taxon__isnull=False).exclude(lineage="")
        for video, lineage, taxon in accepted.values_list("ground_truth__video", "lineage", "taxon"):
            verdicts[video, lineage] = Dot((), taxon)
        keys = (each.key for each in self._proposals)
        return {number: verdicts[key] for number, key in enumerate(keys) if key in verdicts}

    def _guide(self, answers: Sequence[Answer]) -> FrameGuide[int]:
        return FrameGuide(self._boxes, self._suggestions, _dots_by_place(answers), self._judged)

    def next_place(self) -> int | None:
        """The random frames are kept from it, so that they stay a fair test of its choice."""
        answers = self._count.answers
        chosen = [each for each in answers if each.row.chosen_by != ChosenBy.CHANCE]
        rate = max((file.placed.file.clock.usual_rate for file in self._count.files), default=1)
        return self._guide(chosen).next_frame(rate, passed_over=[each.place for each in answers])

    def fish_at(self, place: int) -> list[OfferedFish]:
        """The person's own fish on a frame, and the machine's dots unless they have counted it already."""
        count = self._count
        file, frame = count.locate(place)
        ground_truth = count.ground_truths.get(file.video.pk)
        own = fish_on_frames(ground_truth, [frame])[frame] if ground_truth else []
        offered, counted = (
            list(map(OfferedFish, own)),
            [each for each in count.answers if not each.row.skipped],
        )
        if any(each.place == place for each in counted):
            return offered
        for dot in self._guide(counted).dots_on(place, [fish.dot for fish in own]):
            # With the proposal's own lineage, one dot would pass for the whole track having been accepted.
            lineage = f"{self._proposals[dot.track].lineage}@{frame}"
            fish = Fish(dot_key(frame, dot.box), list(dot.box), dot.name, "", 1, lineage)
            offered.append(OfferedFish(fish, dot.names))
        return offered


def dot_key(frame: int, box: Sequence[float]) -> str:
    """It follows from the dot's place, so that an answer which is sent twice makes each fish once."""
    return f"dot-{frame}-{box[0]:.1f}-{box[1]:.1f}"
