"""Lays the motion detector's proposals over the ground truth, to see which were fish."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from annotator.core.annotation import Annotation, Scope, Track
from annotator.core.appearance.values import Rows
from annotator.core.coverage import Coverage
from annotator.core.learning.light.looks import Looks, looks_at, proposal_rows
from annotator.core.learning.stretches import stretches
from annotator.core.learning.values import Example
from annotator.core.metrics.boxes import OVER_HALF
from annotator.core.metrics.comparison import Objects, likeness
from annotator.core.progress import Progress, share
from annotator.core.vision.detection import detect

MISPLACED = 0.2  # IoU: a poor box on a marked fish, rather than some other fish


@dataclass
class Lessons:
    """What the light model is fitted to: proposals marked as fish or not, and fish with their taxa."""

    proposals: list[Rows] = field(default_factory=list)
    hits: list[bool] = field(default_factory=list)
    fish: list[Rows] = field(default_factory=list)  # appearances
    taxa: list[str] = field(default_factory=list)

    def add_video(self, example: Example, budget: int, progress: Progress) -> None:
        """Run the motion detector on about `budget` frames of the video, and add what they show."""
        footage, truth = example.footage, example.annotation
        covered = truth.coverage & Coverage.whole(len(footage))
        parts = stretches(covered, budget)
        proposals: list[Track] = []
        for n, part in enumerate(parts):
            step = share(progress, n / len(parts) / 2, (n + 1) / len(parts) / 2)
            proposals += detect(footage, *part, step).annotation.tracks
        studied = covered & Coverage.of(parts)
        named = [track.clip(studied) for track in truth.tracks if track.taxon]
        looks = looks_at(footage, [*proposals, *named], share(progress, 0.5, 1))
        self.add_proposals(proposals, looks[: len(proposals)], truth, footage.size)
        for track, own in zip(named, looks[len(proposals) :], strict=True):
            self.add_fish(own.appearance, str(track.taxon))

    def add_fish(self, appearance: Rows, taxon: str) -> None:
        self.fish.extend(appearance)
        self.taxa += [taxon] * len(appearance)

    def add_proposals(
        self, proposals: Sequence[Track], looks: Sequence[Looks], truth: Annotation, size: tuple[int, int]
    ) -> None:
        """Add each proposal, marked by whether it is on a true fish.

        Proposals on named fish are added as examples of their species too, because the classifier will be
        shown just such boxes.
        """
        marked = Objects.from_annotation(truth, truth.coverage, {})
        on_frame, nothing = marked.by_frame(), np.empty(0, np.int64)
        for track, own in zip(proposals, looks, strict=True):
            rows = proposal_rows(track, own, size)
            for look in np.flatnonzero(truth.coverage.contains(track.frames[own.rows])):
                row = own.rows[look]
                there = on_frame.get(int(track.frames[row]), nothing)
                overlaps = likeness(marked.boxes[there], track.boxes[row, None])[:, 0]
                overlap = overlaps.max(initial=0)
                if truth.scope == Scope.LISTED and overlap < MISPLACED:
                    continue  # it may be a species that nobody was looking for
                self.proposals.append(rows[look])
                self.hits.append(bool(overlap >= OVER_HALF))
                if self.hits[-1] and (taxon := marked.taxa[there[overlaps.argmax()]]):
                    self.add_fish(own.appearance[look, None], taxon)
