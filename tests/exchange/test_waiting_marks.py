"""Marks that are imported before their footage end where they would have if it had come first."""

import numpy as np
import pytest
from django.core.management import CommandError

from annotator.best.review.gold import create_gold_stretch
from annotator.best.review.services import give_ruling
from annotator.best.selectors import current_annotation
from annotator.best.services import consolidate_video
from annotator.core.video import write_video
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.services import fork_ground_truth
from annotator.videos.models import Picture, Video
from tests.exchange.files import biigle, coco, imported, lifeclef, run
from tests.exchange.footage import grey_ramp
from tests.exchange.test_data_sets import boxes, folder, listing, photo, work


def import_numbered(tmp_path, numbers, *options):
    imported(folder(tmp_path / "cut", {"x.json": listing(*(f"reef_{n}.jpg" for n in numbers))}), *options)


def marked(user="ana"):
    """The frames that have a fish, on which the editor and the submission must agree."""
    now = store.read_ground_truth(GroundTruth.objects.get(author__username=user))
    frames = [frame for frame, _ in boxes(user=user)]
    assert sorted(frame for track in now.tracks for frame in track.frames) == frames
    assert now.coverage == work(user=user).coverage
    return frames


@pytest.mark.parametrize(
    ("numbers", "options", "frames"),
    [
        ([1, 2, 5], [], [0, 1, 4]),
        ([7, 20], [], [6, 19]),
        ([0, 1, 5], [], [0, 1, 5]),
        ([2, 5], ["--first-number", "1"], [1, 4]),
        ([1, 5], ["--first-number", "0"], [1, 5]),
    ],
    ids=["from 1", "to the last frame", "from 0", "said to be from 1", "said to be from 0"],
)
def test_numbered_pictures_are_settled_by_the_video(project, admin, tmp_path, numbers, options, frames):
    import_numbered(tmp_path, numbers, *options)
    fork = fork_ground_truth(GroundTruth.objects.get(), admin)
    imported(lifeclef(tmp_path / "reef.xml", (9, 1, "goby")), "--frames", "9", user="ben")
    run("consolidate")
    run("ingest", grey_ramp(tmp_path / "reef.mp4"))
    run("consolidate")
    video = Video.objects.get()
    assert (marked(), marked("ben"), video.warnings) == (frames, [9], [])
    assert work().coverage.frames().tolist() == frames
    assert sorted(n for track in store.read_ground_truth(fork).tracks for n in track.frames) == frames
    assert {n for track in current_annotation(video).tracks for n in track.frames} >= set(frames)


@pytest.mark.parametrize("first", [0, 1])
def test_where_nothing_shows_it_the_videos_page_asks_once(project, admin, client, tmp_path, first):
    import_numbered(tmp_path, [4, 8])
    run("ingest", grey_ramp(tmp_path / "reef.mp4"))
    page = f"/videos/{Video.objects.get().pk}/"
    client.force_login(admin)
    assert "How were the pictures numbered?" in client.get(page).text
    for _ in range(2):
        assert "frame late" not in client.post(f"{page}first-number/", {"first": first}, follow=True).text
    assert marked() == [4 - first, 8 - first]


def test_marks_in_seconds_move_to_the_videos_frames_with_no_gap(project, tmp_path):
    corners = [[x, 10, x + 9, 10, x + 9, 20, x, 20] for x in (0, 30)]
    imported(biigle(tmp_path / "report.csv", {"frames": [0.2, 0.4], "points": corners, "attributes": ""}))
    write_video(tmp_path / "clip.mp4", [np.zeros((48, 64, 3), np.uint8)] * 30, 50)
    run("ingest", tmp_path / "clip.mp4")
    user = GroundTruth.objects.get().author.username
    assert marked(user) == list(range(10, 21))
    assert [box[0] for _, box in boxes(user=user)] == pytest.approx(range(0, 31, 3))


def test_rulings_and_gold_are_scaled_to_the_footage(project, expert, tmp_path):
    imported(coco(tmp_path / "a.json", [0, 1], [0, 1], size=(128, 96)))
    video = Video.objects.get()
    consolidate_video(video)
    for frame, box in ((0, [10, 10, 30, 30]), (1, [12, 10, 30, 30])):
        edit = {"frame": frame, "box": [10, 10, 20.5, 20], "keyframes": [{"frame": frame, "box": box}]}
        give_ruling(video, expert, "edit", start=frame, stop=frame + 1, **edit)
    consolidate_video(video)
    create_gold_stretch(video, expert, 0, 1)
    run("ingest", grey_ramp(tmp_path / "clip.mp4"))
    video.refresh_from_db()
    consolidate_video(video)
    best = [box for track in current_annotation(video).tracks for box in track.boxes.tolist()]
    assert sorted(best) == [[5, 5, 15, 15], [6, 5, 15, 15]]


def test_frames_counted_at_another_rate_move_to_the_videos(project, tmp_path):
    rows = "".join(f"\n1,,{n},10,10,50,30,1,-1,goby,1" for n in (1, 2, 3))
    imported(folder(tmp_path, {"reef.csv": f"#meta fps=5{rows}"}) / "reef.csv")
    run("ingest", grey_ramp(tmp_path / "reef.mp4"))
    assert (marked(), work().coverage.frames().tolist()) == ([5, 10, 15], [0, 5, 10, 15])


@pytest.mark.parametrize(
    ("labelled", "there"), [([1, 2], [1, 2, 3]), ([30, 90], [30, 60, 90]), ([0, 8], [0, 4, 8])]
)
def test_stills_that_come_later_get_the_marks_of_their_names(project, tmp_path, labelled, there):
    import_numbered(tmp_path, labelled)
    run("ingest", folder(tmp_path / "reef", {f"reef_{n}.jpg": photo(0) for n in there}))
    assert marked() == [there.index(n) for n in labelled]


@pytest.mark.parametrize(
    ("labelled", "there"),
    [(["reef_1", "reef_2"], ["reef_2", "reef_3", "reef_4"]), (["b", "c"], ["a", "b", "c"])],
)
def test_other_stills_than_were_labelled_do_not_get_the_marks(project, tmp_path, labelled, there):
    imported(folder(tmp_path / "cut", {"reef.json": listing(*(f"{name}.jpg" for name in labelled))}))
    with pytest.raises(CommandError):
        run("ingest", folder(tmp_path / "reef", {f"{name}.jpg": photo(0) for name in there}))
    assert (Video.objects.get().state, Picture.objects.count()) == ("no_file", 0)
