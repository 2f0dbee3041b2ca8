import numpy as np
import pytest

from annotator.core.annotation import Coverage, Scope
from annotator.core.consensus import disputes, fuse, rulings, verdicts
from tests.core.consensus.scenes import says, spans, spliced, swim


def players(*tracks):
    return says("players", *tracks, players=True)


def found(*opinions, given=()):
    consensus = fuse(opinions)
    reviewed = rulings.apply_rulings(consensus, given)
    asked = [
        each for each in disputes.find_disputes(consensus, opinions, reviewed).disputes if each.ruling is None
    ]
    return [fused.track for fused in reviewed.kept()], asked


DRAWN = swim(0, 40, key="a", taxon="Chromis viridis")
ROUGH = swim(0, 40, x=15, y=6, size=(8, 8), key="1")
OTHER = swim(0, 40, y=100, key="2")


@pytest.mark.parametrize(
    ("people", "played", "kept", "asked"),
    [
        ([], [OTHER], [[[0, 40]]], 0),
        ([says("ann", DRAWN)], [], [[[0, 40]]], 0),
        ([says("ann", DRAWN)], [ROUGH], [[[0, 40]]], 0),
        ([says("ann", DRAWN)], [swim(0, 50, key="1")], [[[0, 40]]], 0),
        ([says("ann", DRAWN, looked=[(0, 40)])], [swim(0, 90, key="1")], [[[0, 90]]], 0),
        ([says("ann", DRAWN)], [spliced(swim(0, 40), swim(40, 90, y=100))], [[[0, 40]]], 1),
        ([says("ann", DRAWN)], [OTHER], [[[0, 40]]], 1),
        ([says(name) for name in "abcdefgh"], [OTHER], [], 1),
        ([says("ann", looked=[(20, 100)])], [OTHER], [[[0, 20]]], 1),
        ([says("ann", DRAWN, scope=Scope.IDENTIFIABLE)], [OTHER], [[[0, 40]], [[0, 40]]], 0),
        ([says("ann", DRAWN, gold=True)], [OTHER], [[[0, 40]]], 0),
    ],
    ids=[
        "play alone",
        "silence",
        "both found it",
        "a ragged end",
        "it swims on where nobody looked",
        "the track changes to an unmarked fish",
        "unmarked",
        "unmarked by many",
        "unmarked in part",
        "out of scope",
        "gold",
    ],
)
def test_players_add_fish_and_never_overrule(people, played, kept, asked):
    tracks, questions = found(*people, players(*played))
    assert (spans(tracks), len(questions)) == (kept, asked)


def test_drawn_work_its_disputes_and_its_authors_records_stay_as_they_were():
    people = says("ann", DRAWN, OTHER), says("bob", DRAWN)
    alone, joined = fuse(people), fuse([*people, players(ROUGH, OTHER)])
    assert (joined.records, joined.agreement) == (alone.records, alone.agreement)
    for before, after in zip(alone.accepted, joined.accepted, strict=True):
        assert np.array_equal(after.track.boxes, before.track.boxes)
        assert after.track.taxon == before.track.taxon
        assert after.sources[0][-1].opinion == "players"
    keys = [[each.key for each in found(*people, *more)[1]] for more in ([], [players(ROUGH, OTHER)])]
    assert keys[0] == keys[1] != []


@pytest.mark.parametrize(("verdict", "kept"), [(verdicts.accept_subject, 1), (verdicts.reject_subject, 0)])
def test_a_ruling_outlives_more_plays(verdict, kept):
    [asked] = found(says("ann"), players(OTHER))[1]
    ruling = verdict(verdicts.RulingSubject(asked.question, asked.fish, (), Coverage.of([(0, 40)])))
    later = players(swim(0, 42, x=2, y=101, key="7"))
    tracks, questions = found(
        says("ann"), later, given=[rulings.ExpertRuling(**{**vars(ruling), "number": 1})]
    )
    assert (len(tracks), questions) == (kept, [])
