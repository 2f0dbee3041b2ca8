import pytest
from django.core.management import call_command

from annotator.best import selectors
from annotator.best.quality import dashboard
from annotator.best.quality.priors import record_totals
from annotator.best.review import selectors as review
from annotator.best.review.services import give_ruling
from annotator.best.services import consolidate_video
from annotator.groundtruth import store
from annotator.jobs.models import Job
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_video

FISH, LONE = swim(0, 60, taxon="Chromis viridis"), swim(10, 40, y=100)


@pytest.fixture
def api(client, expert, video):
    """Two people agree on one fish, and only the first saw another."""
    submit(video, "a", FISH, LONE), submit(video, "b", FISH)
    consolidate_video(video)
    client.force_login(expert)
    return lambda what, **data: client.post(f"/api/videos/{video.pk}/{what}/", data, "application/json")


def lone(video):
    return review.current_disputes(video).get().key


def fish_count(video):
    return len(selectors.current_annotation(video).tracks)


def test_a_ruling_answers_at_once_repeats_harmlessly_and_can_be_taken_back(api, client, video, run_jobs):
    detail = client.get(f"/api/videos/{video.pk}/disputes/{lone(video)}/").json()
    assert [(p["author"], p["marked"]) for p in detail["people"]] == [("a", True), ("b", False)]
    assert selectors.stretch_disagreement(video, 0, 100) == pytest.approx(1 / 3)
    assert "Review 1 dispute" in client.get(f"/videos/{video.pk}/").text
    assert lone(video) in client.get(f"/projects/{video.project_id}/best/disputes/").text

    first, again = (api("rulings", verdict="reject", dispute=lone(video)).json() for _ in range(2))
    assert (first, first["ruling"]["expert"], Job.objects.count()) == (again, "expert", 1)
    assert client.get(f"/api/videos/{video.pk}/disputes/?settled=false").json()["results"] == []
    run_jobs()
    assert (fish_count(video), selectors.stretch_disagreement(video, 0, 100)) == (1, 0)

    client.delete(f"/api/rulings/{first['ruling']['id']}/")
    assert review.current_disputes(video, settled=False).count() == 1
    run_jobs()
    assert fish_count(video) == 2


def test_an_undisputed_fish_is_renamed_and_a_missed_one_added(api, video, run_jobs):
    api("rulings", verdict="rename", frame=0, box=[0, 0, 40, 20], taxon=None)
    api("rulings", verdict="edit", keyframes=[{"frame": n, "box": [200, 200, 9, 9]} for n in (70, 80)])
    run_jobs()
    tracks = selectors.current_version(video).tracks.all()
    assert [(t.taxon, t.ruled) for t in tracks] == [(None, [[0, 60]]), (None, []), (None, [[70, 81]])]


@pytest.mark.parametrize(
    "asked",
    [
        {"verdict": "accept"},
        {"verdict": "accept", "frame": 99, "box": [0, 0, 9, 9]},
        {"verdict": "rename", "frame": 0, "box": [0, 0, 40, 20], "taxon": 99999},
        {"verdict": "reject", "frame": 0, "box": [0, 0, 40, 20], "start": 70},
        {"verdict": "edit", "keyframes": [{"frame": 100, "box": [0, 0, 9, 9]}]},
    ],
)
def test_a_bad_ruling_is_refused(api, video, asked):
    assert (api("rulings", **asked).status_code, video.rulings.count()) == (400, 0)


def test_gold_prevails_follows_later_rulings_and_measures_only_newcomers(api, client, video, run_jobs):
    def gold_fish():
        return len(store.read_submission(video.ground_truths.get(gold=True)).tracks)

    refusal = api("gold", start=0, stop=50)
    assert (refusal.status_code, refusal.json()["disputes"][0]["key"]) == (409, lone(video))
    accepted = api("rulings", verdict="accept", dispute=lone(video)).json()["ruling"]["id"]
    run_jobs()
    stretch = api("gold", start=0, stop=50).json()["id"]
    newcomer = submit(video, "c", FISH, swim(0, 30, y=200)).author_id
    run_jobs()
    assert (gold_fish(), fish_count(video), review.current_disputes(video, settled=False).count()) == (
        2,
        2,
        0,
    )
    authors = video.ground_truths.filter(gold=False).values_list("author", flat=True)
    assert [who for who in authors if record_totals(video.project)[who][0].gold.found] == [newcomer]
    assert client.delete(f"/api/rulings/{accepted}/").status_code == 400

    rejected = api("rulings", verdict="reject", dispute=lone(video)).json()["ruling"]["id"]
    run_jobs()
    assert (gold_fish(), fish_count(video)) == (1, 1)
    client.delete(f"/api/rulings/{rejected}/")
    run_jobs()
    assert (gold_fish(), fish_count(video)) == (2, 2)
    client.delete(f"/api/gold/{stretch}/")
    assert not video.ground_truths.filter(gold=True)


def test_a_ground_truth_is_marked_and_unmarked_as_gold(api, client, video, run_jobs):
    second = video.ground_truths.get(author__username="b")
    for answer, fish in (("yes", 1), ("no", 2)):
        client.post(f"/ground-truths/{second.pk}/gold/", {"gold": answer})
        run_jobs()
        assert fish_count(video) == fish


@pytest.mark.django_db(transaction=True)
def test_rulings_on_two_real_annotations_outlive_a_third_person(samples, project, expert, run_jobs):
    video = make_video(project, "pair", frame_count=1000)
    one, other = sorted(samples.rglob("07baf8*.xml"))

    def imports(name, path):
        call_command("import_annotations", project.name, str(path), user=name, video=video.name)

    imports("first", one), imports("second", other)
    consolidate_video(video)
    found = list(review.current_disputes(video))
    presence = [dispute for dispute in found if dispute.kind == "presence"]
    assert len(presence) >= 2
    rejected = presence[::2]
    for dispute in sorted(found, key=rejected.__contains__):
        give_ruling(video, expert, "reject" if dispute in rejected else "accept", dispute=dispute.key)
    run_jobs()

    def objects():
        return set(
            selectors.current_version(video).best_objects.filter(ruled=True).values_list("frame", "x", "y")
        )

    ruled = objects()
    assert ruled and not review.current_disputes(video, settled=False)
    imports("third", one)
    best = consolidate_video(video)
    assert (best.people, {frame for frame, *_ in objects()}) == (3, {frame for frame, *_ in ruled})
    assert not any(best.best_objects.filter(frame=d.frame, x=d.box[0], y=d.box[1]) for d in rejected)
    assert not review.current_disputes(video, settled=False)


def test_a_count_is_settled_by_a_number_or_by_taking_a_persons(client, expert, video, run_jobs):
    works = [
        submit(video, name, swim(taxon="Chromis viridis", counts=n)) for name, n in (("a", 5), ("b", 50))
    ]
    consolidate_video(video)
    client.force_login(expert)
    dispute = lone(video)

    def count_after(**ruling):
        url = f"/api/videos/{video.pk}/rulings/"
        summary = client.post(url, {"dispute": dispute, **ruling}, "application/json").json()["ruling"][
            "summary"
        ]
        run_jobs()
        [track] = selectors.current_annotation(video).tracks
        return summary, set(track.counts), review.current_disputes(video, settled=False).count()

    assert count_after(verdict="correct", occluded=True) == ("Corrected to partly hidden", {5}, 1)
    assert count_after(verdict="correct", count=17, start=3, stop=4) == ("Corrected to 17 fish", {5, 17}, 1)
    assert count_after(verdict="edit", ground_truth=works[1].pk) == ("", {17, 50}, 0)
    assert count_after(verdict="correct", count=20) == ("Corrected to 20 fish", {20}, 0)


def test_a_corrected_count_counts_in_peoples_accuracy(project, video, expert, run_jobs):
    for name, count in (("right", 5), ("wrong", 50)):
        submit(video, name, swim(counts=count))
    consolidate_video(video)
    give_ruling(video, expert, "correct", dispute=lone(video), count=5)
    run_jobs()
    invented = {
        each.user.username: each.record.overall.invented for each in dashboard.quality_by_person(project)
    }
    assert invented == pytest.approx({"right": 0, "wrong": 0.9}, abs=0.05)


def test_counting_a_fish_that_may_not_be_one_accepts_it(api, video, run_jobs):
    api("rulings", verdict="correct", dispute=lone(video), count=3)
    run_jobs()
    counts = [track.counts[0] for track in selectors.current_annotation(video).tracks]
    assert (counts, review.current_disputes(video, settled=False).count()) == ([1, 3], 0)


def test_a_fish_that_is_added_again_from_another_tab_is_one_fish(api, video, run_jobs):
    for x in (200, 202):
        api("rulings", verdict="edit", keyframes=[{"frame": 70, "box": [x, 200, 30, 20]}])
        run_jobs()
    assert fish_count(video) == 3


def test_an_attribute_is_corrected_and_removed(api, video, run_jobs):
    for attributes, left in (({"stage": "adult", "sex": "f"},) * 2, ({"sex": None}, {"stage": "adult"})):
        api("rulings", verdict="correct", frame=0, box=[0, 0, 40, 20], attributes=attributes)
        run_jobs()
        assert selectors.current_annotation(video).tracks[0].attributes == left


def test_the_person_whom_the_expert_upholds_is_ranked_best(project, video, expert, run_jobs):
    common = [swim(0, 60, y=30 * n) for n in range(3)]
    hard = [swim(10, 50, x=150, y=30 * n) for n in range(4)]
    submit(video, "sharp", *common, *hard), submit(video, "b", *common), submit(video, "c", *common)
    consolidate_video(video)
    assert dashboard.quality_by_person(project)[0].user.username == "sharp"
    for dispute in list(review.current_disputes(video)):
        give_ruling(video, expert, "accept", dispute=dispute.key)
    run_jobs()
    *others, best = dashboard.quality_by_person(project)
    assert (best.user.username, round(best.record.overall.invented)) == ("sharp", 0)
    assert [each.record.miss_rate > 0.4 for each in others] == [True, True]


def test_rejecting_one_fish_of_somebody_who_worked_alone_does_not_make_them_a_spammer(
    project, video, expert, run_jobs
):
    fish = [swim(0, 60, y=25 * n) for n in range(8)]
    submit(video, "alone", *fish)
    consolidate_video(video)
    give_ruling(video, expert, "reject", frame=0, box=fish[0].boxes[0].tolist())
    run_jobs()
    [alone] = dashboard.quality_by_person(project)
    assert (alone.is_ignored, round(alone.record.overall.found), fish_count(video)) == (False, 7, 7)
