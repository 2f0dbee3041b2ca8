"""Accuracy, time and memory of consensus, with simulated annotators.

`python -m benchmarks.consensus [accuracy] [ways] [speed] [--train]`
"""

import argparse
import resource
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from annotator.core.annotation import Annotation, Coverage, Scope, Track
from annotator.core.consensus import Opinion, disputes, fuse, rulings
from annotator.core.consensus.still_images import WorkerShape, aggregate_shapes
from annotator.core.demo import ANNOTATOR_PROFILES, Reef, simulate_annotator
from annotator.core.demo.annotators import AnnotatorProfile
from annotator.core.linker import link_by_overlap
from annotator.core.survey.maxn import find_maxn, track_counts
from benchmarks import lifeclef, ways
from tests.box_matches import BoxMatchCounts, count_box_matches

PEOPLE, FISH_IN_VIEW, TRACK_FRAMES = 5, 10, 200
ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
RING = (1 + np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])) / 2


def simulated(frame_count: int, contours: bool) -> list[Opinion]:
    rng = np.random.default_rng(0)
    drawn: list[list[Track]] = [[] for _ in range(PEOPLE)]
    for start in np.repeat(np.arange(0, frame_count, TRACK_FRAMES), FISH_IN_VIEW):
        steps = rng.normal(0, 1.5, 2) + rng.normal(0, 1, (TRACK_FRAMES, 2))
        path = rng.uniform(0, [640, 480]) + np.cumsum(steps, axis=0)
        truth = np.hstack([path, np.tile(rng.uniform([30, 20], [80, 50]), (TRACK_FRAMES, 1))])
        for tracks in drawn:
            boxes = np.abs(truth + rng.normal(0, 2, 4) + rng.normal(0, 2, truth.shape))
            rings = list(boxes[:, None, :2] + RING * boxes[:, None, 2:]) if contours else None
            tracks.append(Track.of(start + np.arange(TRACK_FRAMES), boxes, rings, key=str(len(tracks))))
    whole = Coverage.whole(frame_count)
    return [Opinion(str(i), str(i), Annotation(tuple(tracks), whole)) for i, tracks in enumerate(drawn)]


def seconds(frame_count: int, contours: bool) -> float:
    opinions = simulated(frame_count, contours)
    began = time.process_time()
    fuse(opinions)
    return time.process_time() - began


Scene = tuple[Annotation, tuple[int, int]]  # a truth, and its picture's size

KINDS = {**ANNOTATOR_PROFILES, "sparse": replace(ANNOTATOR_PROFILES["typical"], miss=2 / 3)}
CROWDS = (
    ("careful", "typical", "boxes", "careless", "spammer"),
    ("typical", "typical", "boxes", "careless", "careless"),
    ("careful", "careful", "careless", "careless", "careless", "spammer", "spammer"),
    ("sparse",) * 5,
    ("typical", "sparse", "sparse", "sparse", "sparse"),
    ("typical", "typical"),
)


def per_frame_majority(drawn: Sequence[Annotation]) -> Annotation:
    """Median boxes that half of the people marked, frame by frame, then linked by overlap."""
    answers = []
    for person, each in enumerate(drawn):
        answers += [WorkerShape(str(frame), str(person)) for frame in each.coverage.frames()]
        for track in each.tracks:
            answers += [
                WorkerShape(str(f), str(person), b) for f, b in zip(track.frames, track.boxes, strict=True)
            ]
    found = sorted(aggregate_shapes(answers, "majority"), key=lambda each: int(each.item))
    frames, boxes = np.array([int(each.item) for each in found]), np.array([each.box for each in found])
    return Annotation(
        tuple(Track.of(frames[rows], boxes[rows]) for rows in link_by_overlap(frames, boxes)) if found else ()
    )


def accuracy(label: str, scenes: Sequence[Scene], crowd: Sequence[str]) -> None:
    """Each video is fused alone, with no gold and no history."""
    totals, stated = [BoxMatchCounts()] * (2 + len(crowd)), 0.0
    for seed, (truth, size) in enumerate(scenes):
        drawn = [simulate_annotator(truth, KINDS[kind], 10 * seed + i, size) for i, kind in enumerate(crowd)]
        fused = fuse(Opinion(str(i), str(i), each) for i, each in enumerate(drawn)).annotation
        scores = [count_box_matches(truth, each) for each in (fused, per_frame_majority(drawn), *drawn)]
        totals = [total + score for total, score in zip(totals, scores, strict=True)]
        stated += sum(track.certainty.sum() for track in fused.tracks)
    ours, majority, *people = totals
    figures = (
        f"{name} {getattr(ours, name):.3f} (best person {max(getattr(p, name) for p in people):.3f}, "
        f"majority {getattr(majority, name):.3f})"
        for name in ("f1", "idf1", "mean_iou")
    )
    print(f"{label}, simulated {', '.join(crowd)}:\n ", ", ".join(figures))
    print(f"  mean confidence {stated / ours.given:.3f}, share that are right {ours.precision:.3f}")


def maxns(annotation: Annotation) -> Counter[str | None]:
    return Counter({taxon: peak.maxn for taxon, peak in find_maxn(track_counts(annotation.tracks)).items()})


def way_of_working(
    team: str, scenes: Sequence[Scene], profiles: Sequence[AnnotatorProfile], guessed: bool
) -> str:
    """Nobody states how they worked. `guessed` is work that comes as files which name no frames looked at.

    People beyond the team's three work as its first does. Where nobody tracks, F1 is against the true boxes
    of the species and frames that they chose.
    """
    boxes, errors, doubted, asked = BoxMatchCounts(), [], [], 0
    for seed, (truth, size) in enumerate(scenes):
        opinions, due = [], defaultdict(set)
        team_ways = ways.teams(sorted(maxns(truth), key=str))[team]
        for n, (profile, way) in enumerate(zip(profiles, [*team_ways, team_ways[0]], strict=False)):
            tracks = way(
                simulate_annotator(truth, profile, 10 * seed + n, size), np.random.default_rng([seed, n])
            )
            work = replace(truth, tracks=tuple(tracks), coverage_is_guess=guessed)
            opinions.append(Opinion(str(n), str(n), work))
            for track in tracks if profile != ANNOTATOR_PROFILES["spammer"] else ():
                due[track.taxon].update(track.frames.tolist())
        consensus = fuse(opinions)
        found = disputes.find_disputes(consensus, opinions, rulings.apply_rulings(consensus))
        true, merged = maxns(truth), maxns(consensus.annotation)
        for taxon in true | merged:
            errors.append(abs(merged[taxon] - true[taxon]))
            doubted.append(taxon in found.unsettled)
        asked += len(found.disputes)
        marked = tuple(track.take(np.isin(track.frames, [*due[track.taxon]])) for track in truth.tracks)
        boxes += count_box_matches(
            truth if ways.tracks_everything(team) else replace(truth, tracks=marked), consensus.annotation
        )
    wrong, unsettled = np.array(errors) > 0, np.array(doubted)
    f1 = "-" if "dots" in team else f"{boxes.f1:.3f}"  # a dot has no overlap to score
    return (
        f"F1 {f1}, MaxN right for {(~wrong).sum()} of {len(wrong)}, error {np.mean(errors):.2f}, "
        f"{unsettled.sum()} unsettled, {(wrong & ~unsettled).sum()} wrong and settled, {asked} disputes"
    )


def ways_of_working(split: str) -> None:
    scenes = list(real_tracks(split))
    crowds = {
        "entirely correct": [AnnotatorProfile()] * 3,
        "typical": [ANNOTATOR_PROFILES["typical"]] * 3,
        "careful, and a spammer": [*[ANNOTATOR_PROFILES["careful"]] * 3, ANNOTATOR_PROFILES["spammer"]],
    }
    for label, profiles in crowds.items():
        for guessed in (True, False):
            print(f"Three simulated people, {label}, {'by import' if guessed else 'who watched it all'}:")
            for team in ways.teams([]):
                print(f"  {team}: {way_of_working(team, scenes, profiles, guessed)}")


def real_tracks(split: str) -> Iterator[Scene]:
    for clip in lifeclef.clips(split):
        # These boxes are all the fish there are for a simulated person, named or not.
        tracks = (replace(track, key=str(number)) for number, track in enumerate(clip.truth.tracks))
        yield replace(clip.truth, tracks=tuple(tracks), scope=Scope.ALL), clip.footage.size


def accuracies(split: str) -> None:
    reefs = [Reef(seed, frame_count=300) for seed in range(5)]
    generated = [(reef.truth(), reef.size) for reef in reefs]
    real = list(real_tracks(split))
    for crowd in CROWDS:
        accuracy("LifeCLEF tracks", real, crowd)
    for crowd in CROWDS[:2]:
        accuracy("Generated contours", generated, crowd)


def speed(split: str) -> None:
    for contours in (False, True):
        small, large = seconds(1_000, contours), seconds(10_000, contours)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"5 simulated people x 100,000 {'contours' if contours else 'boxes'}: "
            f"{large:.1f} CPU s (target 60), peak {peak:.0f} MB with the inputs (target 1000), "
            f"{large / small:.1f} times a tenth of the frames (target 12)"
        )


if __name__ == "__main__":
    parts = {"speed": speed, "accuracy": accuracies, "ways": ways_of_working}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--train", action="store_true", help="the clips that settings are chosen on")
    given = parser.parse_args()
    for part in given.parts:
        parts[part]("train" if given.train else "test")
