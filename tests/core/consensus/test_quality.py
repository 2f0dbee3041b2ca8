import json

import numpy as np
import pytest

from annotator.core.annotation import Track
from annotator.core.consensus import SkillEvidence, SkillRecord, fuse, measure_skill_records
from annotator.core.geometry.boxes import iou
from tests.core.consensus.scenes import says, swim


def fish(numbers, x=0.0):
    return [swim(0, 5, x=x, y=50 * number) for number in numbers]


def kept(opinions, **options):
    return {round(track.boxes[0, 1] / 50) for track in fuse(opinions, **options).annotation.tracks}


def test_a_careless_crowd_does_not_outvote_a_careful_few():
    careful = [says(name, *fish(range(20))) for name in "ab"]
    careless = [says(f"c{n}", *fish([n, n + 1, n + 2, 100 + n, 200 + n])) for n in range(6)]
    assert kept(careful + careless) == set(range(20))
    assert kept(careful + careless, weigh=False) < set(range(10))


def test_gold_exposes_a_crowd_that_is_wrong_together():
    def work(real, rocks):
        return [says("a", *fish(real)), *(says(name, *fish([*real[:2], *rocks])) for name in "xyz")]

    history = measure_skill_records([*work(range(20), range(50, 70)), says("g", *fish(range(20)), gold=True)])
    elsewhere = work(range(10), range(30, 40))
    assert kept(elsewhere) >= set(range(30, 40))
    assert kept(elsewhere, history=history) == set(range(10))


def test_a_spammer_has_no_weight():
    honest = [says("a", *fish(range(12))), says("b", *fish(range(11)))]
    result = fuse([*honest, says("s", *fish(range(100, 130)))])
    assert len(result.accepted) == 12
    assert (result.records["s"].weight, result.records["a"].weight > 0.8) == (0, True)
    pair = [says("a", *fish([0])), says("s", *fish([1]))]
    assert (kept(pair), kept(pair, history=result.records)) == ({0, 1}, {0})


def test_fish_survive_when_everybody_marks_a_third_of_them():
    rng = np.random.default_rng(0)
    marked = [np.flatnonzero(rng.random(90) < 1 / 3) for _ in range(6)]
    opinions = [says(str(n), *fish(numbers)) for n, numbers in enumerate(marked)]
    times = np.bincount(np.concatenate(marked))
    assert kept(opinions) > set(np.flatnonzero(times >= 2)) > kept(opinions, weigh=False)
    assert [each.miss_rate for each in measure_skill_records(opinions).values()] == pytest.approx(
        [2 / 3] * 6, abs=0.12
    )


def test_two_people_give_the_union_however_often_they_have_met():
    pair = [says("a", *fish(range(60))), says("b", *fish([0, 1, 2, 99]))]
    history = {person: record + record for person, record in measure_skill_records(pair).items()}
    assert kept(pair, history=history) == {*range(60), 99}


def test_whoever_overlooked_a_fish_has_no_say_in_when_it_left():
    others = [says(name, *fish(range(1, 9))) for name in "cd"]
    seen = [says(name, swim(0, stop), *fish(range(1, 9))) for name, stop in (("a", 9), ("b", 9), ("e", 5))]
    assert len(fuse([*seen, *others, says("f", *fish(range(1, 9)))]).annotation.tracks[0]) == 9


def test_gold_gives_exact_figures_and_none_for_its_author():
    found = measure_skill_records(
        [says("g", *fish(range(10)), gold=True), says("a", *fish([*range(6), 20, 21], x=10))]
    )
    gold = found["a"].gold
    assert (gold.miss_rate, gold.false_rate, gold.precision) == pytest.approx((0.4, 0.25, 0.6))
    assert (gold.objects, found["a"].agreement, found["g"]) == (60, SkillEvidence(), SkillRecord())


def test_one_person_alone_has_no_record():
    record = measure_skill_records([says("a", swim())])["a"]
    assert (record.miss_rate, record.false_rate, record.precision, record.weight) == (None,) * 4


def test_records_add_up_and_survive_json():
    record = measure_skill_records([says(name, *fish(range(n, 9), x=n)) for n, name in enumerate("abc")])["c"]
    twice = record + SkillRecord.from_json(json.loads(json.dumps(record.to_json())))
    assert (twice.objects, twice.miss_rate) == (2 * record.objects, pytest.approx(record.miss_rate))


def test_fused_boxes_beat_the_steadiest_hand():
    rng = np.random.default_rng(0)
    truth = np.array([[0, 100 * number, 60, 40] for number in range(150)])
    drawn = [truth + rng.normal(0, spread, truth.shape) for spread in (1, 1.5, 4, 4, 4)]
    result = fuse(says(str(n), *(Track.of([0], box) for box in boxes)) for n, boxes in enumerate(drawn))
    fused = np.array(sorted((track.boxes[0] for track in result.annotation.tracks), key=lambda box: box[1]))
    assert iou(fused, truth).mean() > iou(drawn[0], truth).mean()
    actual = [iou(boxes, truth).mean() for boxes in drawn]
    assert [each.precision for each in result.records.values()] == pytest.approx(actual, abs=0.04)
