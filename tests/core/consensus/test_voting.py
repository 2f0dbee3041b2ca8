import pytest

from annotator.core.annotation import Scope
from annotator.core.consensus import SourceTrack, fuse
from tests.core.consensus.scenes import best, says, spans, swim

LISTED = {"scope": Scope.LISTED, "taxa": ["Chromis"]}
IDENTIFIABLE = {"scope": Scope.IDENTIFIABLE}


def test_nobody_surveys_nothing():
    result = fuse([])
    assert (result.annotation.tracks, len(result.annotation.coverage), result.agreement) == ((), 0, None)


def test_empty_water_is_still_surveyed():
    result = fuse([says("a", looked=[(0, 10)]), says("b", looked=[(30, 40)])])
    assert result.annotation.coverage.as_lists() == [[0, 10], [30, 40]]


@pytest.mark.parametrize(
    ("taxon", "silent", "kept"),
    [
        (None, {}, False),
        (None, {"looked": [(50, 100)]}, True),
        (None, IDENTIFIABLE, True),
        ("Chromis", IDENTIFIABLE, False),
        ("Chromis", LISTED, False),
        ("Dascyllus", LISTED, True),
        (None, LISTED, True),
    ],
)
def test_silence_is_a_vote_only_on_frames_looked_at_and_fish_in_scope(taxon, silent, kept):
    result = fuse([says("a", swim(taxon=taxon)), says("b", **silent), says("c", **silent)])
    (fish,) = result.accepted if kept else result.rejected
    assert (set(fish.support), set(fish.looked)) == ({1}, {1 if kept else 3})
    assert len(result.accepted) + len(result.rejected) == 1


def test_a_tie_keeps_the_fish_in_doubt():
    (track,) = best(says("a", swim()), says("b"))
    assert 0.5 < track.certainty.min() <= track.certainty.max() < 0.8


def test_weight_can_outvote_numbers():
    assert len(best(says("a", swim(), weight=3), says("b"), says("c"))) == 1
    assert best(says("a", weight=5), says("b", swim()), says("c", swim())) == ()


def test_each_object_names_its_sources():
    result = fuse([says("a", swim(0, 9, key="7", taxon="Chromis")), says("b", swim(5, 9, key="x"))])
    (fish,) = result.accepted
    assert fish.sources[0] == (SourceTrack("a", "7", "Chromis"),)
    assert fish.sources[5] == (SourceTrack("a", "7", "Chromis"), SourceTrack("b", "x", None))
    assert result.agreement == pytest.approx(2 * 4 / (9 + 4))


@pytest.mark.parametrize(
    ("names", "winner"),
    [(["A", "B", "B"], "B"), (["B", None, None], "B"), ([None, None], None), (["B", "A"], "A")],
)
def test_species_goes_to_the_most_people(names, winner):
    (track,) = best(*(says(str(i), swim(taxon=name)) for i, name in enumerate(names)))
    assert track.taxon == winner


def test_a_track_in_pieces_is_one_vote_on_species():
    pieces = [swim(start, start + 5, taxon="A") for start in (0, 5, 10, 15)]
    (track,) = best(says("a", *pieces), says("b", swim(taxon="B")), says("c", swim(taxon="B")))
    assert track.taxon == "B"


def test_one_person_votes_once_however_often_they_submit():
    again = [says("a", swim(), key=f"a{n}", recency=n) for n in range(3)]
    (fish,) = fuse([*again, says("b"), says("c")]).rejected
    assert (set(fish.support), set(fish.looked)) == ({1}, {3})


def test_later_work_replaces_a_persons_earlier_work_only_where_it_speaks():
    earlier = says("a", swim(0, 20), key="old", recency=1)
    assert spans(best(earlier, says("a", looked=[(10, 100)], recency=2))) == [[[0, 10]]]
    assert spans(best(earlier, says("a", recency=2, **LISTED))) == [[[0, 20]]]


def test_one_fish_in_two_ground_truths_of_a_person_is_one_fish():
    newer = says("a", swim(x=3, taxon="Chromis"), recency=2, **IDENTIFIABLE)
    (fish,) = fuse([says("a", swim(), key="old"), newer]).accepted
    assert (set(fish.support), fish.track.boxes[0, 0], fish.track.taxon) == ({1}, 3, "Chromis")


def test_gold_decides_presence_shape_and_species():
    crowd = [says(name, swim(x=4, taxon="B"), swim(y=200)) for name in "abc"]
    gold = says("g", swim(taxon="A"), swim(y=400), gold=True)
    seen, only_gold = fuse([*crowd, gold]).accepted
    assert (seen.track.taxon, seen.track.boxes.tolist()) == ("A", swim().boxes.tolist())
    assert (set(only_gold.support), set(only_gold.looked), set(only_gold.track.certainty)) == ({1}, {4}, {1})


def test_the_crowd_decides_where_gold_is_silent():
    crowd = [says(name, swim(0, 40)) for name in "ab"]
    assert spans(best(*crowd, says("g", looked=[(0, 10)], gold=True))) == [[[10, 40]]]
    assert spans(best(*crowd, says("g", gold=True, **IDENTIFIABLE))) == [[[0, 40]]]
    assert spans(best(*crowd, says("g", swim(0, 10), looked=[(0, 10)], gold=True))) == [[[0, 40]]]


def test_the_crowd_cannot_join_two_gold_tracks():
    gold = says("g", swim(0, 10, taxon="A"), swim(20, 30, taxon="B"), gold=True)
    tracks = best(gold, *(says(name, swim(0, 30)) for name in "abc"))
    assert (spans(tracks), [track.taxon for track in tracks]) == ([[[0, 10]], [[20, 30]]], ["A", "B"])


@pytest.mark.parametrize(
    ("first", "second", "scope", "taxa"),
    [
        ({}, IDENTIFIABLE, Scope.ALL, set()),
        ({"looked": [(0, 5)]}, IDENTIFIABLE, Scope.IDENTIFIABLE, set()),
        ({"looked": [(0, 5)]}, LISTED, Scope.LISTED, {"Chromis"}),
        ({**LISTED, "taxa": ["Zebrasoma"]}, LISTED, Scope.LISTED, {"Chromis", "Zebrasoma"}),
    ],
)
def test_the_scope_claimed_holds_on_every_surveyed_frame(first, second, scope, taxa):
    annotation = fuse([says("a", **first), says("b", **second)]).annotation
    assert (annotation.scope, annotation.scope_taxa) == (scope, taxa)
