import pytest
from django.urls import reverse

from annotator.groundtruth import services, signals, store
from annotator.groundtruth.models import GroundTruth, Object
from tests.factories import make_member, make_video
from tests.groundtruth.tab import Tab, at


@pytest.fixture
def colleague(project):
    return make_member(project, "colleague")


def sees(user, truth):
    """The same answer from every door."""
    tab = Tab(truth, user)
    listed = tab.http.get(f"/api/videos/{truth.video_id}/ground-truths/").json()["results"]
    page = reverse("groundtruth:edit", args=[truth.pk])
    (answer,) = {
        truth.pk in [each["id"] for each in listed],
        tab.http.get(page).status_code == 200,
        page in tab.http.get(reverse("videos:detail", args=[truth.video_id])).text,
        *(tab.get(path).status_code == 200 for path in ("", "tracks/", "objects/")),
        tab.post("fork/").status_code == 201,
    }
    return answer


def test_annotators_work_blind_until_a_ground_truth_is_shared(tab, truth, colleague, expert):
    assert (sees(colleague, truth), sees(expert, truth)) == (False, True)
    tab.post("share/", {"shared": True})
    assert sees(colleague, truth)
    theirs = Tab(truth, colleague)
    assert theirs.send(theirs.prepare(cover=[[0, 1]])).status_code == 403


def test_gold_never_reaches_an_annotator(truth, annotator, colleague, expert):
    GroundTruth.objects.update(gold=True, shared=True)
    assert (sees(annotator, truth), sees(colleague, truth)) == (False, False)
    assert services.start_ground_truth(annotator, truth.video) != truth
    copy = services.fork_ground_truth(truth, expert)
    assert Tab(copy).post("share/", {"shared": True}).status_code == 400


def test_the_last_submission_counts_while_its_author_edits_on(tab, truth, monkeypatch):
    events = []
    monkeypatch.setattr(signals.ground_truth_submitted, "send", events.append)
    tab.edit("a", put=[at(0), at(2)])
    assert [tab.post("submit/").json()["state"] for _ in range(2)] == ["submitted"] * 2
    assert events == [truth]
    assert tab.edit("a", put=[at(9)])["state"] == "draft"
    assert [
        store.read_submission(each).object_count for each in store.submitted_ground_truths(truth.video)
    ] == [3]
    tab.post("submit/")
    assert store.read_submission(truth).object_count == 10


def test_looking_and_seeing_nothing_can_be_submitted_but_not_looking_cannot(tab):
    assert "nothing to submit" in tab.post("submit/").json()["detail"]
    tab.send(tab.prepare(cover=[[0, 100]]))
    assert tab.post("submit/").status_code == 200


def test_too_many_objects_are_refused_before_they_are_built(tab, monkeypatch):
    monkeypatch.setattr(services, "MAX_SUBMITTED_OBJECTS", 99)
    tab.edit("a", put=[at(0), at(99)])
    assert "This has 100" in tab.post("submit/").json()["detail"]


def test_a_fork_has_the_same_keyframes_and_names_the_first_source(tab, truth, colleague, expert):
    tab.send(tab.prepare({"key": "a", "put": [at(0), at(4, outside=True), at(9, 5)]}, cover=[[0, 10]]))
    copy = services.fork_ground_truth(services.fork_ground_truth(truth, colleague), expert)
    assert Tab(copy).tracks() == [{**tab.tracks()[0], "lineage": f"{truth.pk}:a", "client": ""}]
    assert (copy.state, copy.coverage, copy.tracks.get().object_count) == ("draft", [], 5)
    Tab(copy).edit("a", delete=True)
    assert tab.paths() == {"a": {0: 0, 4: 0, 9: 5}}


def test_deleting_takes_the_objects_and_leaves_forks(tab, truth, expert):
    tab.edit("a", put=[at(0)])
    copy = services.fork_ground_truth(truth, expert)
    assert tab.http.delete(tab.url).status_code == 204
    assert list(Object.objects.values_list("ground_truth", flat=True)) == [copy.pk]


def test_annotate_opens_the_same_ground_truth_each_time(client, annotator, colleague, expert, video):
    hidden, shared = services.start_ground_truth(colleague, video), services.start_ground_truth(expert, video)
    services.share_ground_truth(shared, True)
    client.force_login(annotator)
    first, again = (client.post(reverse("groundtruth:start", args=[video.pk]), follow=True) for _ in range(2))
    props = first.context["props"]
    assert props == again.context["props"]
    assert props["groundTruth"] not in (hidden.pk, shared.pk)
    assert (props["readOnly"], props["others"]) == (False, [{"id": shared.pk, "label": "expert"}])


def test_a_video_that_cannot_be_played_is_not_opened(client, annotator, project):
    client.force_login(annotator)
    response = client.post(reverse("groundtruth:start", args=[make_video(project, state="no_file").pk]))
    assert (response.status_code, GroundTruth.objects.count()) == (400, 0)
