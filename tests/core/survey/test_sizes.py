import random
from collections import Counter
from statistics import median

import pytest

from annotator.core.length_weight import LengthWeight
from annotator.core.lengths import FishLength, LengthMethod
from annotator.core.survey.groups import SampleColumn, sample_columns
from annotator.core.survey.samples import SampleDeployment, SurveySample
from annotator.core.survey.sizes import (
    MAX_LENGTH_CLASSES,
    LengthClasses,
    biomass_by_species,
    count_lengths,
    median_length,
)


def length(key, mm, frame=0, number=1):
    return FishLength(
        1, frame, "a", "", number, mm, None, None, None, LengthMethod.STEREO, (), None, (key,), ()
    )


@pytest.mark.parametrize(
    ("maxn", "lengths", "kilograms"),
    [
        (1, [length(1, 100)], 0.01),
        (4, [length(1, 100), length(2, 200)], 0.18),  # the other two weigh the mean
        (3, [length(1, 100, number=2), length(2, 200)], 0.1),
        (1, [length(1, 100), length(2, 100, frame=900)], 0.01),  # it may be one fish, twice
        (1, [length(1, 100), length(2, 100)], 0.02),
        (2, [length(1, None)], None),  # a 3D point
        (2, [], None),
    ],
)
def test_biomass_is_maxn_times_the_mean_weight(maxn, lengths, kilograms):
    sample = SurveySample(SampleDeployment(1, "D"), [])
    sample.maxns = {"a": maxn}
    found = biomass_by_species(sample, lengths, {"a": LengthWeight(0.01, 3)})
    assert found["a"].kilograms == pytest.approx(kilograms)


def test_a_fish_in_two_periods_is_one_length():
    assert count_lengths([length(1, 100, number=2)] * 2 + [length(2, 100), length(3, None)]) == {100: 3}


@pytest.mark.parametrize("seed", range(30))
def test_every_fish_is_in_the_class_that_holds_its_length(seed):
    rng = random.Random(seed)
    most = rng.choice([3, 100, 2500, 100_000])
    fish = [rng.choice([most, rng.uniform(1, most)]) for _ in range(rng.randint(1, 40))]
    classes = LengthClasses.covering(fish)
    found = classes.frequencies(Counter(fish))
    assert found == [(edge, sum(edge <= mm < edge + classes.width for mm in fish)) for edge in classes.edges]
    assert sum(number for _, number in found) == len(fish) and len(found) <= MAX_LENGTH_CLASSES
    assert median_length(Counter(fish)) == pytest.approx(median(fish))


@pytest.mark.parametrize(
    ("values", "groups"),
    [
        (["10", "", "9.5", "-2", "deep"], {"-2": 1, "9.5": 1, "10": 1, "deep": 1, "Not given": 1}),
        ([str(year) for year in range(2000, 2020)], {str(year): 1 for year in range(2000, 2020)}),
        (
            [f"{n / 10}" for n in range(-2, 8)],
            {"-0.2 to 0": 2, "0 to 0.2": 2, "0.2 to 0.4": 2, "0.4 to 0.6": 2, "0.6 to 0.8": 2},
        ),
        ([*(f"{n},5" for n in range(9)), "90", "?"], {"0 to 20": 9, "80 to 100": 1, "?": 1}),
    ],
)
def test_numbers_are_in_order_and_many_measurements_are_in_bands(values, groups):
    samples = [SurveySample(SampleDeployment(1, "D", columns={"X": value}), []) for value in values]
    found = SampleColumn("X", samples).group(samples)
    assert [(label, len(own)) for label, own in found.items()] == list(groups.items())


def test_only_columns_with_a_value_are_offered():
    sample = SurveySample(SampleDeployment(1, "D", depth=0, columns={"Period": "before", "Notes": " "}), [])
    found = {name: column.value_of(sample) for name, column in sample_columns([sample]).items()}
    assert found == {"Depth (m)": "0", "Period": "before", "Deployment": "D"}
