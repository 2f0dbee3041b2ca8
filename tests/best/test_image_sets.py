"""From drawing to the merge, review and tasks, on pictures that have nothing to do with each other."""

import pytest
from django.urls import reverse

from annotator.best.models import Census
from annotator.best.review import gold
from annotator.best.review.selectors import current_disputes
from annotator.best.review.services import give_ruling
from annotator.best.selectors import current_annotation
from annotator.best.services import consolidate_video
from annotator.core.annotation import Annotation, Coverage, Track
from annotator.core.errors import InputError
from annotator.core.metrics.census import COVERAGE_EDGES
from annotator.groundtruth import store
from annotator.groundtruth.services import delete_ground_truth, fork_ground_truth, start_ground_truth
from annotator.surveys.selectors import best_samples
from annotator.work import services as work
from annotator.work.selectors import plan_progress
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_member, make_stills
from tests.groundtruth.tab import Tab, at


@pytest.fixture
def photographs(project):
    return make_stills(project, count=6)


def fish(frame, x=0, taxon=None):
    return Track.of([frame], [x, 0, 40, 20], taxon=taxon)


def merged(video):
    consolidate_video(video)
    annotation = current_annotation(video)
    return [track.frames.tolist() for track in annotation.tracks], annotation.coverage.as_lists()


def test_a_fish_cannot_be_drawn_on_a_second_picture(photographs, annotator):
    tab = Tab(start_ground_truth(annotator, photographs))
    tab.edit("a", put=[at(0)])
    tab.edit("a", put=[at(0, 5)])
    for change in ({"key": "a", "put": [at(3)]}, {"key": "b", "put": [at(1), at(2)]}):
        assert "one picture only" in tab.send(tab.prepare(change)).json()["detail"]
    assert tab.paths() == {"a": {0: 5}}


def test_a_track_that_is_stored_on_a_set_falls_into_single_objects(photographs):
    stored = store.read_ground_truth(submit(photographs, "ann", swim(0, 3, key="7"), looked=[(0, 6)]))
    assert [(t.key, t.frames.tolist()) for t in stored.tracks] == [("7@0", [0]), ("7@1", [1]), ("7@2", [2])]


def test_a_picture_is_not_taken_for_empty_on_a_guess(photographs, annotator):
    guess = Annotation((fish(1), fish(4)), Coverage.whole(6), coverage_is_guess=True)
    written = store.write_ground_truth(photographs, guess, author=annotator, kind="imported")
    assert written.coverage == [[1, 2], [4, 5]]


@pytest.mark.parametrize(("kind", "tracks"), [("set", [[0], [1]]), ("sequence", [[0, 1]])])
def test_fish_at_one_place_in_neighbouring_pictures_are_joined_only_in_a_sequence(project, kind, tracks):
    video = make_stills(project, kind=kind)
    submit(video, "ann", fish(0), looked=[(0, 1)])
    submit(video, "bo", fish(1), looked=[(1, 2)])
    assert merged(video) == (tracks, [[0, 2]])


def test_no_fish_here_is_kept_and_is_a_vote(photographs, project):
    for name, stray in (("ann", []), ("bo", []), ("cy", [{"key": "weed", "put": [at(2)]}])):
        tab = Tab(start_ground_truth(make_member(project, name), photographs))
        tab.send(tab.prepare({"key": "a", "put": [at(0)]}, *stray, cover=[[0, 1], [2, 4]]))
        assert tab.post("submit/").status_code == 200
    assert merged(photographs) == ([[0]], [[0, 1], [2, 4]])


def test_two_peoples_corrections_of_a_data_set_outvote_it(photographs, project):
    labels = [fish(frame) for frame in range(5)]
    imported = submit(photographs, "importer", *labels, looked=[(0, 6)])
    for name in ("ann", "bo"):
        tab = Tab(fork_ground_truth(imported, make_member(project, name)))
        added = {"key": "missed", "put": [at(5)]}
        tab.send(tab.prepare({"key": "2", "delete": True}, added, cover=[[0, 6]]))
        tab.post("submit/")
    assert merged(photographs) == ([[0], [2], [3], [4], [5]], [[0, 6]])


def test_an_expert_settles_a_picture_and_makes_gold(photographs, expert):
    submit(photographs, "ann", fish(0), fish(1), fish(2), looked=[(0, 6)])
    submit(photographs, "bo", fish(0), fish(2), looked=[(0, 6)])
    consolidate_video(photographs)
    dispute = current_disputes(photographs).get()
    assert (dispute.frame, dispute.decides_maxn) == (1, False)
    with pytest.raises(InputError, match="one picture only"):
        give_ruling(photographs, expert, "edit", dispute=dispute.key, keyframes=[at(2)])
    give_ruling(photographs, expert, "reject", dispute=dispute.key)
    give_ruling(photographs, expert, "edit", keyframes=[at(3)])
    assert merged(photographs)[0] == [[0], [2], [3]]
    gold.create_gold_stretch(photographs, expert, 0, 6)
    for ground_truth in photographs.ground_truths.filter(gold=False):
        delete_ground_truth(ground_truth)
    assert merged(photographs)[0] == [[0], [2], [3]]
    assert len({track.key for track in current_annotation(photographs).tracks}) == 3


def test_the_share_that_fish_cover_is_of_their_own_picture(project):
    video = make_stills(project, sizes=[(40, 40), (400, 400)])
    submit(video, "ann", fish(0), fish(1), looked=[(0, 2)])
    consolidate_video(video)
    filled = [edge for edge, n in zip(COVERAGE_EDGES, Census.objects.get().by_coverage, strict=False) if n]
    assert filled == [1, 60]


def test_a_sequence_gives_a_maxn_and_a_set_gives_none(project, photographs, admin, client):
    client.force_login(admin)
    for video in (photographs, make_stills(project, "lapse", kind="sequence", rate=0.1)):
        submit(video, "ann", fish(2, taxon="Gadus morhua"), fish(2, 90, "Gadus morhua"), looked=[(0, 4)])
        consolidate_video(video)
        assert "1 image set is left out" in client.get(reverse("surveys:table", args=[project.pk])).text
    [sample] = best_samples(project)
    result = sample.results["Gadus morhua"]
    assert (sample.name, result.maxn, result.seconds) == ("lapse", 2, 20)


def test_a_set_is_handed_out_by_pictures_and_none_may_be_passed_over(project, admin, annotator, client):
    video = make_stills(project, sizes=[(8, 8)] * 100)
    client.force_login(admin)
    client.post(reverse("work:add-from-video", args=[video.pk]), {"videos": video.pk})
    assert list(video.stretches.values_list("start", "stop")) == [(0, 50), (50, 100)]
    [total] = plan_progress(project.plans.all())
    assert (total.seconds, total.pictures) == (0, 100)
    assert "50 pictures" in client.get(reverse("work:plan", args=[total.plan.pk])).text

    tab = Tab(work.assign_next_task(annotator, project).ground_truth)
    for stop, done in ((49, 0), (50, 1)):
        tab.send(tab.prepare(cover=[[0, stop]]))
        tab.post("submit/")
        assert video.stretches.first().done == done


def test_a_sample_of_stills_is_cut_by_pictures(project, photographs):
    make_stills(project, "lapse", kind="sequence", count=6, rate=0.001)
    drawn = work.draw_sample(project, "random", work.SampleDesign(10, 99, "project", 0, pictures=2))
    assert [stretch.pictures for stretch in drawn] == [2] * 6
