from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.core.annotation import Annotation, Track
from annotator.core.behaviour.rules import (
    Excerpt,
    FishPresence,
    MatchOrder,
    MatchSampling,
    Rule,
    RuleKind,
    match_rule,
)
from annotator.core.errors import InputError

FRAMES = 14
NAMES = st.sampled_from([None, "a", "b"])
CERTAINTIES = [0, 0.3, 0.7, 1]


def find_excerpts(rule, annotation):
    found = match_rule(rule, FishPresence.from_tracks(annotation.tracks))
    return [
        Excerpt.cut(start, stop, (annotation.tracks[i] for i in found.fish(start, stop)))
        for start, stop in found.spans.tolist()
    ]


def fish(frames, taxon="a", **columns):
    return Track.of(list(frames), [[0, 0, 5, 5]] * len(frames), taxon=taxon, **columns)


def brute_force(rule, tracks):
    """The rule as the manual words it: a frame at a time, and an animal at a time."""
    runs = []
    for frame in range(FRAMES):
        animals = [
            (track, 1 if np.isnan(certainty) else certainty)
            for track in tracks
            for at, certainty, count in zip(track.frames, track.certainty, track.counts, strict=True)
            if at == frame
            for _ in range(count)
        ]
        first, second = (
            [
                i
                for i, (track, certainty) in enumerate(animals)
                if (name is None or track.taxon == name)
                and rule.min_certainty <= certainty <= rule.max_certainty
            ]
            for name in (rule.species, rule.other_species)
        )
        holds = {
            RuleKind.SOLITARY: len(first) == len(animals) == 1,
            RuleKind.PAIR: len(first) == 2,
            RuleKind.GROUP: len(first) >= rule.at_least,
            RuleKind.TOGETHER: any(i != j for i in first for j in second),
        }
        if holds[rule.kind]:
            if not runs or frame - max(runs[-1]) > rule.timespan:
                runs.append({})
            concerned = first + second if rule.kind == RuleKind.TOGETHER else first
            runs[-1][frame] = {animals[i][0].key for i in concerned}
    return [
        (
            min(run),
            max(run) + 1,
            {
                track.key: [frame for frame in track.frames.tolist() if min(run) <= frame <= max(run)]
                for track in tracks
                if any(track.key in keys for keys in run.values())
            },
        )
        for run in runs
        if len(run) >= rule.min_frames
    ]


@st.composite
def scenes(draw):
    chance = np.random.default_rng(draw(st.integers(0, 2**32)))
    tracks = []
    for key in range(draw(st.integers(0, 5))):
        frames = np.sort(chance.choice(FRAMES, chance.integers(1, FRAMES), replace=False))
        certainty = chance.choice([*CERTAINTIES, np.nan], len(frames))
        counts = chance.choice([1, 1, 1, 1, 2, 3], len(frames))
        tracks.append(fish(frames, draw(NAMES), key=str(key), certainty=certainty, counts=counts))
    return tuple(tracks)


@st.composite
def rules(draw, kind):
    low, high = sorted(draw(st.just((0, 1)) | st.tuples(*[st.sampled_from(CERTAINTIES)] * 2)))
    small = st.integers(1, 4)
    return Rule(kind, draw(NAMES), draw(NAMES), draw(small) + 1, low, high, draw(small), draw(small))


@pytest.mark.parametrize("kind", RuleKind)
@settings(max_examples=150)
@given(data=st.data(), tracks=scenes())
def test_the_engine_agrees_with_brute_force(kind, data, tracks):
    rule = data.draw(rules(kind))
    found = find_excerpts(rule, Annotation(tracks))
    told = [(e.start, e.stop, {track.key: track.frames.tolist() for track in e.tracks}) for e in found]
    assert told == brute_force(rule, tracks)


@pytest.mark.parametrize(
    ("rule", "tracks", "spans"),
    [
        (Rule(RuleKind.PAIR), [], []),
        (Rule(RuleKind.PAIR), [fish(range(10)), fish(range(10))], [(0, 10)]),
        (Rule(RuleKind.PAIR), [fish(range(10)), fish(range(9))], []),
        (Rule(RuleKind.PAIR), [fish(range(10))] * 3, []),
        (Rule(RuleKind.PAIR), [fish(range(10), counts=2)], [(0, 10)]),
        (Rule(RuleKind.PAIR, "a"), [fish(range(10))] * 2 + [fish(range(10), "b")], [(0, 10)]),
        (Rule(RuleKind.SOLITARY, "a"), [fish(range(30)), fish(range(15), "b")], [(15, 30)]),
        (Rule(RuleKind.SOLITARY, min_frames=1, timespan=5), [fish([0, 5, 11])], [(0, 6), (11, 12)]),
        (Rule(RuleKind.GROUP, at_least=3), [fish(range(10))] * 3, [(0, 10)]),
        (Rule(RuleKind.TOGETHER, "a", "b"), [fish(range(20)), fish(range(5, 30), "b")], [(5, 20)]),
        (Rule(RuleKind.TOGETHER, "a"), [fish(range(20))], []),
    ],
)
def test_known_cases(rule, tracks, spans):
    assert [(e.start, e.stop) for e in find_excerpts(rule, Annotation(tuple(tracks)))] == spans


@pytest.mark.parametrize(
    "fields", [{"min_certainty": 0.8, "max_certainty": 0.2}, {"timespan": 0}, {"at_least": 1}]
)
def test_a_senseless_rule_is_refused(fields):
    with pytest.raises(InputError):
        Rule(RuleKind.GROUP, **fields)


@pytest.mark.parametrize("order", MatchOrder)
@given(total=st.integers(0, 40), number=st.integers(1, 30), seed=st.integers(0, 9))
def test_asking_for_more_samples_keeps_the_earlier_ones(order, total, number, seed):
    few, more = (MatchSampling(n, order, seed).choose(total) for n in (number, number + 5))
    assert more[: len(few)] == few
    assert len(set(few) & set(range(total))) == min(total, number)


def test_a_period_includes_both_its_days_and_no_undated_video():
    period = MatchSampling(since=date(2011, 3, 2), until=date(2011, 3, 3))
    assert [period.covers(date(2011, 3, day)) for day in (1, 2, 3, 4)] == [False, True, True, False]
    assert not period.covers(None)
    assert MatchSampling().covers(None)
