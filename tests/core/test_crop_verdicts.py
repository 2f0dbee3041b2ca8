import numpy as np
import pytest

from annotator.core.crops.verdicts import Authority, CropBallot, decide_verdicts

A, B, C, GENUS = 1, 2, 3, 9
ABOVE = {A: {GENUS}, B: {GENUS}}
HINT, SEEN, TRUSTED, EXPERT = Authority


def says(person, *labels, by=SEEN, **more):
    return CropBallot(person, by, 0.5 if by == HINT else 1.0, labels, **more)


@pytest.mark.parametrize(
    ("ballots", "label", "alternative", "flags"),
    [
        ([says(1, A)], A, None, ""),
        ([says(1, A), says(2, B)], A, None, "doubtful"),
        ([says(1, A), says(1, B)], B, None, ""),  # a change of mind
        ([says(1, A), says(2, A), says(3, B, by=EXPERT)], B, None, "gold"),
        ([says(1, A, by=EXPERT), says(2, B, by=EXPERT)], A, B, "gold doubtful"),
        ([says(1, A, B, by=EXPERT)], A, B, "gold doubtful"),
        ([says(1, A, B, by=EXPERT), says(2, B, by=EXPERT)], B, None, "gold"),
        ([says(1, GENUS, by=EXPERT), says(2, B, by=EXPERT)], B, None, "gold"),
        ([says(1, GENUS), says(2, GENUS), says(3, A)], A, None, ""),
        ([says(1, A, B), says(2, B)], B, None, ""),
        ([says(1, A, C)], A, C, "doubtful"),
        ([says(1, A, by=HINT), says(2, B)], B, None, ""),
        ([says(1, A, by=HINT), says(2, A, against=True)], None, None, "doubtful"),
        ([says(1, A), says(2, A), says(3, GENUS, by=EXPERT, against=True)], None, None, "doubtful"),
        ([says(1, A, against=True)], None, None, ""),
        ([says(1, A, against=True), says(1, A)], A, None, ""),
        ([says(1, A, by=TRUSTED), says(2, B, by=HINT)], A, None, "gold"),
        ([says(1, A, by=TRUSTED), says(2, B), says(3, B)], A, None, "gold doubtful"),
        ([says(1, A, by=TRUSTED), says(2, B, by=EXPERT)], B, None, "gold"),
        ([says(1, A, by=HINT), says(2, bad=True)], None, None, "bad"),
        ([says(1, A), says(2, A), says(3, bad=True)], A, None, ""),
        ([says(1, bad=True), says(2, A, by=EXPERT)], A, None, "gold"),
        ([says(1)], None, None, "doubtful"),  # none of these
    ],
)
def test_verdict(ballots, label, alternative, flags):
    verdict = decide_verdicts({7: ballots}, ABOVE)[7]
    assert (verdict.label, verdict.alternative) == (label, alternative)
    assert {flag for flag in ("gold", "bad", "doubtful") if getattr(verdict, flag)} == set(flags.split())


def test_someone_whose_answers_meet_nobody_elses_is_just_counted():
    def distrustful(crop, person, label, weight, known):
        return label[np.unique(crop, return_index=True)[1]], np.full(crop.max() + 1, 0.3)

    ballots = {1: [says(1, A)], 2: [says(2, A)], 3: [says(2, B), says(3, B)]}
    verdicts = decide_verdicts(ballots, ABOVE, distrustful)
    assert verdicts[1] == decide_verdicts(ballots, ABOVE)[1]
    assert [verdicts[crop].doubtful for crop in ballots] == [False, True, True]
