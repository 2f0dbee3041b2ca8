"""What an EventMeasure export says of cameras, places and periods, and what it leaves alone."""

import pytest
from django.core.management import CommandError

from annotator.core.formats.interface import SourceFile
from annotator.exchange.reader import sources_from_uploads
from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.models import UNSORTED, Period, Video
from annotator.videos.periods import set_periods
from tests.core.video.clips import make_clip, numbered
from tests.exchange.files import imported, run, zipped
from tests.factories import make_video
from tests.surveys.bay import write_bay

TWO_DROPS = [("dropA", 0, 60), ("dropB", 180, 240)]


def periods(**where):
    rows = Period.objects.filter(**where).values_list("name", "start", "end")
    return [(name, round(start, 3), end and round(end, 3)) for name, start, end in rows]


def places(deployment):
    videos = Video.objects.filter(deployment__name=deployment)
    return {video.name: (video.camera.name, video.camera.counted, video.offset) for video in videos}


def test_each_period_of_an_opcode_is_kept_once(project, samples):
    for _ in range(2):
        assert "differ" not in imported(samples / "reports/em-periods")
        assert periods() == TWO_DROPS


@pytest.mark.parametrize(
    ("before", "after", "differ"),
    [
        ([("", 0, 240)], TWO_DROPS, False),
        ([("", 10, 200)], [("", 10, 200)], True),
        ([("dropA", 5, 50)], [("dropA", 5, 50), TWO_DROPS[1]], True),
        ([("Renamed", 0, 60), ("dropB", 180, None)], [("Renamed", 0, 60), TWO_DROPS[1]], False),
    ],
    ids=["merged by an earlier release", "from a table", "corrected", "renamed or open"],
)
def test_periods_that_people_have_set_stay(project, samples, before, after, differ):
    set_periods(get_or_create_deployment(project, "DAY1"), before)
    assert ("differ from those already set" in imported(samples / "reports/em-periods")) == differ
    assert periods() == after


def test_the_other_tables_of_an_export_go_with_its_points_in_a_folder_or_a_zip(project, samples, tmp_path):
    paths = sorted((samples / "reports/em-folder").iterdir())
    archive = zipped(tmp_path / "bay.zip", {path.name: path.read_bytes() for path in paths})
    for given in ([paths[0].parent], paths, [archive]):
        assert "3D points of an OpCode with no points and no period were skipped" in imported(*given)
    uploads = sources_from_uploads([SourceFile(path.name, path) for path in paths])
    assert [source.name for source in uploads] == ["Bay_Points.txt"]
    with pytest.raises(CommandError, match="together with its export's Points file"):
        imported(paths[0])


@pytest.mark.parametrize("home", [UNSORTED, "1"])
def test_footage_that_was_added_first_is_sorted_into_its_cameras(project, tmp_path, home):
    deployment = get_or_create_deployment(project, home)
    for name in ("R1", "L3", "L2", "L1"):
        make_video(project, name, deployment=deployment, frame_count=600, frame_rate=10)
    points, *_ = write_bay(tmp_path)
    points.write_text(points.read_text().rpartition("2\tL1")[0])
    period = tmp_path / "Bay_Period.txt"
    period.write_text("".join(period.read_text().splitlines(keepends=True)[:2]))
    imported(tmp_path)
    left = "Left" if home == UNSORTED else "Camera 1"
    assert places("1") == {
        **{name: (left, True, offset) for name, offset in (("L1", 0), ("L2", 60), ("L3", 120))},
        "R1": ("Right", False, 0),
    }
    assert periods() == [("", 30, 90)]


def test_a_period_lands_on_its_frames_wherever_a_person_has_placed_the_file(project, samples):
    day = get_or_create_deployment(project, "DAY1")
    make_video(project, "cam", deployment=day, frame_count=7500, frame_rate=5, file_rate=25, offset=100)
    imported(samples / "reports/em-periods")
    assert places("DAY1")["cam"][2] == 100
    assert periods() == [("dropA", 100, 400), ("dropB", 1000, 1300)]


def test_points_go_on_the_left_cameras_namesake_which_is_then_counted(project, samples):
    day = get_or_create_deployment(project, "DAY1")
    _, left = (
        make_video(project, "cam", deployment=day, camera=c, frame_count=7500) for c in ("Rear", "Left")
    )
    imported(samples / "reports/em-periods")
    assert left.ground_truths.exists() and day.cameras.get(counted=True).name == "Left"


def test_footage_that_is_added_later_joins_the_imported_videos(project, tmp_path):
    write_bay(tmp_path / "export")
    imported(tmp_path / "export")
    for number, path in enumerate(("cam1/L1", "cam1/L2", "cam1/L3", "cam2/R1")):
        (tmp_path / "cards/1" / path).parent.mkdir(parents=True, exist_ok=True)
        make_clip(tmp_path / f"cards/1/{path}.MP4", [numbered(number)] * 600, rate=10)
    run("ingest", tmp_path / "cards", "--by-subfolder")
    found = {name: place[1:] for name, place in places("1").items()}
    assert found == {"L1": (True, 0), "L2": (True, 60), "L3": (True, 120), "R1": (False, 0)}
    assert set(Video.objects.filter(deployment__name="1").values_list("state", flat=True)) == {"ready"}
    assert periods(deployment__name="1") == [("", 30, 90)]
