"""How often guided MaxN finds each species' true MaxN in the real LifeCLEF clips, by the frames counted.

A scripted person counts each frame that they are offered, as the clip's annotators did, and sees no other.
The clips are counted one after another in a project that starts with no named fish.

    python -m benchmarks.guided [--split train] [--model FILE] [--keep FOLDER]
"""

import argparse
import pickle
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from annotator.core import appearance, learning
from annotator.core.annotation import Annotation, Coverage
from annotator.core.appearance.descriptors import DESCRIPTOR_WIDTH, FeatureRows
from annotator.core.appearance.naming import Namer, choose_examples, embed_tracks
from annotator.core.same_fish import BoxesByFrame
from annotator.core.survey.frame_choice import (
    Dot,
    FrameGuide,
    ProposedBoxes,
    highest_counts,
    with_detectors_name,
)
from annotator.core.survey.guided import LEAST_RANDOM_FRAMES, MissRate, draw_random_frame
from annotator.core.vision import detection
from benchmarks.lifeclef import clips

FRAMES_COUNTED = (3, 4, 5, 8, 10)
USUAL_FRAMES = 5
FRAME_RATE = 25  # as the clips' headers say


@dataclass
class Sample:
    name: str
    length: int
    truth: Annotation
    proposals: Annotation
    features: FeatureRows  # a row for each proposal

    def __post_init__(self) -> None:
        self.boxes = ProposedBoxes.from_tracks(self.proposals.tracks)
        self._true_boxes = BoxesByFrame(self.truth.tracks)
        self.maxn = highest_counts(map(self.count, range(self.length)))

    def count(self, frame: int) -> list[Dot[str]]:
        """The person's answer: a dot in the middle of each fish."""
        return [
            Dot([x + w / 2, y + h / 2, 0, 0], (self.truth.tracks[track].taxon or "").lower())
            for (x, y, w, h), track in zip(*self._true_boxes.on_frame(frame), strict=True)
        ]

    def exact(self, frames: Sequence[int]) -> list[bool]:
        found = highest_counts(map(self.count, frames))
        return [found[name] == maxn for name, maxn in self.maxn.items()]

    def proposed_in_full(self) -> list[bool]:
        """For each MaxN, whether on some frame the detector has a proposal on every one of its fish."""
        matches = (self.boxes.match(frame, self.count(frame)).values() for frame in range(self.length))
        found = highest_counts([dot for dot in dots if dot] for dots in matches)
        return [found[name] == maxn for name, maxn in self.maxn.items()]


@dataclass
class Project:
    """The proposals that have been given a name, each as its features, its name and its clip's number."""

    named: list[tuple[FeatureRows, str, int]] = field(default_factory=list)
    clips: int = 0

    def guide(self, sample: Sample, counted: dict[int, list[Dot[str]]]) -> FrameGuide[str]:
        named = self.named + self._named_in(sample, counted)
        features, names, videos = ([each[column] for each in named] for column in range(3))
        rows = choose_examples(np.unique(names, return_inverse=True)[1], np.array(videos, int))
        namer = Namer(np.array(features)[rows], [names[row] for row in rows], np.array(videos)[rows])
        suggestions = namer.suggest(sample.features, np.full(len(sample.features), self.clips))
        own = ((track.taxon or "").lower() or None for track in sample.proposals.tracks)
        return FrameGuide(sample.boxes, list(map(with_detectors_name, suggestions, own)), counted)

    def _named_in(
        self, sample: Sample, counted: dict[int, list[Dot[str]]]
    ) -> list[tuple[FeatureRows, str, int]]:
        named = sample.boxes.names_given(counted)
        return [(sample.features[track], name, self.clips) for track, name in named.items()]

    def count(self, sample: Sample, most: int) -> list[int]:
        """The frames offered, in order. Later clips learn only from the first USUAL_FRAMES of them."""
        counted: dict[int, list[Dot[str]]] = {}
        while (
            len(counted) < most and (frame := self.guide(sample, counted).next_frame(FRAME_RATE)) is not None
        ):
            counted[frame] = sample.count(frame)
        self.named += self._named_in(sample, dict(list(counted.items())[:USUAL_FRAMES]))
        self.clips += 1
        return list(counted)


def evenly_spaced(sample: Sample, frames: int) -> list[int]:
    return [int((n + 0.5) * sample.length / frames) for n in range(frames)]


def greedy(sample: Sample, frames: int) -> list[int]:
    """Each time, the frame with the most certainty in tracks that have not been shown."""
    waiting, chosen = list(sample.proposals.tracks), []
    for _ in range(frames):
        worth = np.zeros(sample.length)
        for track in waiting:
            worth[track.frames] += track.certainty
        worth[chosen] = -1
        chosen.append(int(worth.argmax()))
        waiting = [track for track in waiting if chosen[-1] not in track.frames]
    return chosen


def miss_rate(samples: Sequence[Sample], chosen: dict[str, list[int]]) -> tuple[MissRate, float]:
    """What Survey would say from the random frames, and the true share of such frames."""
    drawn, shares = [], []
    for sample in samples:
        frames = chosen[sample.name][:USUAL_FRAMES]
        found, left = (
            highest_counts(map(sample.count, frames)),
            Coverage.whole(sample.length) - Coverage.of_frames(frames),
        )
        is_higher = {
            frame: bool(highest_counts([sample.count(frame)]) - found) for frame in left.frames().tolist()
        }
        shares.append(np.mean(list(is_higher.values())))
        for draw in range(LEAST_RANDOM_FRAMES):
            frame = draw_random_frame(left, f"{sample.name} {draw}")
            drawn.append(is_higher[frame])
            left -= Coverage.of_frames([frame])
    return MissRate(sum(drawn), len(drawn)), float(np.mean(shares))


def report(title: str, samples: Sequence[Sample]) -> None:
    def row(name: str, choose: Callable[[Sample, int], Sequence[int]]) -> None:
        shares = (
            np.mean([hit for each in samples for hit in each.exact(choose(each, n))]) for n in FRAMES_COUNTED
        )
        print(f"| {name} | {' | '.join(f'{share:.0%}' for share in shares)} |")

    project, began = Project(), time.process_time()
    chosen = {each.name: project.count(each, max(FRAMES_COUNTED)) for each in samples}
    seconds = (time.process_time() - began) / sum(map(len, chosen.values()))
    print(f"\n{title}: {sum(len(each.maxn) for each in samples)} MaxN values in {len(samples)} clips")
    print(f"| MaxN exact, by frames counted | {' | '.join(map(str, FRAMES_COUNTED))} |")
    row("Evenly spaced", evenly_spaced)
    row("Greedy", greedy)
    row("Guided", lambda sample, frames: chosen[sample.name][:frames])
    short = Counter(
        min(maxn - found, 2)
        if (found := highest_counts(map(each.count, chosen[each.name][:USUAL_FRAMES]))[name])
        else -1
        for each in samples
        for name, maxn in each.maxn.items()
    )
    print(
        f"With {USUAL_FRAMES}: {short[0]} exact, {short[1]} short by 1, {short[2]} lower, {short[-1]} unseen"
    )
    within_reach = np.mean([hit for each in samples for hit in each.proposed_in_full()])
    print(f"The detector proposes every fish of {within_reach:.0%} of the peaks, at any certainty")
    reported, true = miss_rate(samples, chosen)
    print(f"A higher count on {reported}. Over all frames it is {true:.1%}")
    print(f"Choosing a frame took {1000 * seconds:.0f} ms of processor time")


def load_samples(split: str, model: Path | None, keep: Path | None) -> Iterator[Sample]:
    detect = learning.load(model).detect if model else detection.detect
    embedder = appearance.embedder(appearance.DEFAULT_MODEL)
    for clip in clips(split):
        kept = keep and keep / (model.stem if model else "motion") / f"{clip.name}.pickle"
        if kept and kept.exists():
            proposals, features = pickle.loads(kept.read_bytes())
        else:
            proposals = detect(clip.footage).annotation
            features = embed_tracks(clip.footage, proposals.tracks, embedder)
        if kept and not kept.exists():
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(pickle.dumps((proposals, features)))
        yield Sample(clip.name, len(clip.footage), clip.truth, proposals, features)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["train", "test"], default="test")
    parser.add_argument("--model", type=Path, help="a trained model, in place of the motion detector")
    parser.add_argument(
        "--keep", type=Path, help="a folder that keeps detections and features for the next run"
    )
    parser.add_argument("--classical", action="store_true", help="suggest names as without the ai extra")
    asked = parser.parse_args()
    samples = list(load_samples(asked.split, asked.model, asked.keep))
    for sample in samples if asked.classical else ():
        sample.features = sample.features[:, :DESCRIPTOR_WIDTH]
    report("Trained model" if asked.model else "Motion detector", samples)


if __name__ == "__main__":
    main()
