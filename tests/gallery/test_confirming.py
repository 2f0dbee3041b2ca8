import pytest
from django.urls import reverse

from annotator.assist.services import rejected_lineages
from annotator.best.models import BestGroundTruth
from annotator.best.review.selectors import current_disputes
from annotator.best.store import read_version
from annotator.core.annotation import Coverage, Origin, Track
from annotator.gallery.models import Proposal
from annotator.groundtruth.answers import record_answer, whole_track_change
from annotator.groundtruth.services import start_ground_truth
from annotator.projects.taxa import delete_taxon, get_or_create_taxon
from annotator.site.deletion import delete_video
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_stills, make_video
from tests.gallery.person import Person, propose

REJECT = {"is_fish": False}


def fish(start, stop, y=0, certainty=0.9, **more):
    return swim(start, stop, y=y, certainty=certainty, **more)


def best_of(video):
    return read_version(BestGroundTruth.objects.current().get(video=video))


def starts(page):
    return [tile["first"] for tile in page["tiles"]]


@pytest.fixture
def ann(annotator, project):
    return Person(annotator, project)


@pytest.fixture
def eve(expert, project):
    return Person(expert, project)


def test_pages_hold_the_best_tracks_of_all_videos_with_the_doubtful_last(ann, project, video):
    other = make_video(project, "other")
    propose(video, *(fish(n, n + 30, y=n * 30) for n in range(20)), fish(60, 99, 700, certainty=0.4))
    propose(other, *(fish(n, n + 20, y=n * 30) for n in range(3)), fish(90, 93))
    assert len(ann.deal()["tiles"]) == 8
    submit(make_video(project, "named"), "somebody", *(swim(y=n, taxon="Chromis viridis") for n in range(24)))
    first = ann.deal()
    assert (len(first["tiles"]), first["waiting"]) == (24, 25)
    assert [tile["is_fish"] for tile in first["tiles"]] == [True] * 23 + [False]
    assert starts(ann.deal(holding=[first["page"]])) == [90]


def test_confirmed_fish_reach_the_best_ground_truth_and_cover_nothing(ann, video, run_jobs):
    propose(video, fish(0, 20, certainty=0.9), fish(30, 50, certainty=0.8), fish(60, 80, certainty=0.7))
    taxon = get_or_create_taxon(video.project, "Chromis viridis")
    ann.confirm(ann.deal(), {"taxon": taxon.pk, "keep": [[0, 4], [10, 19]]}, REJECT)
    run_jobs()
    assert ann.spans(video) == [[[0, 5], [10, 20]], [[60, 80]]]
    assert all((t.origins == Origin.ACCEPTED).all() and t.lineage for t in ann.counted(video).tracks)
    assert len(rejected_lineages(ann.work(video))) == 1
    best = best_of(video)
    assert ({track.taxon for track in best.tracks}, best.watched) == ({taxon.name, None}, Coverage())
    assert ann.deal()["page"] is None


def test_survey_shows_confirmed_fish_as_a_lower_bound(eve, project, video, run_jobs):
    propose(video, fish(0, 20), fish(10, 30, y=100))
    named = {"taxon": get_or_create_taxon(project, "Chromis viridis").pk}
    eve.confirm(eve.deal(), named, named)
    run_jobs()
    table, plots = (
        eve.client.get(reverse(f"surveys:{name}", args=[project.pk])) for name in ("table", "plots")
    )
    assert "≥2" in table.text
    assert "0 of 1 sample surveyed" in table.text
    assert plots.status_code == 200


def test_joined_pieces_become_one_fish(ann, video):
    propose(video, fish(0, 20), fish(25, 40, certainty=0.8))
    page = ann.deal()
    ann.confirm(page, {}, {"joins": page["tiles"][0]["id"]})
    assert (ann.spans(video), ann.deal()["page"]) == ([[[0, 40]]], None)
    ann.take_back(page)
    assert (ann.spans(video), starts(ann.deal())) == ([], [0, 25])


def test_the_first_answer_stands_whether_it_is_repeated_or_comes_from_another_tab(ann, video):
    propose(video, fish(0, 20), fish(30, 50, certainty=0.8))
    one, two = ann.deal(), ann.deal()
    assert [ann.confirm(one, REJECT), ann.confirm(one), ann.confirm(two)] == [0, 0, 2]
    assert ann.take_back(two) == 0
    assert ann.spans(video) == [[[30, 50]]]


def test_what_was_seen_is_confirmed_although_the_detector_has_run_again(ann, video):
    propose(video, fish(0, 20))
    page = ann.deal()
    propose(video, fish(0, 9), fish(9, 18), fish(50, 70))
    ann.confirm(page)
    assert ann.spans(video) == [[[0, 20]]]
    after = ann.deal()
    assert (starts(after), after["waiting"]) == ([50], 1)


def test_taking_a_page_back_spares_a_fish_that_was_edited_since(ann, video):
    propose(video, fish(0, 20), fish(30, 50, certainty=0.8), fish(60, 80, certainty=0.7))
    page = ann.deal()
    ann.confirm(page, {}, {}, REJECT)
    key = ann.work(video).tracks.get(first_frame=0).key
    record_answer(ann.work(video), {"tracks": [{"key": key, "remove": [19]}]}, "editor")
    assert ann.take_back(page) == 1
    assert (ann.spans(video), starts(ann.show(page))) == ([[[0, 19]]], [30, 60])


def test_a_deleted_video_or_species_loses_no_other_answer(ann, project, video, admin):
    other = make_video(project, "other")
    propose(video, fish(0, 20), fish(30, 50, certainty=0.8))
    propose(other, fish(60, 80, certainty=0.7))
    page, taxon = ann.deal(), get_or_create_taxon(project, "Chromis viridis")
    named = {"taxon": taxon.pk}
    delete_taxon(taxon)
    delete_video(other, admin)
    assert ann.confirm(page, named) == 2
    assert (ann.spans(video), starts(ann.deal())) == ([[[30, 50]]], [0])


def test_a_track_takes_the_place_of_a_dot_and_adds_no_fish_to_a_counted_frame(ann, video):
    dot = Track.of([5], [[30, 10, 0, 0]], key="dot")
    counted = {"tracks": [whole_track_change(dot, None) | {"attributes": {"stage": "j"}}], "cover": [[5, 6]]}
    record_answer(start_ground_truth(ann.user, video), counted, "guided")
    propose(video, fish(0, 20), fish(0, 20, y=100, certainty=0.8))
    page = ann.deal()
    ann.confirm(page)
    assert ann.spans(video) == [[[0, 5], [6, 20]], [[0, 20]]]
    assert [dict(t.attributes) for t in ann.counted(video).tracks if len(t) == 20] == [{"stage": "j"}]
    ann.take_back(page)
    assert ann.spans(video) == [[[5, 6]]]


def test_a_fish_that_was_drawn_or_imported_is_not_doubled(ann, video):
    submit(video, ann.user.username, swim(0, 20), swim(0, 10, y=100))
    propose(video, fish(0, 22), fish(0, 40, y=100))
    page = ann.deal()
    ann.confirm(page)
    assert ann.spans(video) == [[[10, 40]]]


def test_people_share_the_work_unless_they_ask_to_give_a_second_opinion(ann, eve, video, run_jobs):
    propose(video, fish(0, 20), fish(30, 50, certainty=0.8))
    page = ann.deal()
    assert eve.deal()["page"] is None
    ann.confirm(page, {}, REJECT)
    assert eve.deal()["with_others"] == 2
    eve.confirm(eve.deal(second_opinion=True), {}, REJECT)
    run_jobs()
    assert len(best_of(video).tracks) == 1


@pytest.mark.parametrize("rejected_first", [False, True])
def test_a_rejection_disputes_that_fish_and_no_other(ann, eve, video, run_jobs, rejected_first):
    propose(video, fish(0, 20), fish(0, 20, y=100, certainty=0.8), fish(60, 80, certainty=0.7))
    for person in (eve, ann) if rejected_first else (ann, eve):
        page = person.deal(second_opinion=True)
        if person is ann:
            ann.confirm(page)
        else:
            eve.confirm(page | {"tiles": page["tiles"][:1]}, REJECT)
    run_jobs()
    assert [dispute.start for dispute in current_disputes(video)] == [0]
    assert {100, 0} <= {track.boxes[0, 1] for track in best_of(video).tracks}


def test_a_blind_task_keeps_its_video_out_of_the_gallery(ann, video):
    propose(video, fish(0, 20))
    page, search = ann.deal(), ann.deal(missed=True)
    video.ground_truths.create(author=ann.user, blind=True, task_start=0, task_stop=50)
    assert (ann.show(page)["tiles"], ann.show(search)["stretches"]) == ([], [])
    assert (ann.deal()["page"], ann.deal(missed=True)["page"], ann.confirm(page)) == (None, None, 1)


def test_runs_from_before_the_gallery_are_offered(ann, video):
    propose(video, fish(0, 20))
    Proposal.objects.all().delete()
    assert starts(ann.deal()) == [0]


def test_a_confirmed_fish_leaves_its_picture_unlabelled_until_that_is_searched(ann, project, run_jobs):
    stills = make_stills(project, count=3)
    propose(stills, fish(1, 2, size=(10, 8)))
    page = ann.deal()
    assert ann.client.get(page["tiles"][0]["loop"]["url"])["Content-Type"] == "image/jpeg"
    ann.confirm(page)
    run_jobs()
    assert (len(best_of(stills).tracks), best_of(stills).watched) == (1, Coverage())
    search = ann.deal(missed=True)
    assert [stretch["first"] for stretch in search["stretches"]] == [1, 0, 2]
    ann.confirm(search)
    run_jobs()
    assert (len(best_of(stills).tracks), best_of(stills).coverage) == (1, Coverage.whole(3))
