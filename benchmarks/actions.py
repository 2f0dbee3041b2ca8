"""The clicks and keys that a scripted person needs for each 1,000 true boxes, to reach an F1 with species.

    python -m benchmarks.actions [--model FILE] [--split train] [--classical] [--keep FOLDER]

They work in the gallery, from a project that has a species list and no named fish. Pages are dealt by the
server's functions. The baseline is interpolation, with ideal keyframes and the cheapest tracks first.
"""

import argparse
import hashlib
import shelve
from collections.abc import Iterator, MutableMapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from annotator.core import appearance, gallery, learning
from annotator.core.annotation import Annotation, Coverage, Floats, Origin, Track
from annotator.core.appearance.descriptors import FeatureRows
from annotator.core.appearance.naming import Namer, embed_tracks
from annotator.core.geometry.boxes import iou
from annotator.core.metrics.scores import Pair, score
from annotator.core.species_names import SpeciesMatcher
from annotator.core.vision.detection import detect
from annotator.core.vision.propagation import Propagator
from annotator.gallery.own_fish import OwnFish
from benchmarks.gallery_user import Effort, ScriptedPerson, Tile
from benchmarks.lifeclef import Clip, clips

TARGETS = {0.8: "20 with a trained model, 27 without", 0.9: "40"}
PATIENCE = {0.8: 4, 0.9: 3}  # chosen on the training clips
POOR_PAGE = 5  # boxes gained for each action, under which the person turns to the missed fish
DRAWN_AT_A_TIME = 12  # fish boxed before the person goes back to the tiles to confirm them

Kept = MutableMapping[str, Any]


def actions_by_interpolation(truths: Sequence[Annotation], f1: float) -> int:
    """A keyframe is one action, and so is a track's name. Stepping and ending a track are free."""
    tracks = [track for truth in truths for track in truth.tracks]
    costs = np.array([1 + sum(map(_keyframes, _appearances(track))) for track in tracks])
    lengths = np.array([len(track) for track in tracks])
    order = np.argsort(costs / lengths, kind="stable")
    found = lengths[order].cumsum()
    return int(costs[order].cumsum()[np.argmax(2 * found / (found + lengths.sum()) >= f1)])


def _appearances(track: Track) -> list[Floats]:
    return np.split(track.boxes, np.flatnonzero(np.diff(track.frames) > 1) + 1)


def _keyframes(boxes: Floats) -> int:
    """Each keyframe goes as far on as leaves every box before it fitting."""
    count, row = 1, 0
    while row < len(boxes) - 1:
        end = row + 1
        while end + 1 < len(boxes) and _is_straight(boxes[row : end + 2]):
            end += 1
        count, row = count + 1, end
    return count


def _is_straight(boxes: Floats) -> bool:
    return bool((iou(np.linspace(boxes[0], boxes[-1], len(boxes)), boxes) >= 0.5).all())


@dataclass
class VideoWork:
    """What the server stores about one video."""

    clip: Clip
    number: int
    proposals: Sequence[Track]
    unsearched: Coverage
    confirmed: OwnFish = field(default_factory=OwnFish)


class Describer:
    """Gives tracks the features by which they are named, each only once."""

    def __init__(self, embedder: appearance.Embedder, kept: Kept) -> None:
        self._embedder, self._kept = embedder, kept

    def describe(self, tracks: Sequence[tuple[VideoWork, Track]]) -> FeatureRows:
        keys = [f"{self._embedder.name} {work.clip.name} {t.shape_digest.hex()}" for work, t in tracks]
        for work in {work.number: work for work, _ in tracks}.values():
            new = {k: t for k, (w, t) in zip(keys, tracks, strict=True) if w is work and k not in self._kept}
            rows = embed_tracks(work.clip.footage, list(new.values()), self._embedder) if new else []
            self._kept.update(zip(new, rows, strict=True))
        return np.array([self._kept[key] for key in keys])


class GalleryProject:
    """The gallery's two screens without Django, and one person's work on them."""

    def __init__(
        self,
        chosen: Sequence[Clip],
        found: Sequence[Annotation],
        describer: Describer,
        person: ScriptedPerson,
    ) -> None:
        self._describer, self._person = describer, person
        self._videos = {
            clip.name: VideoWork(clip, number, proposed.tracks, Coverage.whole(len(clip.footage)))
            for number, (clip, proposed) in enumerate(zip(chosen, found, strict=True))
        }
        self._waiting = sorted(
            ((work, track) for work in self._videos.values() for track in work.proposals),
            key=lambda each: gallery.track_worth(len(each[1]), each[1].certainty.mean()),
        )
        self.drawn: list[tuple[VideoWork, Track]] = []
        self._next_page: list[tuple[VideoWork, Track]] = []
        self._named: list[tuple[FeatureRows, str, int]] = []

    def f1(self) -> float:
        pairs = (
            Pair(name, work.clip.truth, Annotation(tuple(work.confirmed.tracks)))
            for name, work in self._videos.items()
        )
        return score(pairs).with_species.f1

    @property
    def has_tiles(self) -> bool:
        return bool(self._waiting or self.drawn or self._next_page)

    @property
    def has_stretches(self) -> bool:
        return any(work.unsearched for work in self._videos.values())

    def confirm_page(self) -> float:
        """Has one page of tiles answered, and returns the boxes that the person reckons to have gained."""
        if not (dealt := self._next_page or self._deal_tiles()):
            return 0
        self._next_page = self._deal_tiles()  # the screen fetches it ahead, and names its tiles later
        features = self._describer.describe(dealt)
        rows, species, videos = zip(*self._named, strict=True) if self._named else ((), (), ())
        names = Namer(np.array(rows), species, videos).suggest(features, [work.number for work, _ in dealt])
        said = [gallery.suggest_for_tile(t, each, t.taxon) for (_, t), each in zip(dealt, names, strict=True)]
        order = [(place, group.is_fish) for group in gallery.arrange_page(said) for place in group.tiles]
        tiles = [
            Tile(dealt[n][0].clip.name, dealt[n][1], is_fish, said[n].species, said[n].guesses)
            for n, is_fish in order
        ]
        verdicts = self._person.answer_page(tiles)
        for (place, _), verdict in zip(order, verdicts, strict=True):
            work, track = dealt[place]
            if verdict.species:
                kept = gallery.keep_parts(track, verdict.parts) if verdict.parts else track
                if len(kept := work.confirmed.unmarked_part(kept)[0]):
                    work.confirmed.add(replace(kept, taxon=verdict.species), [])
                    self._named.append((features[place], verdict.species, work.number))
        return sum(verdict.gain for verdict in verdicts)

    def _deal_tiles(self) -> list[tuple[VideoWork, Track]]:
        size = gallery.page_size(len(self._named))
        dealt, self.drawn = self.drawn[:size], self.drawn[size:]
        while self._waiting and len(dealt) < size:
            work, track = self._waiting.pop()
            if not work.confirmed.has(track):
                dealt.append((work, work.confirmed.unmarked_part(track)[0]))
        return dealt

    def search_page(self) -> None:
        """Has one page of stretches searched for missed fish."""
        for work, track in reversed(self._next_page):
            (self.drawn if Origin.DRAWN in track.origins else self._waiting).append((work, track))
        self._next_page = []
        ranked = [
            (work, stretch)
            for work in self._videos.values()
            for stretch in gallery.find_stretches(
                self._boxed(work), work.proposals, work.unsearched, work.clip.footage.size
            )
        ]
        page = sorted(ranked, key=lambda each: -each[1].worth)[: gallery.PAGE_STRETCHES]
        self._person.look_at_stretches([stretch for _, stretch in page])
        for work, stretch in page:
            work.unsearched -= Coverage.span(stretch.start, stretch.stop)
            boxed, propagator = self._boxed(work), Propagator(work.clip.footage)
            for frame, box in self._person.box_missed_fish(work.clip.name, stretch, boxed):
                boxed.append(gallery.follow_drawn_fish(propagator, frame, box, boxed))
                self.drawn.append((work, boxed[-1]))
        self._person.press("confirm")  # with Shift, since they leave brief fish unboxed

    def _boxed(self, work: VideoWork) -> list[Track]:
        return work.confirmed.tracks + [track for each, track in self.drawn if each is work]


def work_through(project: GalleryProject, person: ScriptedPerson) -> Iterator[None]:
    """Tiles while they repay the work, then missed fish in batches. It yields after each page of tiles."""
    person.press("change screen")
    while project.has_tiles:
        before = person.effort.actions.total()
        gain = project.confirm_page()
        yield
        if gain < POOR_PAGE * (person.effort.actions.total() - before):
            break
    while project.has_stretches or project.has_tiles:
        if project.has_stretches:
            person.press("change screen")
            while project.has_stretches and len(project.drawn) < DRAWN_AT_A_TIME:
                project.search_page()
            person.press("change screen")
        project.confirm_page()
        yield


def report(f1: float, reached: float, effort: Effort, truths: Sequence[Annotation]) -> None:
    thousands = sum(truth.object_count for truth in truths) / 1000
    ours, baseline = effort.actions.total() / thousands, actions_by_interpolation(truths, f1) / thousands
    outcome = f"reached {reached:.3f}" if reached >= f1 else f"NOT REACHED: the work ran out at {reached:.3f}"
    print(f"F1 {f1:.2f} with species ({outcome}), per 1,000 boxes:")
    print(f"  {ours:.1f} actions (target {TARGETS[f1]})")
    print(f"  {baseline:.1f} by interpolation, a ratio of {ours / baseline:.2f}")
    print("  " + ", ".join(f"{name} {count / thousands:.1f}" for name, count in effort.actions.most_common()))
    print(
        f"  looked at {effort.screens / thousands:.1f} screens, {effort.close_ups / thousands:.0f} close-ups "
        f"and {effort.whole_frames / thousands:.0f} whole frames",
        flush=True,
    )


def measure(chosen: Sequence[Clip], found: Sequence[Annotation], describer: Describer) -> None:
    chosen, found, species = _with_listed_names(chosen, found)
    truths = {clip.name: clip.truth for clip in chosen}
    for f1, patience in PATIENCE.items():
        # One more box raises F1 if its chance of being right is over half of that F1.
        person = ScriptedPerson(truths, species, patience, break_even=f1 / 2)
        project = GalleryProject(chosen, found, describer, person)
        any(project.f1() >= f1 for _ in work_through(project, person))
        report(f1, project.f1(), person.effort, list(truths.values()))


def _with_listed_names(
    chosen: Sequence[Clip], found: Sequence[Annotation]
) -> tuple[list[Clip], list[Annotation], list[str]]:
    """The files and the model spell a species in several ways. The list has one, and is alphabetical.

    It has all 15 species, as a new project's starter list does, whichever of them these clips show.
    """
    matcher, spelling = SpeciesMatcher({}), {}
    everything = [*(clip.truth for clip in (*chosen, *clips("train"))), *found]
    for label in sorted({track.taxon for each in everything for track in each.tracks if track.taxon}):
        spelling[label] = name = matcher.resolve(label).name or label
        matcher.add(name)

    def renamed(work: Annotation) -> Annotation:
        return replace(work, tracks=tuple(replace(t, taxon=spelling.get(t.taxon)) for t in work.tracks))

    listed = [replace(clip, truth=renamed(clip.truth)) for clip in chosen]
    return listed, list(map(renamed, found)), sorted(set(spelling.values()))


def propose(chosen: Sequence[Clip], model: Path | None, kept: Kept) -> list[Annotation]:
    find = learning.load(model).detect if model else detect
    detector = hashlib.sha256(model.read_bytes()).hexdigest() if model else "motion"
    for clip in chosen:
        if f"{detector} {clip.name}" not in kept:
            kept[f"{detector} {clip.name}"] = find(clip.footage).annotation
    return [kept[f"{detector} {clip.name}"] for clip in chosen]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["train", "test"], default="test")
    parser.add_argument("--model", type=Path, help="propose with this trained model")
    parser.add_argument("--classical", action="store_true", help="name fish as without the `ai` extra")
    parser.add_argument("--keep", type=Path, help="a folder that keeps detections and features between runs")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    chosen = list(clips(arguments.split))
    embedder = appearance.embedder(None if arguments.classical else appearance.DEFAULT_MODEL)
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)
    with shelve.open(str(arguments.keep / "actions")) if arguments.keep else nullcontext({}) as kept:
        measure(chosen, propose(chosen, arguments.model, kept), Describer(embedder, kept))


if __name__ == "__main__":
    main()
