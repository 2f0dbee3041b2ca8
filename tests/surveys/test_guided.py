"""Guided MaxN, through the requests that its screen makes. Fish and proposals are made up."""

import pytest
from django.test import Client
from django.urls import reverse
from django.utils.html import strip_tags

from annotator.best.selectors import current_version
from annotator.best.services import consolidate_video
from annotator.core.annotation import Origin, Track
from annotator.core.attributes import AttributeRole
from annotator.core.survey.samples import miss_rate
from annotator.groundtruth import store
from annotator.groundtruth.answers import record_answer, whole_track_change
from annotator.groundtruth.services import delete_ground_truth, start_ground_truth
from annotator.projects.attributes import add_preset
from annotator.projects.taxa import get_or_create_taxon
from annotator.surveys.exporter import load_frozen_survey, release_samples
from annotator.surveys.guided import selectors
from annotator.surveys.selectors import best_samples
from annotator.videos.models import Period
from annotator.videos.periods import save_period
from tests.best.work import submit
from tests.challenges.hosting import release_of
from tests.exchange.files import exported
from tests.factories import make_member, make_video
from tests.surveys.bay import table
from tests.surveys.test_checking import CORIS
from tests.work.doing import do, make_plan, take


def proposal(start, stop, x):
    frames = range(start, stop)
    boxes = [[x, 40, 20, 20]] * len(frames)
    return Track.of(frames, boxes, origins=Origin.MACHINE, certainty=0.9, lineage=f"detector:{start}-{x}")


def propose(video, *tracks):
    return submit(video, None, *tracks, kind="detected", submitted=False, looked=[(0, video.frame_count)])


class Counter:
    """One person's tab."""

    def __init__(self, user, video, **query):
        self.client, self.deployment, self.query = Client(), video.deployment_id, query
        self.client.force_login(user)

    def send(self, method, route, body=None, **query):
        url = reverse(f"surveys:{route}", args=[self.deployment], query=self.query | query)
        return getattr(self.client, method)(url, body or {}, "application/json").json()

    def step(self, step="look"):
        return self.send("post", "api-guided", {"step": step})

    def at(self, video, frame):
        return self.send("post", "api-guided-frame", in_video=video.pk, frame=frame)

    def count(self, offered, taxon=None, add=0, **changes):
        """Keep the dots, with these changes, and add some."""
        added = {"key": "", "lineage": "", "stage": "", "count": 1, "taxon": taxon}
        fish = [{**each, "taxon": taxon, **changes} for each in offered["fish"]]
        fish += [{**added, "box": [10 + 30 * n, 200, 0, 0]} for n in range(add)]
        return self.send("put", "api-guided-frame", {**offered, "fish": fish})

    def take_back(self, offered):
        return self.send("delete", "api-guided-frame", in_video=offered["video"], frame=offered["frame"])

    def finish(self, taxon=None):
        while (state := self.step())["random_owed"]:
            self.count(state["random"], taxon)
        return self.step("finish")


@pytest.fixture
def coris(project):
    return get_or_create_taxon(project, CORIS).pk


@pytest.fixture
def chapters(project):
    """One fish passes in the first, three meet in the second, and the third is empty."""
    videos = [make_video(project, f"GX0{n}", frame_rate=25, offset=4 * n) for n in range(3)]
    propose(videos[0], proposal(10, 30, 20))
    propose(videos[1], proposal(40, 70, 20), proposal(50, 80, 80), proposal(58, 62, 140))
    propose(videos[2])
    return videos


def surveyed(project):
    for video in project.videos.all():
        consolidate_video(video)
    return best_samples(project)


def fish_of(user, video):
    tracks = store.read_submission(video.ground_truths.get(author=user)).tracks
    return sorted((track.taxon, track.frames.tolist(), int(track.origins[0])) for track in tracks)


def test_a_drop_in_chapters_is_counted_reported_and_checked(
    project, chapters, annotator, expert, client, coris, tmp_path
):
    tab = Counter(annotator, chapters[0])
    first = tab.step()["chosen"]
    assert (first["video"], len(first["fish"])) == (chapters[1].pk, 3) and 58 <= first["frame"] < 62
    assert tab.count(first, coris, add=1)["chosen"]["video"] == chapters[0].pk
    assert fish_of(annotator, chapters[1]) == [
        (CORIS, [first["frame"]], origin) for origin in (Origin.DRAWN, *[Origin.ACCEPTED] * 3)
    ]
    assert "random frames first" in tab.step("finish")["detail"]
    assert tab.finish(coris)["finished"]

    (sample,) = surveyed(project)
    assert (sample.maxns, sample.first_arrival(CORIS), miss_rate([sample])) == ({CORIS: 4}, None, (0, 3))
    assert (sample.surveyed, sample.screened) == pytest.approx((4 / 25, 12 - 4 / 25))
    assert sample.selection == "Guided: 4 frames counted, 3 of them random, and the rest machine-screened"
    client.force_login(expert)
    page = client.get(reverse("surveys:table", args=[project.pk])).text
    assert (
        "0 of 3 random frames (0%; 95% interval 0% to 71%)" in page
        and "0:12 machine-screened" in strip_tags(page)
    )
    (frame,) = client.get(reverse("surveys:api-maxn-frames", args=[sample.place.id])).json()["frames"]
    assert (frame["frame"], len(frame["fish"]), frame["own_work"]) == (first["frame"], 4, False)

    exported(tmp_path / "maxn", "maxn")
    columns = ("surveyed_minutes", "screened_minutes", "partial", "random_frames", "random_frames_higher")
    assert table(tmp_path / "maxn/samples.csv", *columns) == [("0.0027", "0.1973", "true", "3", "0")]
    assert table(tmp_path / "maxn/maxn.csv", "maxn", "first_arrival_minutes") == [("4", "")]
    exported(tmp_path / "dwca", "dwca")
    assert table(tmp_path / "dwca/event.csv", "sampleSizeValue", "samplingEffort") == [
        ("0.0027", "0.00 of 0.20 minutes watched, and 0.20 machine-screened")
    ]

    release = release_of(expert, list(filter(None, map(current_version, chapters))), "First")
    release.refresh_from_db()
    tab.take_back(first)
    (frozen,) = release_samples(release, load_frozen_survey(release))
    assert (frozen.screened, frozen.selection, miss_rate([frozen])) == (
        sample.screened,
        sample.selection,
        (0, 3),
    )


def test_a_sample_that_the_machine_finds_empty_is_no_watched_zero(project, video, expert, client):
    propose(video)
    tab = Counter(expert, video)
    assert tab.step()["chosen"] is None and tab.finish()["finished"]
    (sample,) = surveyed(project)
    assert sample.is_partial and sample.screened == pytest.approx(sample.seconds - sample.surveyed)
    client.force_login(expert)
    assert "not a watched zero" in client.get(reverse("surveys:deployment", args=[video.deployment_id])).text
    assert (
        client.get(reverse("surveys:table", args=[project.pk])).context["lines"][0]["richness"].text == "0†"
    )


def test_a_higher_count_on_a_random_frame_is_a_miss_once_the_count_is_finished(
    project, chapters, annotator, coris
):
    tab = Counter(annotator, chapters[0])
    state = tab.count(tab.step()["chosen"], coris)
    assert tab.step()["random"] == state["random"]  # asking again draws no other
    after = tab.count(state["random"], coris, add=5)
    assert after["chosen"]["frame"] == state["chosen"]["frame"]
    (sample,) = surveyed(project)
    assert (miss_rate([sample]), sample.screened) == ((0, 0), 0) and "not finished" in sample.selection
    tab.finish(coris)
    assert miss_rate(surveyed(project)) == (1, 3)


def test_a_frame_passes_for_random_only_if_it_was_drawn(chapters, annotator):
    tab = Counter(annotator, chapters[0])
    state = tab.count({**tab.step()["chosen"], "chosen_by": "chance"})
    assert (state["answered"][0]["chosen_by"], state["random_owed"]) == ("person", 3)


def test_every_sixth_frame_is_random(project, video, annotator):
    propose(video, *(proposal(10 * n, 10 * n + 5, 20) for n in range(8)))
    tab, due = Counter(annotator, video), []
    state = tab.step()
    for _ in range(7):
        due.append(state["random_due"])
        state = tab.count(state["random" if due[-1] else "chosen"])
    assert due == [False] * 5 + [True, False]


def test_each_period_is_counted_by_itself(project, chapters, annotator, coris):
    periods = [Period(deployment=chapters[0].deployment, start=a, end=b) for a, b in ((0, 5.8), (8, 12))]
    for period in periods:
        save_period(period)
    early, late = (Counter(annotator, chapters[0], period=each.pk) for each in periods)
    first = early.step()["chosen"]
    offered = [first, early.count(first, coris)["chosen"]]
    assert {(each["video"], len(each["fish"])) for each in offered} == {(each.pk, 1) for each in chapters[:2]}
    assert "not in this sample" in early.at(chapters[1], 60)["detail"]
    assert early.finish(coris)["finished"] and not late.step()["finished"]
    first, second = surveyed(project)
    assert (first.surveyed + first.screened, second.screened) == pytest.approx((5.8, 0))


def test_a_frame_that_cannot_be_counted_says_nothing(chapters, annotator):
    tab = Counter(annotator, chapters[0])
    first = tab.step()["chosen"]
    state = tab.send("put", "api-guided-frame", {**first, "fish": None})
    assert state["answered"][0]["skipped"] and state["chosen"]["time"] != first["time"]
    assert chapters[1].ground_truths.get(author=annotator).submitted_revision is None


def test_sending_twice_counts_once_and_a_stale_tab_is_refused(chapters, annotator, coris):
    tab = Counter(annotator, chapters[0])
    first = tab.step()["chosen"]
    assert tab.count(first, coris, add=1) == tab.count(first, coris, add=1)
    assert "another tab" in tab.count(first, coris)["detail"]
    assert len(fish_of(annotator, chapters[1])) == 4


def test_a_confirmed_fish_is_one_fish_and_taking_back_restores_it(project, chapters, annotator, coris):
    add_preset(project, AttributeRole.LIFE_STAGE)
    video, tab = chapters[1], Counter(annotator, chapters[1])
    confirmed = whole_track_change(proposal(40, 70, 20), coris) | {"key": "confirmed"}
    record_answer(start_ground_truth(annotator, video), {"tracks": [confirmed]}, "gallery")
    before, offered = fish_of(annotator, video), tab.at(video, 60)
    assert [each["key"] == "confirmed" for each in offered["fish"]] == [True, False, False]

    (answer,) = tab.count(offered, coris, stage="adult", count=2)["answered"]
    assert [(each["stage"], each["count"]) for each in answer["fish"]] == [("adult", 2)] * 3
    assert surveyed(project)[0].by_stage["adult"].maxns == {CORIS: 6}
    tab.count(answer, coris, count=0)
    assert fish_of(annotator, video) == [(CORIS, [*range(40, 60), *range(61, 70)], Origin.MACHINE)]

    assert tab.take_back(offered)["answered"] == tab.take_back(offered)["answered"] == []
    assert fish_of(annotator, video) == before and tab.at(video, 60) == offered
    assert video.ground_truths.get(author=annotator).coverage == []


def test_two_people_who_count_other_frames_do_not_outvote_each_other(project, chapters, annotator, coris):
    tabs = [
        Counter(user, chapters[0])
        for user in (annotator, make_member(project, "ben"), make_member(project, "cy"))
    ]
    for tab, frame in zip(tabs, (60, 45, 45), strict=True):
        assert tab.step()["answered"] == []
        tab.count(tab.at(chapters[1], frame), coris)
        tab.finish(coris)
    (sample,) = surveyed(project)
    assert (sample.maxns, miss_rate([sample]).frames) == ({CORIS: 3}, 9)
    assert sample.surveyed + sample.screened == pytest.approx(12)


def test_deleting_the_work_leaves_nothing_screened(project, chapters, annotator):
    tab = Counter(annotator, chapters[0])
    tab.finish()
    for ground_truth in annotator.ground_truths.all():
        delete_ground_truth(ground_truth)
    (sample,) = surveyed(project)
    assert (sample.screened, sample.selection, tab.step()["finished"]) == (0, "Not surveyed", False)


def test_footage_that_was_not_searched_is_offered_to_the_detector_and_is_not_screened(
    project, chapters, annotator
):
    tab = Counter(annotator, chapters[0])
    tab.finish()
    make_video(project, "GX03", frame_rate=25, offset=12)
    assert tab.step()["unscreened"] == [{"name": "GX03", "progress": None, "error": ""}]
    assert tab.step("screen")["unscreened"][0]["progress"] == 0
    (sample,) = surveyed(project)
    assert (sample.surveyed + sample.screened, sample.seconds) == pytest.approx((12, 16))


def test_a_long_sample_is_thinned_but_every_frame_gets_its_dots(chapters, annotator, monkeypatch):
    monkeypatch.setattr(selectors, "MAX_CANDIDATE_FRAMES", 100)
    tab = Counter(annotator, chapters[0])
    assert len(tab.step()["chosen"]["fish"]) == 3
    assert [len(tab.at(chapters[1], frame)["fish"]) for frame in range(57, 63)] == [2, 3, 3, 3, 3, 2]


def test_a_blind_task_on_any_chapter_closes_the_sample(chapters, annotator):
    chapters[2].ground_truths.create(author=annotator, blind=True, task_start=0, task_stop=9)
    tab = Counter(annotator, chapters[0])
    assert "done blind" in tab.step()["detail"] and "done blind" in tab.at(chapters[1], 60)["detail"]


def test_no_frame_is_counted_that_the_persons_own_task_would_replace(project, annotator, coris, client):
    video = make_video(project, "drop", frame_rate=25)
    propose(video, proposal(10, 30, 20), proposal(10, 30, 80), proposal(60, 80, 20))
    make_plan(video)
    tab, listing = Counter(annotator, video), reverse("surveys:guided-list", args=[project.pk])
    in_task, task = tab.at(video, 20), take(annotator, project)
    assert "under way" in tab.count(in_task, coris)["detail"]
    assert "Count the next sample" not in tab.client.get(listing).text

    do(task.ground_truth, 200)
    assert "Count the next sample" in tab.client.get(listing).text
    assert "in a task" in tab.count(in_task, coris)["detail"]
    tab.count(tab.step()["chosen"], coris, add=2)
    finished = tab.finish(coris)
    assert finished["finished"] and min(each["frame"] for each in finished["answered"]) >= 50
    assert surveyed(project)[0].maxns == {CORIS: 3, None: 1}


def test_a_sample_that_was_all_done_in_tasks_has_nothing_to_count(project, video, annotator):
    make_plan(video, seconds=None)
    do(take(annotator, project).ground_truth, 200)
    assert "all of this sample in tasks" in Counter(annotator, video).step()["detail"]
