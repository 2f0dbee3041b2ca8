from dataclasses import replace

import numpy as np
import pytest

from annotator.core.annotation import Origin
from annotator.core.consensus import SkillRecord, fuse, measure_skill_records
from tests.core.consensus.scenes import best, says, swim


def proposal(**options):
    return swim(origins=Origin.ACCEPTED, lineage="run", **options)


def forked(**options):
    return [says("a", swim(key="1", **options)), *(says(n, swim(lineage="a:1", **options)) for n in "bcd")]


@pytest.mark.parametrize(
    "copies",
    [
        forked(),
        forked()[1:],
        [says(name, proposal()) for name in "abc"],
        [says(name, proposal(x=n)) for n, name in enumerate("abc")],
        [says(name, swim(origins=Origin.MACHINE)) for name in "abc"],
    ],
)
def test_copies_are_one_vote(copies):
    (fish,) = fuse([*copies, says("y"), says("z")]).rejected
    assert (set(fish.support), set(fish.looked), len(fish.sources[0])) == ({1}, {3}, len(copies))


def test_people_who_happen_to_draw_the_same_box_are_not_copies():
    (fish,) = fuse([says(name, swim(key="1")) for name in "abc"]).accepted
    assert set(fish.support) == {3}


def test_redrawn_frames_are_their_authors_own():
    copy = swim(lineage="a:1")
    redrawn = replace(copy, boxes=copy.boxes + (np.arange(20) >= 15)[:, None])
    (fish,) = fuse([says("a", swim(key="1")), says("b", redrawn)]).accepted
    assert fish.support.tolist() == [1] * 15 + [2] * 5


def test_copies_do_not_pull_the_shape_or_the_species():
    (track,) = best(*forked(x=6, taxon="A"), *(says(name, swim(taxon="B")) for name in "yz"))
    assert (track.boxes[0, 0] < 2, track.taxon) == (True, "B")


@pytest.mark.parametrize(("corrects", "left"), [("a", (5.9, 6)), ("", (1, 5))])
def test_a_correction_replaces_the_shape_unless_its_source_has_changed_since(corrects, left):
    unchanged = says("c", swim(lineage="a:1"), corrects=corrects)
    (track,) = best(
        says("a", swim(key="1")), says("b", swim(lineage="a:1", x=6), corrects=corrects), unchanged
    )
    assert left[0] <= track.boxes[0, 0] <= left[1]


def test_two_corrections_meet_half_way():
    corrections = [says(name, swim(lineage="a:1", x=x), corrects="a") for name, x in (("b", 4), ("c", 6))]
    (track,) = best(says("a", swim(key="1")), *corrections)
    assert track.boxes[0, 0] == pytest.approx(5, abs=0.3)


@pytest.mark.parametrize(
    ("copied", "share"),
    [({"b": "a", "c": "a"}, 2 / 3), ({"b": "a", "c": "b"}, 1 / 2), ({"b": "", "c": ""}, 1 / 2)],
)
def test_each_person_who_renames_a_copy_has_a_vote(copied, share):
    copies = [says(name, swim(lineage="a:1", taxon="B"), corrects=source) for name, source in copied.items()]
    (fish,) = fuse([says("a", swim(key="1", taxon="A")), *copies]).accepted
    assert fish.names["B"] == pytest.approx(share)


def test_forks_do_not_repeat_an_omission():
    assert len(best(*forked(), says("z", swim(), swim(y=200)))) == 2


def test_deleting_a_track_from_a_fork_is_a_vote():
    source = says("a", swim(key="1"), swim(y=200, key="2"))
    assert len(best(source, *forked()[1:])) == 1


@pytest.mark.parametrize(
    "opinions",
    [forked(), [says(name, proposal()) for name in "abc"], [replace(forked()[0], gold=True), *forked()[1:]]],
)
def test_agreeing_with_a_copy_shows_nothing_of_a_person(opinions):
    assert set(measure_skill_records(opinions).values()) == {SkillRecord()}
