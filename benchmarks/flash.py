"""How often simulated players pass Flash the Fish's levels on real clips, and the quality that they get.

python -m benchmarks.flash [train|test]
"""

import sys
from dataclasses import replace

import numpy as np

from annotator.core.annotation import Annotation, Coverage, Ints
from annotator.core.demo.annotators import PLAYER_PROFILES, PlayerProfile, simulate_play
from benchmarks import lifeclef
from games.flash.rules import clips, levels, scoring
from games.flash.rules.clips import ClipReference, ReferenceSource
from games.flash.rules.levels import MIN_FISH_SHARE
from games.flash.rules.scoring import REMEMBERED_CLICKS, ClickOutcome, Shot, classify_shot, find_hit

PROFILES = {
    **PLAYER_PROFILES,
    "slow": replace(PLAYER_PROFILES["sloppy"], pause=0.7),  # about one click a second, as a child might
}
Stretch = tuple[Annotation, Ints, tuple[int, int]]


def stretches(split: str) -> list[Stretch]:
    """The clips that the game would deal, at the 5 frames a second of most of this footage."""
    found = []
    for clip in lifeclef.clips(split):
        for cut in clips.plan_cuts(len(clip.footage), 5, Coverage()):
            reference = ClipReference.from_layers(
                [(ReferenceSource.DRAWN, clip.truth)], cut.frames, clip.footage.size
            )
            if reference.occupied(cut.count).mean() >= MIN_FISH_SHARE:
                found.append((clip.truth, cut.frames, clip.footage.size))
    return found


def play(
    stretch: Stretch, rate: int, profile: PlayerProfile, seed: int, *, half: bool
) -> tuple[int, float, float]:
    """Points, seconds with fish, and the pooled S_GT. With `half`, the reference lacks every other fish."""
    truth, frames, size = stretch
    known = replace(truth, tracks=truth.tracks[::2]) if half else truth
    reference = ClipReference.from_layers([(ReferenceSource.DRAWN, known)], frames, size)
    played = simulate_play(truth, frames, rate, size, profile, seed)
    shots: list[Shot] = []
    score, marks = 0, []
    for position, (x, y) in zip(np.searchsorted(frames, played.frames), played.points / size, strict=True):
        fish, points = find_hit(reference, position, x, y, rate)
        shot = Shot(position / rate, x, y, fish)
        score += points * (classify_shot(shot, shots[-REMEMBERED_CLICKS:]) == ClickOutcome.HIT)
        shots.append(shot)
        marks.append(scoring.PlayerClick(position, x, y))
    measured = scoring.play_quality(reference, marks, rate, all_fish=False)
    return (
        score,
        reference.fish_seconds(rate),
        measured[scoring.QualityMeasure.POOLED] if measured else np.nan,
    )


def main(split: str = "test") -> None:
    found, random = stretches(split), np.random.default_rng(0)
    print(f"lifeclef/{split}: {len(found)} clips. Simulated players; 50 first tries of two clips each.")
    print("Target: fair players pass at least 80% of tries, and those who ignore the fish at most 10%.")
    print(f"{'player':10}{'reference':11}{'level 1':>9}{'level 4':>9}{'level 8':>9}{'quality':>9}")
    for name, profile in PROFILES.items():
        for half in (False, True):
            rates, qualities = [], []
            for level in map(levels.make_level, (1, 4, 8)):
                passed = []
                for _ in range(50):
                    picks = random.choice(len(found), 2, replace=False)
                    seeds = random.integers(2**31, size=2).tolist()
                    plays = [
                        play(found[i], level.rate, profile, s, half=half)
                        for i, s in zip(picks, seeds, strict=True)
                    ]
                    score, seconds, _ = np.sum(plays, axis=0)
                    passed.append(score >= levels.target_score(level.number, seconds))
                    qualities += [each[2] for each in plays if level.number == 1]
                rates.append(f"{np.mean(passed):9.0%}")
            print(f"{name:10}{'half' if half else 'whole':11}{''.join(rates)}{np.nanmean(qualities):9.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
