import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from annotator.core.annotation import Track
from annotator.core.behaviour.evaluation import (
    BehaviourScore,
    choose_training_recordings,
    cross_validation_folds,
    describe_missing_samples,
)
from annotator.core.behaviour.features import MAX_STEPS, MOTION, RELATION, describe_excerpt
from annotator.core.behaviour.recogniser import BehaviourExample, Recogniser, train_recogniser
from annotator.core.clock import FrameClock
from annotator.core.errors import InputError
from benchmarks.swimmers import examples, swim

# Table 5 of the paper: N_E, MD, FA and NDC, with N_T = 499.
PAPER = [
    (31, 9, 5, 0.152), (32, 9, 6, 0.180), (29, 8, 2, 0.066), (18, 0, 1, 0.029), (17, 0, 0, 0),
    (71, 16, 24, 0.663), (19, 5, 0, 0.004), (15, 0, 0, 0), (16, 4, 3, 0.090), (23, 6, 5, 0.149),
    (20, 5, 0, 0.004), (14, 4, 1, 0.031), (15, 4, 0, 0.002),
]  # fmt: skip


@pytest.mark.parametrize(("events", "missed", "false_alarms", "ndc"), PAPER)
def test_ndc_is_the_papers(events, missed, false_alarms, ndc):
    assert BehaviourScore(events, 499, missed, false_alarms).ndc == pytest.approx(ndc, abs=0.0015)


PAL = FrameClock.steady(1000, 25)


def test_rates_are_shares_of_the_events_and_of_the_rest():
    outcome = BehaviourScore.from_detections(
        np.array([1, 1, 1, 1, 0, 0], bool), np.array([1, 1, 1, 0, 1, 0], bool)
    )
    assert (outcome.detection_rate, outcome.false_alarm_rate) == (0.75, 0.5)


def line(frames=50, x=0, y=0, speed=2, size=(24, 10), start=0):
    return Track.of(start + np.arange(frames), [(x + speed * i, y, *size) for i in range(frames)])


@pytest.mark.parametrize("fish", [1, 2, 5])
@pytest.mark.parametrize("change", [lambda z: z * 3 + 500, lambda z: z * np.exp(1j), np.conj])
def test_features_ignore_scale_place_direction_and_order(fish, change):
    tracks = swim(np.random.default_rng(fish), fish)
    moved = []
    for track in reversed(tracks):
        x, y, width, height = track.boxes.T
        centres, zoom = change(x + width / 2 + 1j * (y + height / 2)), abs(change(1) - change(0))
        sizes = track.boxes[:, 2:] * zoom
        moved.append(Track.of(track.frames + 77, np.c_[np.c_[centres.real, centres.imag] - sizes / 2, sizes]))
    np.testing.assert_allclose(describe_excerpt(moved, PAL), describe_excerpt(tracks, PAL), atol=1e-6)


def test_features_ignore_the_frame_rate():
    np.testing.assert_allclose(
        describe_excerpt([line(11, speed=10)], FrameClock.steady(1000, 5)),
        describe_excerpt([line(51)], PAL),
        atol=1e-9,
    )


def test_features_describe_a_pairs_relation():
    def relation(other):
        return dict(zip(RELATION, describe_excerpt([line(), other], PAL)[0, len(MOTION) :], strict=True))

    abreast, behind, leaving = relation(line(y=30)), relation(line(x=-90)), relation(line(x=-30, speed=-2))
    assert abreast["alignment"] > 0.5 > -0.5 > leaving["alignment"]
    assert behind["in file"] > 0 > abreast["in file"]
    assert behind["distance"] > abreast["distance"]
    assert leaving["parting"] > abreast["parting"] == 0


AWKWARD = {
    "one frame": [line(1)],
    "a pair on one frame": [line(1), line(1, y=9)],
    "two frames": [line(2), line(2, y=9)],
    "still": [line(speed=0), line(speed=0, y=9)],
    "on top of each other": [line(), line()],
    "never together": [line(10), line(10, start=40)],
    "clicks": [line(size=(0, 0))],
    "still clicks": [line(speed=0, size=(0, 0))],
    "an empty track": [line(), line(0)],
    "long": [line(5000)],
}


@pytest.mark.parametrize("name", AWKWARD)
def test_training_survives_awkward_and_repeated_trajectories(name):
    features = describe_excerpt(AWKWARD[name], PAL)
    assert 1 <= len(features) <= MAX_STEPS
    other = describe_excerpt([line(speed=9), line(y=50, speed=-4)], PAL)
    recogniser = Recogniser.fit([features] * 2, [other], seed=0)
    assert recogniser.margin(features) > 0 > recogniser.margin(other)


def test_the_order_of_steps_tells_apart_behaviours_with_the_same_averages():
    rng = np.random.default_rng(0)

    def switching(every):
        phases = (np.arange(32) + rng.integers(16)) // every % 2
        return [phases[:, None] + rng.normal(0, 0.2, (32, 4)) for _ in range(8)]

    recogniser = Recogniser.fit(switching(1), switching(8), seed=0)
    assert min(map(recogniser.margin, switching(1))) > 0 > max(map(recogniser.margin, switching(8)))


@pytest.mark.parametrize("seed", range(20))
def test_any_dataset_large_enough_is_split_with_both_kinds_on_both_sides(seed):
    rng = np.random.default_rng(seed)
    judgements = [(int(rng.integers(2 + seed)), bool(rng.random() < 0.6)) for _ in range(10 + seed)]
    judgements += [(0, True), (1, True), (0, False), (1, False)] * 2 + [(0, True)]
    videos = choose_training_recordings(judgements, seed)
    assert len({(video in videos, accepted) for video, accepted in judgements}) == 4
    for left_out in cross_validation_folds(judgements):
        assert {accepted for video, accepted in judgements if video not in left_out} == {True, False}


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), min_size=2, max_size=6))
@settings(deadline=None, max_examples=50)
def test_recordings_of_very_different_sizes_still_give_both_kinds_to_both_sides(sizes):
    samples = [(n, accepted) for n, (yes, no) in enumerate(sizes) for accepted in [True] * yes + [False] * no]
    assume(not describe_missing_samples(samples))
    training = choose_training_recordings(samples, 0)
    assert len({(recording in training, accepted) for recording, accepted in samples}) == 4


def test_seventy_percent_trains():
    assert (
        len(
            choose_training_recordings(
                [(video, accepted) for video in range(10) for accepted in (True, False)], 0
            )
        )
        == 7
    )


@pytest.mark.parametrize(
    ("accepted", "discarded", "words"),
    [
        ([1, 2], [1, 2, 2], "5 accepted samples from 2 or more recordings (this dataset has 2 from 2)."),
        ([1] * 9, [1, 2, 2], "5 accepted samples from 2 or more recordings (this dataset has 9 from 1)."),
        ([1, 2] * 3, [], "3 discarded samples from 2 or more recordings (this dataset has none)."),
    ],
)
def test_too_few_samples_are_told_how_many_are_needed(accepted, discarded, words):
    judgements = [(video, True) for video in accepted] + [(video, False) for video in discarded]
    assert describe_missing_samples(judgements) == f"Training needs at least {words}"
    with pytest.raises(InputError, match="Training needs"):
        choose_training_recordings(judgements, 0)


@pytest.fixture(scope="module")
def schools():
    dataset = examples("schooling", 7, 4, seed=0)
    return dataset, train_recogniser(dataset)


def test_it_learns_and_survives_json(schools):
    recogniser = schools[1].recogniser
    restored = Recogniser.from_json(json.loads(json.dumps(recogniser.to_json(), allow_nan=False)))
    fresh = examples("schooling", 10, 4, seed=1)
    assert [restored.margin(e.features) for e in fresh] == [recogniser.margin(e.features) for e in fresh]
    assert np.mean([(restored.margin(e.features) > 0) == e.accepted for e in fresh]) > 0.7
    assert restored.behaviour.means.shape[:2] == (4, 4)


def test_nothing_on_the_test_side_or_outside_the_rule_shapes_the_model(schools):
    dataset, trained = schools
    scrambled = [
        e if e.recording in trained.recordings else replace(e, features=-e.features) for e in dataset
    ]
    unmatched = [
        BehaviourExample(e.recording, e.features, accepted=False, matches_rule=False) for e in dataset
    ]
    again = train_recogniser(scrambled + unmatched)
    assert again.recogniser.to_json() == trained.recogniser.to_json()
    assert again.outcomes["rule"] == BehaviourScore(events=4, total=16, missed=0, false_alarms=4)
    assert again.outcomes["nothing"] == BehaviourScore(events=4, total=16, missed=4, false_alarms=0)
    assert again.outcomes["hmm"].false_alarms > again.outcomes["both"].false_alarms
