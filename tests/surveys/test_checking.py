"""A second person checks a sample's MaxN frames, and MaxN is taken by life stage."""

from itertools import count

import pytest
from django.urls import reverse

from annotator.best.models import Ruling
from annotator.best.selectors import current_version
from annotator.best.services import consolidate_video
from annotator.comments.models import Comment
from annotator.comments.services import add_reply
from annotator.core.annotation import Track
from annotator.core.attributes import AppliesTo, AttributeRole
from annotator.groundtruth.store import store_submission
from annotator.projects.attributes import add_preset, save_attribute
from annotator.projects.models import User
from annotator.site.accounts import remove_account
from annotator.surveys.models import Check, Tally
from annotator.surveys.selectors import best_samples
from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.models import Video, VideoState
from annotator.videos.periods import set_periods
from tests.best.work import submit
from tests.challenges.hosting import release_of
from tests.core.consensus.scenes import swim
from tests.exchange.files import exported
from tests.factories import give_password, make_video
from tests.surveys.bay import table

CORIS, CARANX = "Coris gaimard", "Caranx ignobilis"
KEYS = (f"key-{n}" for n in count())


def dot(frame, x, stage=None, taxon=CORIS, count=1):
    attributes = {"stage": stage} if stage else {}
    return Track.of([frame], [[x, 50, 0, 0]], taxon=taxon, counts=count, attributes=attributes)


class Checker:
    """Does through the API what the screen does."""

    def __init__(self, client, user, deployment):
        client.force_login(user)
        self.client, self.deployment = client, deployment

    def frames(self, **query):
        return self.client.get(reverse("surveys:api-maxn-frames", args=[self.deployment.pk]), query).json()

    def at(self, frame, taxon=CORIS):
        taxon = self.deployment.project.taxa.get(name=taxon).pk
        return next(f for f in self.frames()["frames"] if (f["frame"], f["taxon"]) == (frame, taxon))

    def statuses(self):
        return [(each["frame"], each["status"]) for each in self.frames()["frames"]]

    def answer(self, shown, *corrections, key=None, **more):
        seen = {}
        for fish in shown["fish"]:
            seen[fish["stage"]] = seen.get(fish["stage"], 0) + fish["count"]
        body = {"key": key or next(KEYS), "frame": shown["frame"], "taxon": shown["taxon"], "seen": seen}
        body |= {"corrections": [{"added": False, **each} for each in corrections], **more}
        url = reverse("surveys:api-checks", args=[shown["video"]])
        return self.client.post(url, body, content_type="application/json")

    def merge(self):
        for video in self.deployment.videos.all():
            consolidate_video(video)


def missed(shown, x, stage=""):
    return {"box": [x, 50, 0, 0], "added": True, "taxon": shown["taxon"], "stage": stage, "count": 1}


@pytest.fixture
def life_stage(project):
    return add_preset(project, AttributeRole.LIFE_STAGE)


@pytest.fixture
def drop(project, life_stage):
    """Coris peaks on frame 10 of the first chapter, and its juveniles on frame 30 of the second."""
    deployment = get_or_create_deployment(project, "D1")
    first, second = (make_video(project, name, deployment=deployment) for name in ("GX010042", "GX020042"))
    adults = [dot(10, x, "adult") for x in (20, 60, 100)]
    submit(first, "ana", *adults, dot(10, 140, "juvenile"), dot(10, 180, taxon=CARANX), dot(20, 9, "adult"))
    submit(second, "ana", dot(30, 20, "juvenile", count=2), dot(30, 60, "adult"))
    for video in (first, second):
        consolidate_video(video)
    return deployment


@pytest.fixture
def checker(client, expert, drop):
    return Checker(client, expert, drop)


def by_stage(folder, *more, release=()):
    exported(folder, "maxn", *release)
    return table(folder / "maxn_by_stage.csv", "species", "stage", "maxn", *more)


@pytest.mark.parametrize("source", ["best", "ana"])
def test_each_stage_has_its_own_maxn_on_its_own_frame(drop, tmp_path, source):
    assert by_stage(tmp_path, "video", "frame", release=("--source", source)) == [
        (CORIS, "adult", "3", "GX010042", "10"),
        (CORIS, "juvenile", "2", "GX020042", "30"),
        (CARANX, "not recorded", "1", "GX010042", "10"),
    ]
    assert table(tmp_path / "maxn.csv", "species", "maxn") == [(CARANX, "1"), (CORIS, "4")]
    assert "checked" not in (tmp_path / "maxn.csv").read_text()


def test_a_period_limits_stages_and_frames_to_check(checker, drop, tmp_path):
    set_periods(drop, [("late", drop.videos.get(name="GX020042").offset, None)])
    assert by_stage(tmp_path) == [(CORIS, "adult", "1"), (CORIS, "juvenile", "2")]
    assert checker.statuses() == [(30, "open")]


def test_stages_follow_their_definition(checker, life_stage, tmp_path, run_jobs):
    checker.answer(checker.at(30))
    life_stage.choices = [["adult", "AD"], ["juvenile", "J"]]
    save_attribute(life_stage)
    assert by_stage(tmp_path, "checked")[:2] == [(CORIS, "AD", "3", ""), (CORIS, "J", "2", "confirmed")]
    run_jobs()
    assert all("AD" in tally.stages for tally in Tally.objects.all())
    life_stage.delete()
    exported(tmp_path, "maxn")
    assert not (tmp_path / "maxn_by_stage.csv").exists()


def test_confirming_shows_in_the_survey_and_the_exports(checker, project, expert, tmp_path):
    assert checker.statuses() == [(10, "open"), (10, "open"), (30, "open")]
    shown = checker.at(10)
    assert shown["values"] == [{"stage": None, "maxn": 4}, {"stage": "adult", "maxn": 3}]
    assert [fish["marks"] for fish in shown["fish"]] == [
        [{"author": "ana", "number": n}] for n in range(1, 5)
    ]
    for _ in range(2):
        assert checker.answer(shown, key="twice").status_code == 204
    name = expert.username
    assert [row[3:] for row in by_stage(tmp_path, "checked", "checked_by")] == [
        ("confirmed", name),
        ("", ""),
        ("", ""),
    ]
    assert table(tmp_path / "maxn.csv", "species", "checked_by") == [(CARANX, ""), (CORIS, name)]
    assert table(tmp_path / "samples.csv", "checked", "checked_by") == [("1 of 2", name)]
    assert table(tmp_path / "checks.csv", "frame", "fish_before", "fish_after") == [("10", "4", "4")]
    exported(tmp_path, "dwca")
    remarks = table(tmp_path / "occurrence.csv", "occurrenceRemarks")[1][0]
    assert "MaxN by life stage: adult 3, juvenile 2. MaxN checked by a second person on" in remarks
    assert name not in remarks
    columns = ("measurementType", "measurementValue", "measurementValueID")
    assert table(tmp_path / "extendedmeasurementorfact.csv", *columns)[-5:] == [
        ("MaxN", "4", ""),
        ("Life stage", "adult", "http://vocab.nerc.ac.uk/collection/S11/current/S1116/"),
        ("Life stage", "juvenile", "http://vocab.nerc.ac.uk/collection/S11/current/S1127/"),
        ("MaxN by life stage: adult", "3", ""),
        ("MaxN by life stage: juvenile", "2", ""),
    ]

    def page(route, subject, **query):
        return checker.client.get(reverse(f"surveys:{route}", args=[subject.pk]), query)

    assert page("deployment", checker.deployment).text.count(f"Confirmed by {name}") == 2
    totals = [page("table", project, stage=stage).context for stage in ("", "adult", "juvenile")]
    assert [(each["total"], each["checked"]) for each in totals] == [(5, 1), (3, 1), (2, 0)]
    found = page("table", project, stage="adult", species=CORIS).context["lines"][0]["found"]
    assert len(found["boxes"]) == 3


@pytest.mark.parametrize("applies_to", list(AppliesTo))
@pytest.mark.parametrize(
    ("correct", "coris", "adults"),
    [
        (lambda f: [f["fish"][0] | {"count": 0}], 3, 2),
        (lambda f: [f["fish"][0] | {"count": 7}], 10, 9),
        (lambda f: [f["fish"][3] | {"stage": "adult"}], 4, 4),
        (lambda f: [f["fish"][0] | {"taxon": f["others"][0]["taxon"]}], 3, 2),
        (lambda f: [f["others"][0] | {"taxon": f["taxon"], "stage": "adult"}], 5, 4),
        # Missed fish so close to a marked one, and to each other, that they could be taken for one.
        (lambda f: [missed(f, 22, "adult"), missed(f, 220, "adult"), missed(f, 222)], 7, 5),
    ],
)
def test_a_correction_becomes_the_maxn(checker, project, life_stage, applies_to, correct, coris, adults):
    life_stage.applies_to = applies_to.value
    life_stage.save()
    shown = checker.at(10)
    assert checker.answer(shown, *correct(shown)).status_code == 204
    assert checker.at(10)["status"] == "merging"
    checker.merge()
    [sample] = best_samples(project)
    assert (sample.maxns[CORIS], sample.by_stage["adult"].maxns[CORIS]) == (coris, adults)
    assert checker.at(10)["status"] == sample.check_of(CORIS).status == "corrected"


def test_a_correction_can_move_the_maxn_to_a_frame_that_nobody_checked(checker, project, tmp_path):
    shown = checker.at(10)
    checker.answer(shown, *(fish | {"count": 0} for fish in shown["fish"][:2]), key="undone")
    checker.merge()
    [sample] = best_samples(project)
    assert (sample.results[CORIS].frame, sample.maxns[CORIS], sample.checked) == (30, 3, [])
    checker.client.delete(reverse("surveys:api-check", args=[shown["video"], "undone"]))
    checker.answer(shown, *(fish | {"count": 0} for fish in shown["fish"][:2]), key="undone")  # a late repeat
    checker.merge()
    assert (best_samples(project)[0].maxns[CORIS], checker.at(10)["status"]) == (4, "open")


def test_a_followed_fish_is_rejected_on_every_frame(client, expert, project, video):
    submit(video, "ana", swim(0, 20, taxon=CORIS), swim(5, 15, y=100, taxon=CORIS))
    consolidate_video(video)
    checker = Checker(client, expert, video.deployment)
    shown = checker.at(5)
    checker.answer(shown, shown["fish"][1] | {"count": 0})
    checker.merge()
    assert best_samples(project)[0].maxns == {CORIS: 1}


def test_two_checkers_do_not_add_one_missed_fish_twice(checker, project):
    shown = checker.at(10)
    checker.answer(shown, missed(shown, 220))
    for _ in ("before the merge", "after it"):
        refused = checker.answer(shown, missed(shown, 240))
        assert (refused.status_code, "Check it again" in refused.json()["detail"]) == (400, True)
        checker.merge()
    assert best_samples(project)[0].maxns[CORIS] == 5


def test_a_bad_correction_stores_none_of_the_others(checker):
    shown = checker.at(10)
    assert checker.answer(shown, missed(shown, 220), missed(shown, 260, "larva")).status_code == 400
    assert not Ruling.objects.exists() and not Check.objects.exists()


def test_a_check_goes_stale_when_its_maxn_changes_but_not_in_a_release(checker, expert, admin, tmp_path):
    checker.answer(checker.at(30))
    videos = list(checker.deployment.videos.order_by("name"))
    release = release_of(admin, list(map(current_version, videos)), "First")
    videos[1].ground_truths.all().delete()
    submit(videos[1], "ana", dot(30, 20, "juvenile", count=3))
    checker.merge()
    assert checker.at(30)["status"] == "changed since"
    assert by_stage(tmp_path, "checked", "checked_by")[1] == (CORIS, "juvenile", "3", "changed since", "")
    remove_account(expert, admin)
    frozen = by_stage(tmp_path, "checked_by", release=("--release", release.title))
    assert frozen[1] == (CORIS, "juvenile", "2", expert.username)
    assert expert.username.startswith("former-member")


def test_a_fish_goes_back_to_whoever_marked_it(checker, project):
    give_password("ana")
    shown = checker.at(10)
    note = {"text": "Is this a juvenile?", "frame": 10, "box": shown["fish"][1]["box"]}
    for _ in range(2):
        assert checker.answer(shown, key="note", note=note).status_code == 204
    comment = Comment.objects.get()
    assert comment.sent_back_at and comment.ground_truth.author.username == "ana"
    assert comment.ground_truth.tracks.get(key=comment.track).number == 2
    assert (checker.at(10)["status"], best_samples(project)[0].checked) == ("sent back", [])


@pytest.mark.parametrize("is_deactivated", [False, True])
def test_nothing_goes_back_to_somebody_who_cannot_sign_in(checker, is_deactivated):
    if is_deactivated:
        give_password("ana")
        User.objects.filter(username="ana").update(is_active=False)
    shown = checker.at(10)
    refusal = checker.answer(shown, note={"text": "Two?", "frame": 10}).json()["detail"]
    assert "ana cannot sign in" in refusal and "Correct the fish yourself" in refusal
    assert not Comment.objects.exists() and checker.at(10)["status"] == "open"


@pytest.mark.parametrize("answer", ["resolves", "submits", "deletes the work", "is deactivated"])
def test_a_frame_comes_back_to_its_checker_however_it_is_answered(checker, project, expert, answer):
    def overview():
        return checker.client.get(reverse("projects:home", args=[project.pk])).text

    shown = checker.at(30)
    submit(
        Video.objects.get(pk=shown["video"]), "ben", dot(30, 20, "juvenile", count=2), dot(30, 60, "adult")
    )
    checker.merge()
    give_password("ana")
    give_password("ben")
    checker.answer(shown, note={"text": "Surely an adult?", "frame": 30, "box": shown["fish"][0]["box"]})
    checker.answer(checker.at(10))
    checker.answer(checker.at(10, CARANX))
    assert "1 life stage not checked" in checker.client.get(reverse("surveys:table", args=[project.pk])).text

    first, last = Comment.objects.all()
    add_reply(first, first.ground_truth.author, "a", "It has the juvenile's bars", "resolve")
    assert not checker.at(30)["answered"] and "Back for you" not in overview()
    if answer == "resolves":
        add_reply(last, last.ground_truth.author, "b", action="resolve")
    elif answer == "submits":
        store_submission(last.ground_truth)
    elif answer == "is deactivated":
        User.objects.filter(pk=last.ground_truth.author_id).update(is_active=False)
    else:
        last.ground_truth.delete()
    back = checker.at(30)
    assert (back["status"], back["answered"]) == ("sent back", True)
    assert [each["text"] for each in back["thread"]] == ["Surely an adult?", "It has the juvenile's bars"]
    assert "Back for you" in overview() and "has the juvenile" in overview()
    checker.answer(back)
    assert "Back for you" not in overview() and checker.at(30)["thread"] == []


def test_nobody_checks_their_own_count(client, expert, video):
    submit(video, expert.username, dot(10, 20))
    consolidate_video(video)
    checker = Checker(client, expert, video.deployment)
    assert checker.at(10)["own_work"] and checker.at(10)["own_import"]
    assert "second person" in checker.answer(checker.at(10)).json()["detail"]


def test_a_frame_with_no_footage_cannot_be_checked(checker):
    shown = checker.at(30)
    Video.objects.filter(pk=shown["video"]).update(state=VideoState.NO_FILE)
    assert (checker.frames()["without_footage"], checker.answer(shown).status_code) == (1, 400)


def test_a_blind_task_keeps_the_frames_from_its_expert(checker, expert):
    shown = checker.at(30)
    submit(Video.objects.get(pk=shown["video"]), expert.username, submitted=False, blind=True)
    assert "blind" in checker.frames()["detail"]
    assert checker.answer(shown).status_code == 400
