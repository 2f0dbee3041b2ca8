"""Which frame of one camera was filmed with a frame of the other.

A sync point says that two frames were. It holds for as long as both cameras ran on without a pause, through
any number of files, and where there are several the nearest counts.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple, Self

from annotator.core.clock import FrameClock


class FrameOf(NamedTuple):
    video: int  # its id
    frame: int


class Moment(NamedTuple):
    """A frame of each camera, filmed together."""

    left: FrameOf
    right: FrameOf
    lag: float = 0.0  # the seconds by which the right one began after the left, which is under a frame

    def reversed(self) -> "Moment":
        return Moment(self.right, self.left, -self.lag)


class PairedRun(NamedTuple):
    """The left video's frames [start, stop) go with a right video, whose clock reads `shift` seconds more."""

    start: int
    stop: int
    right_video: int
    shift: float


@dataclass(frozen=True)
class SyncedFile:
    """One video of a camera."""

    id: int
    offset: float  # on the deployment's clock
    clock: FrameClock
    names: Sequence[str] = ()  # of its pictures, if it is stills
    is_timed: bool = True  # stills that do not say when they were taken are not
    recording: int = 0
    is_dated: bool = False  # whether its offset comes from a time, and would so show a pause before it

    def runs_on_from(self, before: "SyncedFile") -> bool:
        gap = self.offset - before.offset - before.clock.duration
        is_known = self.recording == before.recording or (self.is_dated and before.is_dated)
        return is_known and not (self.names or before.names) and abs(gap) < 0.5 / self.clock.usual_rate

    @cached_property
    def numbers(self) -> list[int]:
        """Each picture's number: the last in its name if those all differ, or else its place."""
        found = [re.findall(r"\d{1,18}", PurePosixPath(name).stem) for name in self.names]
        numbers = [int(each[-1]) for each in found if each]
        return numbers if len(set(numbers)) == len(found) else list(range(len(found)))

    @cached_property
    def frames_by_number(self) -> dict[int, int]:
        return {number: frame for frame, number in enumerate(self.numbers)}

    def nearest_frame(self, seconds: float) -> int | None:
        """The frame that began nearest to this time of its own clock, unless it was not filming."""
        frame = self.clock.frame_at(seconds)
        frame += seconds - self.clock.seconds(frame) > self.clock.seconds(frame + 1) - seconds
        is_near = abs(self.clock.seconds(frame) - seconds) <= 0.51 / self.clock.usual_rate
        return frame if 0 <= frame < self.clock.frame_count and is_near else None


def unbroken_stretches(files: Sequence[SyncedFile]) -> list[list[SyncedFile]]:
    """A camera's files in order, in groups that were filmed without a pause."""
    stretches: list[list[SyncedFile]] = []
    for file in sorted(files, key=lambda file: file.offset):
        if stretches and file.runs_on_from(stretches[-1][-1]):
            stretches[-1].append(file)
        else:
            stretches.append([file])
    return stretches


class CameraSync:
    """Two cameras' files, and the moments that are known to be the same in both."""

    def __init__(
        self, left: Sequence[SyncedFile], right: Sequence[SyncedFile], points: Sequence[Moment]
    ) -> None:
        self.left, self.right = left, right
        self._files = {file.id: file for file in (*left, *right)}
        stretches = [*unbroken_stretches(left), *unbroken_stretches(right)]
        self._stretch = {file.id: stretch for stretch in stretches for file in stretch}
        self.points = [
            point for point in points if self._holds(left, point.left) and self._holds(right, point.right)
        ]

    @staticmethod
    def _holds(files: Sequence[SyncedFile], place: FrameOf) -> bool:
        return any(file.id == place.video and place.frame < file.clock.frame_count for file in files)

    def reversed(self) -> Self:
        """The same, with the right camera as the left."""
        return type(self)(self.right, self.left, [point.reversed() for point in self.points])

    def moment(self, video: int, frame: int) -> Moment | None:
        """This frame of the left camera with the right camera's. None if there is none, or no sync."""
        place = FrameOf(video, frame)
        if not self._holds(self.left, place):
            return None
        if not (points := self._points_for(video)):
            return self._by_name(place)
        now = self._time(place)
        points.sort(key=lambda point: abs(self._time(point.left) - now))
        return next(filter(None, (self._follow(point, place) for point in points)), None)

    def is_synced(self, video: int) -> bool:
        """Whether anything ties this left video to the right camera."""
        return bool(self._points_for(video)) or video in self._named_alike

    def _points_for(self, video: int) -> list[Moment]:
        return [point for point in self.points if self._stretch[point.left.video] is self._stretch[video]]

    def runs(self, video: int) -> list[PairedRun]:
        """A left video's paired frames, for a player to follow. It looks once a second, and refines."""
        clock = self._files[video].clock
        stride = 1 if self._files[video].names else max(1, round(clock.usual_rate))
        looked = sorted({*range(0, clock.frame_count, stride), clock.frame_count - 1})
        runs: list[PairedRun] = []
        start, current = 0, self._shift(video, 0)
        for before, frame in pairwise(looked):
            if self._shift(video, frame) == current:
                continue
            for each in range(before + 1, frame + 1):
                if (found := self._shift(video, each)) != current:
                    runs += [PairedRun(start, each, *current)] if current else []
                    start, current = each, found
        return [*runs, PairedRun(start, clock.frame_count, *current)] if current else runs

    def _shift(self, video: int, frame: int) -> tuple[int, float] | None:
        if (moment := self.moment(video, frame)) is None:
            return None
        then = self._files[moment.right.video].clock.seconds(moment.right.frame) - moment.lag
        return moment.right.video, round(then - self._files[video].clock.seconds(frame), 6)

    def moment_at(self, left: int, left_seconds: float, right: int, right_seconds: float) -> Moment | None:
        """The frames nearest to one instant, which is given on each video's own clock."""
        here, there = self._files[left], self._files[right]
        if (frame := here.nearest_frame(left_seconds)) is None:
            return None
        then = right_seconds + here.clock.seconds(frame) - left_seconds
        if (other := there.nearest_frame(then)) is None:
            return None
        return Moment(FrameOf(left, frame), FrameOf(right, other), there.clock.seconds(other) - then)

    def _time(self, place: FrameOf) -> float:
        file = self._files[place.video]
        return file.offset + file.clock.seconds(place.frame)

    def _follow(self, point: Moment, place: FrameOf) -> Moment | None:
        left, right = self._files[place.video], self._files[point.right.video]
        if left.names and right.names and not (left.is_timed and right.is_timed):
            ahead = right.numbers[point.right.frame] - left.numbers[point.left.frame]
            frame = right.frames_by_number.get(left.numbers[place.frame] + ahead)
            return None if frame is None else Moment(place, FrameOf(right.id, frame))
        then = self._time(point.right) - point.lag + self._time(place) - self._time(point.left)
        for file in self._stretch[right.id]:
            if (frame := file.nearest_frame(then - file.offset)) is not None:
                partner = FrameOf(file.id, frame)
                return Moment(place, partner, round(self._time(partner) - then, 9))
        return None

    def _by_name(self, place: FrameOf) -> Moment | None:
        """Stills that were saved as pairs need no sync point: most of their numbers are the same."""
        left, right = self._files[place.video], self._named_alike.get(place.video)
        frame = right and right.frames_by_number.get(left.numbers[place.frame])
        return Moment(place, FrameOf(right.id, frame)) if right and isinstance(frame, int) else None

    @cached_property
    def _named_alike(self) -> dict[int, SyncedFile]:
        lefts, rights = (
            sorted((file for file in files if file.names), key=lambda file: (file.offset, file.id))
            for files in (self.left, self.right)
        )
        if len(lefts) != len(rights):
            return {}
        return {left.id: right for left, right in zip(lefts, rights, strict=True) if _are_pairs(left, right)}


def _are_pairs(left: SyncedFile, right: SyncedFile) -> bool:
    """Two cameras' own counters overlap by chance, so those must agree in full."""
    if left.numbers == right.numbers:
        return True
    shared = len(set(left.numbers) & set(right.numbers))
    is_numbered = left.numbers != list(range(len(left.names)))
    return is_numbered and left.numbers[0] == right.numbers[0] and 2 * shared > len(left.numbers)
