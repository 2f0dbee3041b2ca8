"""Imports and exports tell the time by the video's own frames, and tell namesakes apart by their cameras."""

import json

import numpy as np
import pytest
from django.core.management import CommandError

from annotator.best.models import ReleasedVideo
from annotator.best.releases.services import freeze_release
from annotator.best.services import consolidate_video
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth
from annotator.videos.metadata import edit_video
from tests.core.video.clips import make_clip
from tests.exchange.files import biigle, exported, imported, lifeclef
from tests.factories import ingest_file, make_video
from tests.surveys.bay import table

GOBY = "Gobius niger"


def latest_tracks():
    work = store.read_ground_truth(GroundTruth.objects.latest("pk"))
    return [track.frames.tolist() for track in work.tracks]


def viame(path, fps, frames, by="dive"):
    rows = [f"1,,{frame},0,0,9,9,1,-1,{GOBY},1" for frame in frames]
    path.write_text("\n".join([f"# metadata,fps: {fps},exported_by: {by}", *rows]))
    return path


@pytest.fixture
def dropped(project, tmp_path):
    """One second at 30 frames a second, two seconds lost, and one more second."""
    return ingest_file(project, make_clip(tmp_path / "clip.mp4", 60, rate=30, times=np.r_[0:30, 90:120] / 30))


def test_a_stream_whose_clock_jumps_has_its_real_length_and_a_warning(project, tmp_path):
    times = np.arange(50) / 25 + 3600 * (np.arange(50) >= 25)
    video = ingest_file(project, make_clip(tmp_path / "clip.mkv", 50, times=times))
    assert (video.seconds, video.frame_rate) == pytest.approx((2, 25))
    assert [warning[:54] for warning in video.warnings] == [
        "The file's clock jumps ahead by 3,600.0 s at frame 25."
    ]


def test_biigle_times_are_a_players_when_the_picture_starts_after_the_sound(project, samples):
    ingest_file(project, samples / "reports/biigle-late/late.mp4")
    imported(samples / "reports/biigle-late/report.csv")
    assert latest_tracks() == [[30]]


def test_the_true_rate_moves_no_frame_of_dive_or_viame(project, tmp_path):
    make_video(project, frame_count=200, frame_rate=5, file_rate=25)
    imported(viame(tmp_path / "clip.csv", 25, range(100, 105)))
    assert latest_tracks() == [[100, 101, 102, 103, 104]]
    for name in ("viame", "dive", "csv"):
        exported(tmp_path / name, name, "--source", "ana")
    text = (tmp_path / "viame/clip.csv").read_text()
    assert "fps: 25," in text and "1,00:00:04.000000,100," in text
    assert json.loads((tmp_path / "dive/clip.json").read_text())["fps"] == 25
    assert table(next((tmp_path / "csv").iterdir()), "frame", "seconds")[0] == ("100", "20")


@pytest.mark.parametrize(("by", "frame"), [("dive", 50), ("Shoalmark", 10)])
def test_an_earlier_export_at_the_true_rate_keeps_its_frames(project, tmp_path, by, frame):
    make_video(project, frame_rate=5, file_rate=25)
    imported(viame(tmp_path / "clip.csv", 5, [10], by))
    assert latest_tracks() == [[frame]]


def test_a_fish_counted_faster_than_the_frames_come_stays_one_fish(project, tmp_path):
    make_video(project, frame_rate=5)
    assert "the fullest was kept (3 objects)" in imported(viame(tmp_path / "clip.csv", 25, range(100, 105)))
    assert latest_tracks() == [[20, 21]]


@pytest.mark.parametrize("name", ["viame", "dive"])
def test_dropped_frames_are_passed_over_both_ways(dropped, tmp_path, name):
    imported(viame(tmp_path / "clip.csv", 30, [29, 90, 119]))
    assert latest_tracks() == [[29, 30, 59]]
    edit_video(dropped, frame_rate=dropped.frame_rate / 2)
    exported(tmp_path / "out", name, "--source", "ana")
    text = next((tmp_path / "out").iterdir()).read_text()
    assert ("1,00:00:03.000000,90," if name == "viame" else '"begin":29,"end":119') in text
    imported(tmp_path / "out", user="ben")
    assert latest_tracks() == [[29, 30, 59]]


@pytest.mark.parametrize("earlier", [False, True])
def test_a_release_gives_the_times_of_its_day(dropped, expert, run_jobs, tmp_path, earlier):
    imported(lifeclef(tmp_path / "clip.xml", (29, 0, GOBY), (30, 0, GOBY)))
    freeze_release(dropped.project, [consolidate_video(dropped)], expert, title="First", creators=["Ana"])
    run_jobs()
    if earlier:
        (row,) = ReleasedVideo.objects.all()
        row.clip = {key: value for key, value in row.clip.items() if "timing" not in key}
        row.save()
    edit_video(dropped, frame_rate=5)
    exported(tmp_path / "out", "csv", "--release", "First")
    assert table(next((tmp_path / "out").iterdir()), "seconds") == [("0.967",), ("3",)]


@pytest.fixture
def rig(project):
    return {camera: make_video(project, camera=camera) for camera in ("Left", "Right")}


def annotated_camera():
    return GroundTruth.objects.latest("pk").video.camera.name


@pytest.mark.parametrize(
    ("file", "video", "camera"),
    [
        ("work/clip.xml", "", "Left"),
        ("right/clip.xml", "", "Right"),
        ("work/clip.xml", "Test site/clip", "Left"),
        ("work/clip.xml", "Test site/Right/clip.MP4", "Right"),
        ("work/clip.xml", "Right/clip", "Right"),
    ],
)
def test_a_name_that_two_cameras_share_is_the_counted_ones_unless_the_other_is_named(
    rig, tmp_path, file, video, camera
):
    report = imported(lifeclef(tmp_path / file, (1, 0, GOBY)), "--video", video)
    assert annotated_camera() == camera
    assert ("the counted camera's was taken" in report) == (camera == "Left" and not video)


def test_biigles_folders_name_the_camera(rig, tmp_path):
    imported(biigle(tmp_path / "report.csv", {"video_filename": "Test site/Right/clip.mp4"}))
    assert annotated_camera() == "Right"


def test_a_name_in_two_deployments_is_never_guessed(rig, project, tmp_path):
    make_video(project, deployment=project.deployments.create(name="Other"))
    with pytest.raises(CommandError, match="'Test site/Left/clip' or 'Test site/Right/clip' or 'Other/clip'"):
        imported(lifeclef(tmp_path / "clip.xml", (1, 0, GOBY)))


@pytest.mark.parametrize("name", ["lifeclef", "coco", "csv", "cvat", "mot", "viame", "dive", "yolo"])
def test_two_cameras_namesakes_come_back_from_an_export_to_their_own_cameras(rig, tmp_path, name):
    for frame, camera in enumerate(rig):
        imported(lifeclef(tmp_path / camera / "clip.xml", (frame, 0, GOBY)))
    exported(tmp_path / "out", name, "--source", "ana")
    imported(tmp_path / "out", user="ben")
    back = {
        work.video: store.read_ground_truth(work)
        for work in GroundTruth.objects.filter(author__username="ben")
    }
    assert [back[video].tracks[0].frames.tolist() for video in rig.values()] == [[0], [1]]
