"""What it costs a scripted annotator to bring every true box to an IoU of 0.5, and leave no other box.

One action is one box drawn or corrected, one proposed track accepted or rejected, or one track cut off
at either end. The key that starts a propagation is counted apart. Looking and stepping are free.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from annotator.core import learning
from annotator.core.annotation import Annotation, Floats, Track
from annotator.core.geometry.boxes import iou
from annotator.core.vision.detection import DEFAULT_CERTAINTY, at_least, detect
from annotator.core.vision.propagation import MarkedFish, Propagator
from benchmarks.lifeclef import Clip, clips

TARGET, TRAINED_TARGET = 70, 50  # actions per 1,000 boxes
FITS = 0.5
WORTH_ACCEPTING = 0.5  # the share of a true track that a proposal must fit
SAME_FISH, COVERED = 0.3, 2 / 3  # an IoU and a share of frames, as in frontend/src/model/proposals.ts
STRICT = 0.85  # the certainty filter that cost least on training clips
FAR = 10**9  # frames: to the end of any video
ACTIONS = ("drawn", "corrected", "accepted", "rejected", "ended")

Costs = Counter[str]
Proposer = Callable[[Clip], Annotation]


def appearances(truth: Annotation) -> list[Track]:
    """The true tracks cut at their gaps, since a fish must be ended and drawn again at each."""
    return [
        track.take(rows)
        for track in truth.tracks
        for rows in np.split(np.arange(len(track)), np.flatnonzero(np.diff(track.frames) > 1) + 1)
    ]


def by_interpolation(clip: Clip) -> Costs:
    """Each keyframe goes as far on as keeps every frame before it fitting. The last ends the track free."""
    costs = Costs()
    for track in appearances(clip.truth):
        row = 0
        costs["drawn"] += 1
        while row < len(track) - 1:
            end = row + 1
            while end + 1 < len(track) and _is_straight(track.boxes[row : end + 2]):
                end += 1
            row = end
            costs["drawn"] += 1
    return costs


def _is_straight(boxes: Floats) -> bool:
    return bool((iou(np.linspace(boxes[0], boxes[-1], len(boxes)), boxes) >= FITS).all())


class Editing:
    """One fish in the editor, worked on until it matches its true track."""

    def __init__(self, true: Track, propagator: Propagator, costs: Costs) -> None:
        self._true = dict(zip(true.frames.tolist(), true.boxes, strict=True))
        self._first, self._last = min(self._true), max(self._true)
        self._propagator, self._costs = propagator, costs
        self._boxes: dict[int, Floats] = {}
        self._keyframes: set[int] = set()

    def draw(self) -> None:
        self._mark(self._first, "drawn")
        self._extend(self._first, 1)
        self._finish()

    def accept(self, proposal: Track) -> None:
        self._costs["accepted"] += 1
        self._boxes = dict(zip(proposal.frames.tolist(), proposal.boxes, strict=True))
        for frame, direction in ((min(self._boxes), -1), (max(self._boxes), 1)):
            self._extend(frame, direction)
        self._finish()

    def _finish(self) -> None:
        while wrong := [frame for frame in self._true if not self._fits(frame)]:
            self._correct(wrong[0])
        self._costs["ended"] += (min(self._boxes) < self._first) + (max(self._boxes) > self._last)

    def _correct(self, frame: int) -> None:
        self._mark(frame, "corrected" if frame in self._boxes else "drawn")
        earlier = max((each for each in self._keyframes if each < frame), default=None)
        later = min((each for each in self._keyframes if each > frame), default=None)
        for other in (earlier, later):
            if other is not None:
                steps = self._propagator.refit(self._sighting(other), self._sighting(frame))
                self._boxes |= {step.frame: step.box for step in steps}
        if later is None:  # as in the editor, this moves the machine's later boxes and adds none
            steps = self._propagator.follow(self._sighting(frame), min(max(self._boxes), self._last))
            self._boxes |= {step.frame: step.box for step in steps}
            self._extend(max(self._boxes), 1)

    def _extend(self, frame: int, direction: int) -> None:
        if frame in self._true and frame + direction in self._true and self._fits(frame):
            self._costs["propagate keys"] += 1
            self._follow(frame, direction)

    def _follow(self, frame: int, direction: int) -> None:
        """The first box beyond the true track stays, so cutting it off is paid for."""
        for step in self._propagator.follow(self._sighting(frame), frame + direction * FAR):
            self._boxes[step.frame] = step.box
            if step.frame not in self._true:
                break

    def _mark(self, frame: int, action: str) -> None:
        self._costs[action] += 1
        self._boxes[frame] = self._true[frame]
        self._keyframes.add(frame)

    def _sighting(self, frame: int) -> MarkedFish:
        return MarkedFish(frame, self._boxes[frame])

    def _fits(self, frame: int) -> bool:
        return frame in self._boxes and bool(iou(self._boxes[frame], self._true[frame]) >= FITS)


def by_propagation(clip: Clip, proposals: Sequence[Track] = ()) -> Costs:
    """Each fish is accepted from a proposal or drawn, and the proposals still offered are rejected."""
    costs, propagator, waiting = Costs(), Propagator(clip.footage), list(proposals)
    for true in sorted(appearances(clip.truth), key=len, reverse=True):
        shares = [_share_fitted(true, proposal) for proposal in waiting]
        editing = Editing(true, propagator, costs)
        if max(shares, default=0) >= WORTH_ACCEPTING:
            editing.accept(waiting.pop(int(np.argmax(shares))))
        else:
            editing.draw()
    costs["rejected"] += sum(not _is_covered(proposal, clip.truth) for proposal in waiting)
    return costs


def _is_covered(proposal: Track, done: Annotation) -> bool:
    """The editor stops offering a proposal that lies on fish which are already marked."""
    covered = np.zeros(len(proposal), bool)
    for track in done.tracks:
        _, rows, theirs = np.intersect1d(track.frames, proposal.frames, return_indices=True)
        covered[theirs] |= iou(track.boxes[rows], proposal.boxes[theirs]) >= SAME_FISH
    return bool(covered.mean() >= COVERED)


def _share_fitted(true: Track, proposal: Track) -> float:
    _, rows, theirs = np.intersect1d(true.frames, proposal.frames, return_indices=True)
    return np.count_nonzero(iou(true.boxes[rows], proposal.boxes[theirs]) >= FITS) / len(true)


def with_proposals(propose: Proposer) -> Callable[[Clip], Costs]:
    """The strategy for any detector. `propose` gives the tracks left by the editor's certainty filter."""
    return lambda clip: by_propagation(clip, propose(clip).tracks)


def report(name: str, strategy: Callable[[Clip], Costs], chosen: Iterable[Clip], target: int) -> None:
    costs, boxes = Costs(), 0
    for clip in chosen:
        costs += strategy(clip)
        boxes += clip.truth.object_count
    parts = ", ".join(f"{each} {1000 * costs[each] / boxes:.1f}" for each in (*ACTIONS, "propagate keys"))
    total = 1000 * sum(costs[each] for each in ACTIONS) / boxes
    but_ends = total - 1000 * costs["ended"] / boxes
    print(f"{name}: {total:.1f} per 1,000 boxes (target {target}), {but_ends:.1f} without ends. {parts}")


def report_proposals(
    found: Mapping[str, Annotation], certainties: Iterable[float], chosen: Sequence[Clip], target: int
) -> None:
    for certainty in certainties:
        shown = {name: at_least(each, certainty) for name, each in found.items()}
        report(f"Proposals from {certainty}", with_proposals(partial(_proposed, shown)), chosen, target)


def _proposed(by_name: dict[str, Annotation], clip: Clip) -> Annotation:
    return by_name[clip.name]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["train", "test"], default="test")
    parser.add_argument("--certainty", type=float, nargs="+", default=[DEFAULT_CERTAINTY, STRICT])
    parser.add_argument("--model", type=Path, help="propose with this trained model")
    arguments = parser.parse_args()
    chosen = list(clips(arguments.split))
    if arguments.model:
        propose, target = learning.load(arguments.model).detect, TRAINED_TARGET
    else:
        propose, target = detect, TARGET
        report("Interpolation", by_interpolation, chosen, target)
        report("Propagation", by_propagation, chosen, target)
    found = {clip.name: propose(clip.footage).annotation for clip in chosen}
    report_proposals(found, arguments.certainty, chosen, target)


if __name__ == "__main__":
    main()
