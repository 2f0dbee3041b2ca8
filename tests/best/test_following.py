"""Results follow their inputs by themselves, and only what changed is stored again."""

from dataclasses import replace

import pytest
from django.urls import reverse

from annotator.best import selectors
from annotator.best.models import BestGroundTruth, BestObject
from annotator.best.review.selectors import current_disputes
from annotator.best.review.services import give_ruling
from annotator.best.services import consolidate_project, consolidate_video, queue_pending_projects
from annotator.best.store import read_version
from annotator.core.demo import ANNOTATOR_PROFILES, Reef, simulate_annotator
from annotator.groundtruth import services, store
from annotator.jobs.runner import run_waiting_jobs
from annotator.site.accounts import remove_account
from annotator.surveys.selectors import best_samples
from annotator.videos.periods import set_periods
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.exchange.files import exported
from tests.factories import make_video
from tests.surveys.bay import table

A, B = "Chromis viridis", "Dascyllus aruanus"
FISH, OTHER = swim(0, 60, taxon=A), swim(10, 40, y=100, taxon=B)
PAGES = ("surveys:table", "surveys:plots", "best:disputes", "quality:dashboard", "releases:freeze")


@pytest.fixture
def pages_saying(client, project, admin):
    client.force_login(admin)
    return lambda words: [
        name for name in PAGES if words in client.get(reverse(name, args=[project.pk])).text
    ]


def test_deleted_work_is_out_of_date_everywhere_and_then_gone(project, video, pages_saying, run_jobs):
    submit(video, "ana", FISH, looked=[(0, 60)])
    mistake = submit(video, "ben", swim(70, 90, taxon=B), looked=[(60, 100)])
    consolidate_project(project)
    assert pages_saying("Out of date") == []
    services.delete_ground_truth(mistake)
    assert pages_saying("Out of date") == list(PAGES)
    run_jobs()
    assert (best_samples(project)[0].maxns, pages_saying("Out of date")) == ({A: 1}, [])


def test_what_a_command_left_is_merged_by_the_worker_or_before_an_export(project, video, run_jobs, tmp_path):
    submit(video, "ana", FISH)
    queue_pending_projects(), run_jobs()
    assert best_samples(project)[0].maxns == {A: 1}
    submit(video, "ben", FISH, OTHER)
    exported(tmp_path, "maxn")
    assert table(tmp_path / "maxn.csv", "species") == [(A,), (B,)]


def test_a_vote_that_decides_a_maxn_is_unsettled_until_an_expert_rules(
    project, video, expert, pages_saying, run_jobs, tmp_path
):
    submit(video, "ana", FISH), submit(video, "ben", FISH), submit(video, "cy", FISH, OTHER)
    consolidate_project(project)
    assert {"surveys:table", "releases:freeze"} <= set(pages_saying("1 MaxN value is unsettled"))
    assert "unsettled" in exported(tmp_path / "open", "maxn")
    assert table(tmp_path / "open/maxn.csv", "species", "maxn", "unsettled") == [
        (A, "1", ""),
        (B, "0", "0 to 1"),
    ]

    give_ruling(video, expert, "accept", dispute=current_disputes(video).get(decides_maxn=True).key)
    run_jobs()
    assert pages_saying('id="unsettled"') == []
    assert "unsettled" not in exported(tmp_path / "settled", "maxn")
    assert table(tmp_path / "settled/maxn.csv", "species", "maxn") == [(A, "1"), (B, "1")]


def test_a_release_waits_for_the_merge_and_says_what_was_unsettled(project, video, admin, client):
    submit(video, "ana", FISH)
    consolidate_project(project)
    submit(video, "ben", FISH, OTHER)
    client.force_login(admin)
    url, form = (
        reverse("releases:freeze", args=[project.pk]),
        {"title": "First", "creators": "A lab", "videos": [video.pk]},
    )
    assert "Try again in a moment" in client.post(url, form).text and not project.releases.exists()
    consolidate_project(project)
    page = client.post(url, form).url
    run_waiting_jobs()
    assert "1 value was unsettled" in client.get(page).text


def test_a_dispute_outside_a_new_period_no_longer_unsettles_it(project, video, run_jobs):
    submit(video, "ana", FISH), submit(video, "ben", FISH), submit(video, "cy", FISH, OTHER)
    consolidate_project(project)
    set_periods(video.deployment, [("", 2, 4)])
    assert selectors.stale_video_ids(project) == {video.pk}
    queue_pending_projects(), run_jobs()
    assert (best_samples(project)[0].unsettled, selectors.stale_video_ids(project)) == ({}, set())


def test_a_large_project_is_all_out_of_date_until_its_job_knows_which_videos(project, video, monkeypatch):
    monkeypatch.setattr(selectors, "MAX_VIDEOS_CHECKED", 1)
    videos = [video, make_video(project, "second"), make_video(project, "third")]
    for each, names in zip(videos, ("ab", "ab", "a"), strict=True):
        for name in names:
            submit(each, name, FISH)
    consolidate_project(project)
    set_periods(video.deployment, [("", 2, 6)])
    seen = [selectors.stale_video_ids(project)]
    consolidate_project(project, between_videos=lambda: seen.append(selectors.stale_video_ids(project)))
    assert [*map(len, seen), len(selectors.stale_video_ids(project))] == [3, 1, 0]


def test_removing_an_account_changes_no_count(project, video, admin):
    works = [
        submit(video, name, swim(taxon=A, counts=n)) for name, n in (("ana", 40), ("ben", 12), ("zed", 40))
    ]
    consolidate_project(project)
    remove_account(works[0].author, admin)
    assert consolidate_project(project).startswith("0 of 1")
    assert best_samples(project)[0].maxns == {A: 40}


def test_a_new_version_stores_only_the_fish_that_changed(video, expert, run_jobs):
    submit(video, "ana", FISH, OTHER), submit(video, "ben", FISH, OTHER)
    first = consolidate_video(video)
    give_ruling(video, expert, "correct", frame=10, box=OTHER.boxes[0].tolist(), count=3)
    run_jobs()
    assert BestObject.objects.count() == len(FISH) + 2 * len(OTHER)
    counts = [
        [track.counts[0] for track in each.tracks]
        for each in map(read_version, video.best_ground_truths.all())
    ]
    assert (counts, first.version) == ([[1, 3], [1, 1]], 1)
    for count in (4, 5):
        give_ruling(video, expert, "correct", frame=10, box=OTHER.boxes[0].tolist(), count=count)
        run_jobs()
    assert BestObject.objects.count() == len(FISH) + 2 * len(OTHER)


def test_one_added_box_gives_a_new_version_to_its_own_video_alone(project):
    for number in range(8):
        video, reef = make_video(project, f"clip {number}"), Reef(number, frame_count=100)
        for n in range(3):
            drawn = simulate_annotator(reef.truth(), ANNOTATOR_PROFILES["boxes"], 10 * number + n, reef.size)
            last = submit(video, f"simulated-{n}", *drawn.tracks)
    consolidate_project(project)
    store.discard_ground_truths([last])
    submit(video, "simulated-2", *drawn.tracks, replace(swim(50, 51), key="added"))
    assert consolidate_project(project).startswith("1 of 8")
    assert BestGroundTruth.objects.get(version=2).video == video
