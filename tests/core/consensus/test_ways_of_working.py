"""People who count peaks, split the work or add to each other's, and what their silence means."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.core.annotation import Marking, Track
from annotator.core.consensus import disputes, fuse, rulings
from annotator.core.consensus.fusion import Fusion
from annotator.core.consensus.types import SkillEvidence, SkillRecord
from annotator.core.survey.maxn import find_maxn, track_counts
from tests.core.consensus.scenes import says, spans, swim

A, B, C = "Chromis viridis", "Dascyllus aruanus", "Zebrasoma scopas"


def school(count, start, stop=None, taxon=A, x=0):
    return [swim(start, stop or start + 1, x=x, y=40 * n, dx=0.5, taxon=taxon) for n in range(count)]


def team(*works, guessed=False, marking=Marking.UNSTATED):
    """One person for each list of tracks. All watched everything, or came as files that do not say."""
    opinions = [
        says(f"p{n}", *(replace(track, key=str(i)) for i, track in enumerate(tracks)))
        for n, tracks in enumerate(works)
    ]
    return [stating(each, coverage_is_guess=guessed, marking=marking) for each in opinions]


def stating(opinion, **statements):
    return replace(opinion, annotation=replace(opinion.annotation, **statements))


def maxns(tracks):
    return {taxon: peak.maxn for taxon, peak in find_maxn(track_counts(tracks)).items()}


def merged(opinions):
    consensus = fuse(opinions)
    return consensus.annotation, disputes.find_disputes(consensus, opinions, rulings.apply_rulings(consensus))


@pytest.mark.parametrize("guessed", [True, False])
@pytest.mark.parametrize(
    ("works", "expected"),
    [
        pytest.param([school(8, 40), school(8, 47), school(7, 80)], {A: 8}, id="own peak frames"),
        pytest.param([school(2, 0, 30), school(3, 35, 65), school(1, 70, 100)], {A: 3}, id="by time"),
        pytest.param(
            [school(2, 0, 90), school(3, 5, 80, B, 100), school(1, 10, 70, C, 200)],
            {A: 2, B: 3, C: 1},
            id="by species",
        ),
        pytest.param(
            [
                [*school(4, 10, 60), *school(2, 70, 95, B)],
                [*school(4, 30), *school(2, 80, taxon=B)],
                school(4, 10, 50),
            ],
            {A: 4, B: 2},
            id="tracks, peaks and a first half",
        ),
        pytest.param([school(5, 10, 60), school(5, 20), school(5, 45)], {A: 5}, id="tracks and two counters"),
    ],
)
def test_people_who_are_each_right_give_the_right_maxn(works, expected, guessed):
    assert maxns(merged(team(*works, guessed=guessed))[0].tracks) == expected


@pytest.mark.parametrize("guessed", [True, False])
def test_two_counters_who_agree_have_no_dispute(guessed):
    _, found = merged(team(school(8, 40), school(8, 47), guessed=guessed))
    assert (found.disputes, found.unsettled) == ([], {})


def test_a_counter_surveys_their_own_frames_and_only_watches_the_rest():
    annotation, _ = merged(team(school(8, 40), school(8, 47)))
    assert (annotation.coverage.as_lists(), annotation.watched.as_lists()) == (
        [[40, 41], [47, 48]],
        [[0, 100]],
    )


def test_a_count_far_above_two_others_is_outvoted_and_unsettled():
    annotation, found = merged(team(school(4, 30), school(4, 60), school(12, 45)))
    assert (maxns(annotation.tracks), found.unsettled) == ({A: 4}, {A: (4, 12)})


@pytest.mark.parametrize("guessed", [True, False])
@pytest.mark.parametrize(
    ("third", "unsettled"),
    [
        (school(8, 44, taxon=B), {B: (0, 8)}),
        ([*school(8, 44), *school(5, 70, taxon=B)], {B: (0, 5)}),
        (school(13, 44), {A: (8, 13)}),
    ],
)
def test_what_one_counter_claims_beyond_two_who_agree_is_unsettled(third, unsettled, guessed):
    _, found = merged(team(school(8, 40), school(8, 42), third, guessed=guessed))
    assert found.unsettled == unsettled


def test_a_dispute_over_a_peak_says_what_the_others_counted():
    _, found = merged(team(school(3, 40), school(3, 42), school(8, 70), guessed=True))
    assert [each.own_peak for each in found.disputes[0].versions] == [(8, 70), (3, 40), (3, 42)]


def test_people_who_did_the_same_job_still_outvote_a_careless_one():
    fish, stray = school(3, 0, 60), swim(10, 40, x=200, taxon=B)
    annotation, found = merged(team(fish, fish, [*fish, stray]))
    assert (maxns(annotation.tracks), found.unsettled) == ({A: 3}, {B: (0, 1)})
    assert [each.decides_maxn for each in found.disputes] == [True]


def test_a_few_glimpses_passed_over_do_not_show_that_somebody_had_stopped():
    fish = [swim(0, 30, taxon=A), swim(70, 100, y=50, taxon=A)]
    glimpses = [swim(start, start + 2, x=100, y=start * 3, taxon=A) for start in (35, 42, 50, 60)]
    annotation, _ = merged(team(fish, fish, fish + glimpses, guessed=True))
    assert spans(annotation.tracks) == [[[0, 30]], [[70, 100]]]


def test_what_people_state_counts_for_more_than_what_their_marks_suggest():
    works = school(2, 0, 30), school(3, 35, 65), school(1, 70, 100)
    annotation, found = merged(team(*works, marking=Marking.EVERY_FISH))
    assert len(annotation.tracks) < 6 and found.unsettled[A].high == 3


def test_somebody_who_adds_to_others_work_denies_none_of_it():
    first, *later = team(school(10, 25, 75), school(1, 25, 75, B, 100), school(1, 25, 75, C, 200))
    annotation, found = merged([first, *(stating(each, marking=Marking.ADDITIONS) for each in later)])
    assert (maxns(annotation.tracks), found.disputes) == ({A: 10, B: 1, C: 1}, [])


def test_a_known_spammers_marks_need_somebody_else_and_leave_their_frames_unsurveyed():
    poor = SkillEvidence(found=1, missed=60, invented=80, objects=3000)
    opinions = [says("good", swim(0, 30), looked=[(0, 50)]), says("spam", swim(60, 90), looked=[(50, 100)])]
    assert len(fuse(opinions).annotation.tracks) == 2
    result = fuse(
        opinions, history={"spam": SkillRecord(gold=poor, agreement=poor, decisive=poor)}
    ).annotation
    assert (spans(result.tracks), result.watched.as_lists()) == ([[[0, 30]]], [[0, 50]])


@st.composite
def crowds(draw):
    """Up to five people, each with any part of one scene, done in any way, with errors of their own."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    scene = [
        swim(
            start,
            start + rng.integers(1, 40),
            x=rng.uniform(0, 200),
            y=25 * n,
            taxon=str(rng.choice([A, B, C])),
        )
        for n, start in enumerate(rng.integers(0, 60, draw(st.integers(1, 6))))
    ]
    works = []
    for _ in range(draw(st.integers(2, 5))):
        frames = draw(
            st.sampled_from([range(100), range(50), range(50, 100), range(0, 100, 10), [30], [45, 70]])
        )
        own = [*scene, swim(20, 50, x=rng.uniform(0, 200), y=200, taxon=C)]
        works.append(
            [
                Track.of(
                    part.frames,
                    part.boxes + rng.uniform(0, 2, 4),
                    taxon=fish.taxon if rng.random() < 0.8 else B,
                    counts=rng.choice([1, 1, 1, 1, 5, 9]),
                    occluded=rng.random() < 0.2,
                    attributes={"stage": str(rng.choice(["adult", "juvenile"]))},
                )
                for fish in own
                if rng.random() < 0.6 and len(part := fish.take(np.isin(fish.frames, frames)))
            ]
        )
    markings = st.sampled_from([Marking.UNSTATED, *Marking])
    return [
        stating(each, coverage_is_guess=draw(st.booleans()), marking=draw(markings)) for each in team(*works)
    ]


@given(crowds())
def test_the_merge_never_turns_marked_fish_into_a_confident_zero(opinions):
    annotation, found = merged(opinions)
    marked = {track.taxon for opinion in opinions for track in opinion.annotation.tracks}
    for taxon in marked - maxns(annotation.tracks).keys():
        assert found.unsettled[taxon].high > 0
    assert any(each.decides_maxn for each in found.disputes) == bool(found.unsettled)


def outcome(consensus):
    return sorted(
        (
            t.frames.tolist(),
            t.boxes.round(4).tolist(),
            t.taxon or "",
            t.counts.tolist(),
            t.occluded.tolist(),
            repr(t.attributes),
        )
        for t in consensus.annotation.tracks
    )


@given(crowds(), st.randoms())
def test_no_result_depends_on_names_ids_or_order(opinions, random):
    def disguised(opinion, name):
        tracks = random.sample(opinion.annotation.tracks, len(opinion.annotation.tracks))
        renamed = tuple(replace(track, key=f"t{n}") for n, track in enumerate(tracks))
        return stating(replace(opinion, key=name, person=name), tracks=renamed)

    others = list(map(disguised, random.sample(opinions, len(opinions)), random.sample("vwxyz", 5)))
    assert outcome(fuse(others)) == outcome(fuse(opinions))
    assert merged(others)[1].unsettled == merged(opinions)[1].unsettled


@given(crowds(), st.integers(0, 80))
def test_a_merge_that_reuses_the_last_one_equals_a_fresh_one(opinions, start):
    earlier = Fusion(opinions)
    earlier.consensus()
    first, *rest = opinions
    tracks = (*first.annotation.tracks[1:], swim(start, start + 15, x=60, y=50, taxon=A, key="new"))
    changed = [stating(first, tracks=tracks), *rest]
    assert outcome(Fusion(changed, memo=earlier.memo).consensus()) == outcome(fuse(changed))
