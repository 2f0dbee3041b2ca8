"""Reads lines and their crossings. Everything is derived as it is read, so it follows its inputs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import MAXYEAR, MINYEAR
from functools import cached_property, partial
from typing import NamedTuple

import msgspec
from django.db.models import Q, QuerySet

from annotator.assist.regions import videos_sharing_regions
from annotator.best import store as best_store
from annotator.best.models import BestGroundTruth
from annotator.core.annotation import Annotation, Coverage, Scope
from annotator.core.camera_files import natural_key
from annotator.core.passage import crossings as core
from annotator.core.passage.crossings import Chapter, Crossing, FishPath, Line, Verdict
from annotator.core.passage.hours import Footage, Passage
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.passage.models import (
    CountingLine,
    CrossingVerdict,
    LoggedCrossing,
    SeenCrossing,
    StoredPaths,
    Watch,
)
from annotator.projects.models import Project, User
from annotator.projects.taxa import taxon_names
from annotator.videos.models import FIRST_CAMERA, IMAGE_SETS, Video
from annotator.videos.selectors import video_dates


def videos_sharing_line(video: Video) -> QuerySet[Video]:
    """Its camera's videos in order of time, or only itself if it is unsorted."""
    return videos_sharing_regions([video]).exclude(IMAGE_SETS).order_by("offset", "name", "pk")


def line_of(video: Video) -> CountingLine | None:
    """Its own, or for a video that has joined its camera since, the one that was saved last."""
    rows = CountingLine.objects.filter(video__in=videos_sharing_line(video)).order_by("saved_at", "pk")
    return rows.filter(video=video).first() or rows.last()


def has_lines(project_id: int) -> bool:
    return CountingLine.objects.filter(video__project=project_id).exists()


@dataclass
class LinedCamera:
    """A camera with a line, or an unsorted video with one."""

    lines: dict[Video, CountingLine]  # in order of time

    @property
    def first(self) -> Video:
        return next(iter(self.lines))

    @property
    def name(self) -> str:
        video = self.first
        if video.deployment.is_unsorted:
            return video.name
        return video.deployment.name + ("" if video.camera.name == FIRST_CAMERA else f", {video.camera.name}")


def lined_cameras(videos: QuerySet[Video]) -> list[LinedCamera]:
    """Give whole cameras' videos. Any that joined a camera with other names for directions stay apart."""
    rows = {
        row.video_id: row for row in CountingLine.objects.filter(video__in=videos).order_by("saved_at", "pk")
    }
    if not rows:
        return []
    cameras = CountingLine.objects.filter(video__in=videos).values("video__recording__camera")
    listed = videos.filter(recording__camera__in=cameras).exclude(IMAGE_SETS).order_by("offset", "name", "pk")
    found = {video.pk: video for video in listed.select_related("deployment", "recording__camera", "project")}

    def view_of(video: Video) -> tuple[int, int]:
        return video.recording.camera_id, video.pk if video.deployment.is_unsorted else 0

    latest = {view_of(found[pk]): row for pk, row in rows.items() if pk in found}
    groups: dict[object, dict[Video, CountingLine]] = defaultdict(dict)
    for video in found.values():
        if row := rows.get(video.pk) or latest.get(view_of(video)):
            groups[view_of(video), row.forward, row.backward][video] = row
    return sorted(map(LinedCamera, groups.values()), key=lambda each: natural_key(each.name))


def lined_camera(video: Video) -> LinedCamera | None:
    return next((each for each in lined_cameras(videos_sharing_line(video)) if video in each.lines), None)


class TrackedWork(NamedTuple):
    """The tracks on one video, which are read only if their paths are not stored."""

    version: str
    looked: Annotation  # its coverage and scope, without tracks
    read: Callable[[], Annotation]


def best_work(versions: Iterable[BestGroundTruth], names: Mapping[int, str]) -> dict[int, TrackedWork]:
    def looked(best: BestGroundTruth) -> Annotation:
        sought = frozenset(names[pk] for pk in best.scope_taxa if pk in names)
        return Annotation((), Coverage.of(best.coverage), Scope(best.scope), sought)

    return {
        best.video_id: TrackedWork(str(best.pk), looked(best), partial(best_store.read_version, best))
        for best in versions
    }


def detector_work(runs: Iterable[GroundTruth]) -> dict[int, TrackedWork]:
    """Of a video's runs, the last is taken."""

    def read(run: GroundTruth) -> Annotation:
        from annotator.core.vision.detection import at_least  # it brings OpenCV

        return at_least(store.read_ground_truth(run))

    return {
        run.video_id: TrackedWork(
            f"{run.pk}.{run.revision}", Annotation((), Coverage.of(run.coverage)), partial(read, run)
        )
        for run in runs
    }


def paths_made_from(video: Video, line: Line, version: str) -> str:
    return f"{version} {video.width}x{video.height}x{video.frame_count} {[float(end) for end in line]}"


def reduce_work(video: Video, line: Line, work: Annotation) -> list[FishPath]:
    if not video.width:
        return []
    return core.reduce_tracks(work.tracks, line.scaled(video.width, video.height), video.clock)


class PassageReader:
    """The crossings of some cameras of a project, in a few queries however many there are."""

    def __init__(self, project: Project, cameras: Sequence[LinedCamera]) -> None:
        self.project, self.cameras, self.names = project, cameras, taxon_names(project.pk)
        self.lines = {video: row for camera in cameras for video, row in camera.lines.items()}
        self.videos = {video.pk: video for video in self.lines}
        self.among = Q(video__deployment__in={video.deployment_id for video in self.lines})

    def current_best(self) -> dict[int, TrackedWork]:
        return best_work(BestGroundTruth.objects.current().filter(self.among), self.names)

    @cached_property
    def runs(self) -> dict[int, TrackedWork]:
        return detector_work(GroundTruth.objects.filter(self.among, kind=GroundTruthKind.DETECTED))

    def detected(self) -> list[Passage]:
        """The detector's own crossings, which nobody's review changes."""
        return [
            self._passage(camera, self._tracked(camera, self.runs, by_machine=True), self.runs, {})
            for camera in self.cameras
        ]

    def checked(self, work: Mapping[int, TrackedWork] | None = None, username: str = "") -> list[Passage]:
        """From `work` or else the best ground truth, with all logs and reviews, or with one person's logs."""
        work = self.current_best() if work is None else work
        theirs = self.among & Q(person__username__iexact=username) if username else self.among
        watched: dict[int, Coverage] = defaultdict(Coverage)
        for video, frames in Watch.objects.filter(theirs).values_list("video", "frames"):
            watched[video] |= Coverage.of(frames)
        logs = defaultdict(list)
        people = User.objects.filter(pk__in=LoggedCrossing.objects.filter(theirs).values("person"))
        labels = {person.pk: person.label for person in people}
        for row in LoggedCrossing.objects.filter(theirs, person__in=labels):
            logs[row.video_id].append(row)
        passages = []
        for camera in self.cameras:
            by_person = defaultdict(list)
            for row in (row for video in camera.lines for row in logs[video.pk]):
                logged = replace(self._seen(row), key=f"log:{row.pk}", logged_by=(labels[row.person_id],))
                by_person[row.person_id].append(logged)
            observers = [by_person[person] for person in sorted(by_person)]
            tracked = self._tracked(camera, work, by_machine=False)
            if username:
                crossings = core.merge_crossings(tracked, observers)
            else:
                merged = core.merge_crossings(self._with_confirmed(camera, tracked), observers)
                crossings, _ = core.apply_verdicts(merged, self._verdicts(camera, by_machine=False))
            passages.append(self._passage(camera, crossings, work, watched))
        return passages

    def to_review(self, camera: LinedCamera, by_machine: bool) -> list[Crossing]:
        """With their verdicts. The detector's are without those that people have a track for."""
        if not by_machine:
            return self.checked()[self.cameras.index(camera)].crossings
        found = self._tracked(camera, self.runs, by_machine=True)
        judged, _ = core.apply_verdicts(found, self._verdicts(camera, by_machine=True))
        known = core.pair_crossings(judged, self._tracked(camera, self.current_best(), by_machine=False))
        return [each for n, each in enumerate(judged) if each.reviewed or n not in known]

    def _with_confirmed(self, camera: LinedCamera, tracked: list[Crossing]) -> list[Crossing]:
        """Add the detector's crossings that an expert has confirmed. They stay if a later run lacks them."""
        if not (verdicts := self._verdicts(camera, by_machine=True)):
            return tracked
        judged, gone = core.apply_verdicts(self._tracked(camera, self.runs, by_machine=True), verdicts)
        # The others are paired too, or a confirmed fish would be taken for the one just ahead of it.
        found = [each for each in (*judged, *gone) if not each.rejected]
        known = core.pair_crossings(found, tracked)
        reviewed = {place: found[n] for n, place in known.items() if found[n].reviewed}
        return [
            replace(each, reviewed=True, taxon=each.taxon or reviewed[n].taxon) if n in reviewed else each
            for n, each in enumerate(tracked)
        ] + [each for n, each in enumerate(found) if each.reviewed and n not in known]

    @cached_property
    def _stored(self) -> dict[tuple[int, bool], StoredPaths]:
        return {(row.video_id, row.by_machine): row for row in StoredPaths.objects.filter(self.among)}

    def stored_paths(self, video: Video, work: TrackedWork, by_machine: bool) -> list[FishPath] | None:
        row = self._stored.get((video.pk, by_machine))
        if not row or row.made_from != paths_made_from(video, self.lines[video].line, work.version):
            return None
        paths = msgspec.json.decode(row.paths, type=list[FishPath])
        return [path._replace(taxon=self.names.get(int(path.taxon or 0))) for path in paths]

    def _tracked(
        self, camera: LinedCamera, work: Mapping[int, TrackedWork], by_machine: bool
    ) -> list[Crossing]:
        chapters = []
        for video, row in camera.lines.items():
            if own := work.get(video.pk):
                if (paths := self.stored_paths(video, own, by_machine)) is None:
                    paths = reduce_work(video, row.line, own.read())
                line = row.line.scaled(video.width, video.height)
                chapters.append(Chapter(video.pk, video.offset, video.clock, line, paths))
        return sorted(core.track_crossings(chapters), key=lambda each: (each.seconds, each.key))

    def _seen(self, row: SeenCrossing) -> Crossing:
        video = self.videos[row.video_id]
        seconds, forward = video.clock.seconds(row.frame), self.lines[video].line.is_forward(row.heading)
        return Crossing(
            row.key, video.pk, row.frame, video.offset + seconds, forward, self.names.get(row.taxon_id or 0)
        )

    @cached_property
    def _latest_verdicts(self) -> dict[tuple[int, bool], dict[str, CrossingVerdict]]:
        found: dict[tuple[int, bool], dict[str, CrossingVerdict]] = defaultdict(dict)
        for row in CrossingVerdict.objects.filter(self.among):
            found[row.video_id, row.by_machine][row.key] = row
        return found

    def _verdicts(self, camera: LinedCamera, by_machine: bool) -> list[Verdict]:
        """A verdict on a track holds for as long as the line runs through the fish as it was judged."""
        verdicts = []
        for video, drawn in camera.lines.items():
            for row in self._latest_verdicts[video.pk, by_machine].values():
                moved = row.box is not None and row.ends != drawn.ends
                if not moved or drawn.line.scaled(video.width, video.height).cuts(row.box):
                    box = row.box and tuple(row.box)
                    said = replace(self._seen(row), box=box, number=row.number, rejected=row.rejected)
                    verdicts.append(Verdict(replace(said, reviewed=True), row.renames, moved))
        return verdicts

    @cached_property
    def _timestamps(self) -> dict[int, float]:
        deployments = {video.deployment for video in self.lines}
        dates = video_dates(deployments.pop() if len(deployments) == 1 else self.project)
        return {
            pk: date.when.timestamp()
            for pk, date in dates.items()
            if date.when and date.has_time and MINYEAR < date.when.year < MAXYEAR
        }

    def _passage(
        self,
        camera: LinedCamera,
        crossings: list[Crossing],
        work: Mapping[int, TrackedWork],
        watched: Mapping[int, Coverage],
    ) -> Passage:
        def footage(video: Video) -> Footage:
            looked = work[video.pk].looked if video.pk in work and video.width else Annotation()
            return Footage(
                *(video.pk, video.name, video.clock, video.offset, self._timestamps.get(video.pk)),
                *(watched.get(video.pk, Coverage()), looked.coverage, looked.scope, looked.scope_taxa),
            )

        first, home = camera.first, camera.first.deployment
        return Passage(
            *(home.name, first.name if home.is_unsorted else first.camera.name),
            *(camera.lines[first].forward, camera.lines[first].backward, home.time_zone),
            footage=list(map(footage, camera.lines)),
            crossings=crossings,
        )
