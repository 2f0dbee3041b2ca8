import json
from datetime import timedelta

import numpy as np
import pytest
from django.core.management import call_command

from annotator.best import selectors as best
from annotator.best.quality import dashboard
from annotator.best.review.selectors import current_disputes
from annotator.clicks import selectors, services
from annotator.clicks.services import set_player_quality, store_play
from annotator.core.clicks import ClickVerdict
from annotator.core.errors import InputError
from annotator.core.geometry.boxes import iou
from annotator.core.video import write_video
from annotator.exchange.selectors import work_authors
from annotator.groundtruth import models, store
from annotator.groundtruth.models import GroundTruthKind
from annotator.jobs.models import Job
from annotator.projects.models import User
from tests.best.work import submit
from tests.clicks.simulated import simulate_players
from tests.core.consensus.scenes import swim
from tests.factories import ingest_file

FISH = swim(0, 100, x=20, y=100)


@pytest.fixture
def filmed(project, tmp_path):
    """Generated footage of FISH."""

    def picture(x, y, w, h):
        rows, columns = np.mgrid[:240, :320]
        inside = np.hypot((columns - x) / w - 0.5, (rows - y) / h - 0.5) < 0.5
        return np.where(inside[..., None], (250, 200, 40), (20, 70, 110)).astype(np.uint8)

    write_video(tmp_path / "clip.mp4", (picture(*box) for box in FISH.boxes), 10)
    return ingest_file(project, tmp_path / "clip.mp4")


def test_a_play_is_a_ground_truth_of_clicks(video, annotator):
    play = store_play(video, annotator, [10, 15, 20], 5, [20, 10, 10], [[1, 2], [3, 4], [5, 6]])
    stored = store.read_submission(play)
    assert (play.kind, play.state, stored.object_count) == (GroundTruthKind.PLAYED, "submitted", 3)
    assert stored.coverage.frames().tolist() == [10, 15, 20]
    [again] = selectors.load_plays(video)
    assert (again.frames.tolist(), again.points.tolist()) == ([20, 10, 10], [[1, 2], [3, 4], [5, 6]])
    assert selectors.click_verdicts(play) == [ClickVerdict.UNKNOWN] * 3


@pytest.mark.parametrize(
    ("shown", "frames", "points"),
    [([], [], []), ([100], [], []), ([1], [1], []), ([1], [-1], [[0, 0]]), ([1], [1], [[np.nan, 0]])],
)
def test_an_impossible_play_is_refused(video, annotator, shown, frames, points):
    with pytest.raises(InputError):
        store_play(video, annotator, shown, 5, frames, points)


def test_a_player_watches_a_frame_once_and_a_trail_watches_none(video, annotator, expert):
    for user, trail in ((annotator, False), (annotator, False), (expert, True)):
        store_play(video, user, [10, 15, 20], 5, [10], [[1, 2]], trail=trail)
    assert selectors.watchers_per_frame(video)[[9, 10, 12, 20, 30]].tolist() == [0, 1, 1, 1, 0]


def test_play_alone_exports_boxes_and_contours(filmed, tmp_path):
    simulate_players(filmed, FISH)
    Job.objects.all().delete()
    call_command("consolidate", filmed.project.name)
    assert not Job.objects.exists()
    [fish] = best.current_annotation(filmed).tracks
    assert len(fish) > 80
    assert np.mean(iou(fish.boxes, FISH.boxes[fish.frames]) >= 0.5) > 0.9
    call_command("export_annotations", filmed.project.name, format="coco", out=tmp_path / "out")
    [file] = (tmp_path / "out").glob("*.json")
    exported = json.loads(file.read_text())["annotations"]
    assert len(exported) == len(fish)
    assert all(each["segmentation"] for each in exported)


def test_a_track_that_has_not_moved_keeps_its_shapes(filmed, monkeypatch):
    plays = simulate_players(filmed, FISH, seeds=range(12))
    services.consolidate_plays(filmed)
    assert not services.consolidate_plays(filmed)
    monkeypatch.setattr(services, "shape_tracks", lambda *_: pytest.fail("shaped again"))
    set_player_quality(plays[0].author, filmed.project, 0.9)
    assert services.consolidate_plays(filmed)
    assert selectors.crowd_annotation(filmed).tracks[0].contours[40] is not None


def test_plays_share_a_job_that_rests_after_a_heavy_run(video, run_jobs, expert, monkeypatch):
    monkeypatch.setattr(services, "HEAVY_RUN", timedelta())
    monkeypatch.setattr(services, "REST_FACTOR", 100_000)
    plays = simulate_players(video, FISH)
    assert Job.objects.count() == 1
    run_jobs()
    assert np.mean(selectors.click_verdicts(plays[0])) > 0.7
    assert best.current_version(video).track_count == 1

    simulate_players(video, FISH, seeds=[20, 21])
    run_jobs()
    assert services.last_consolidation_job(video).state == "queued"
    services.queue_play_consolidation(video, expert)
    run_jobs()
    assert [job.state for job in Job.objects.filter(kind=services.CONSOLIDATE_PLAYS_JOB)] == ["done"]


def test_old_plays_take_their_players_present_quality(video, annotator, run_jobs):
    store_play(video, annotator, [1], 5, [], [], quality=0.9)
    run_jobs()
    assert selectors.load_plays(video)[0].quality == 0.9
    set_player_quality(annotator, video.project, 0.2)
    assert selectors.load_plays(video)[0].quality == 0.2
    assert services.last_consolidation_job(video).state == "queued"


def test_an_unmarked_fish_is_a_dispute_and_costs_the_annotator_nothing(video, run_jobs, client, expert):
    drawn = submit(video, "ann", swim(0, 100, x=20, y=10))
    simulate_players(video, FISH)
    run_jobs()
    assert best.current_version(video).track_count == 1
    [dispute] = current_disputes(video, settled=False)
    assert [(each["author"], each["tracks"]) for each in dispute.people] == [("Players", 1), ("ann", 0)]
    drawn.refresh_from_db()
    assert drawn.quality is None

    client.force_login(expert)
    for path in ("", "best/", "review/", "heatmap/"):
        assert client.get(f"/videos/{video.pk}/{path}").status_code == 200


def test_single_plays_are_in_no_list(video, run_jobs, client, admin):
    simulate_players(video, FISH)
    run_jobs()
    client.force_login(admin)
    page = client.get(f"/videos/{video.pk}/").text
    assert "8 plays by 8 players" in page
    assert "from the players" in page
    assert "simulated-" not in page
    assert [each.kind for each in video.ground_truths.all()] == [GroundTruthKind.CROWD]
    assert not work_authors(video.project)
    assert not dashboard.quality_by_person(video.project)


def test_an_admin_chooses_the_method(video, run_jobs, client, admin):
    simulate_players(video, FISH)
    run_jobs()
    client.force_login(admin)
    url = f"/api/videos/{video.pk}/clicks/"
    default, paper = (client.get(url, {"method": method}).json() for method in ("default", "paper"))
    assert default["clusters"] != paper["clusters"]
    assert default["tracks"] == paper["tracks"]
    assert client.get(url, {"method": "guess"}).status_code == 400

    client.post(f"/videos/{video.pk}/plays/method/", {"method": "paper"})
    run_jobs()
    now = client.get(url).json()
    assert now["clusters"] == paper["clusters"]
    assert now["tracks"] != default["tracks"]


def test_a_played_video_can_be_deleted(video, run_jobs):
    simulate_players(video, FISH)
    run_jobs()
    video.delete()
    assert not models.GroundTruth.with_hidden.exists()


def idle_guests(video, count):
    for number in range(count):
        store_play(video, User.objects.create(username=f"idle-{number}"), range(0, 100, 2), 5, [], [])


def test_guests_who_never_tap_survey_nothing(filmed):
    idle_guests(filmed, 2)
    call_command("consolidate", filmed.project.name)
    assert best.current_annotation(filmed) is None


def test_guests_who_never_tap_change_nothing_for_those_who_play(filmed):
    def boxes():
        call_command("consolidate", filmed.project.name)
        return [track.boxes.tolist() for track in best.current_annotation(filmed).tracks]

    simulate_players(filmed, FISH, seeds=range(4))
    before = boxes()
    idle_guests(filmed, 6)
    assert boxes() == before and len(before) == 1
