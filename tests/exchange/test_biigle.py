import random

import numpy as np
import pytest
from django.core.management import CommandError

from annotator.best.selectors import current_annotation
from annotator.core.clock import FrameClock
from annotator.core.errors import InputError
from annotator.core.formats import biigle as reader
from annotator.core.formats.interface import SourceFile, TargetVideo
from annotator.core.formats.notes import Notes
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import User
from annotator.videos.models import Video
from tests.core.formats.helpers import damaged, objects
from tests.exchange.files import biigle, imported, run, zipped
from tests.exchange.footage import grey_ramp
from tests.factories import ingest_file

TANG = "Zebrasoma scopas"
GAPPED = {"shape_name": "Point", "points": [[0, 0], [8, 4], [], [50, 50]], "frames": [0, 0.08, None, 1]}


def read(path):
    notes = Notes()
    readings = reader.read_biigle(SourceFile(path.name, path), notes)
    for reading in readings:
        reading.place(TargetVideo())
    return [track for reading in readings for track in reading.rows.tracks(notes)], "\n".join(notes.lines())


@pytest.mark.parametrize(
    ("shape", "points", "box", "warning"),
    [
        ("Point", [3, 4], (3, 4, 0, 0), ""),
        ("Circle", [10, 10, 4], (6, 6, 8, 8), "Circles became"),
        ("Rectangle", [5, 0, 10, 5, 5, 10, 0, 5], (0, 0, 10, 10), "Rotated rectangles"),
        ("Polygon", [0, 0, 9, 0, 9, 6, 0, 0], (0, 0, 9, 6), ""),
        ("LineString", [0, 0, 9, 9], None, "Lines were skipped"),
        ("WholeFrame", None, None, "whole frame were skipped"),
    ],
)
def test_each_shape(tmp_path, shape, points, box, warning):
    tracks, warnings = read(
        biigle(tmp_path / "a.csv", {"shape_name": shape, "points": [points] if points else []})
    )
    assert objects(tracks) == ([(0, box, TANG)] if box else [])
    assert [len(ring) for track in tracks for ring in track.contours if ring is not None] == [3] * (
        shape == "Polygon"
    )
    assert warning in warnings


def test_a_track_moves_between_keyframes_and_not_across_a_gap(tmp_path):
    (track,), warnings = read(biigle(tmp_path / "a.csv", GAPPED))
    assert (track.frames.tolist(), track.boxes[1].tolist()) == ([0, 1, 2, 25], [4, 2, 0, 0])
    assert "25 frames a second was assumed" in warnings


@pytest.mark.parametrize(
    ("seconds", "frame"), [(0, 0), (0.0333, 1), (0.06, 1), (0.29, 2), (0.31, 3), (0.55, 5)]
)
def test_a_time_is_the_frame_on_screen_by_the_files_own_clock(seconds, frame):
    clock = FrameClock.from_times(np.array([0, 1 / 30, 0.2, 0.3]), 10, exact=True)
    assert TargetVideo(clock=clock).frame_at(seconds) == frame


def test_a_report_of_images_is_named(tmp_path):
    (tmp_path / "a.csv").write_text("label_name,image_id,shape_name,points\n")
    with pytest.raises(InputError, match="ask BIIGLE for a video annotation report"):
        read(tmp_path / "a.csv")


def test_a_second_label_by_one_person_is_not_a_second_fish(tmp_path):
    (track,), _ = read(biigle(tmp_path / "a.csv", {}, {"annotation_id": 1, "label_name": "feeding"}))
    assert (track.taxon, track.attributes) == (TANG, {"other_labels": "feeding"})


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"points": "[[1,"}, "line 3: points must be JSON"),
        ({"frames": [0, 1]}, "line 3: points has 1 keyframes, and frames has 2"),
        ({"points": [[1, 2]]}, "line 3: a rectangle has 8 numbers"),
        ({**GAPPED, "frames": [2, 1, None, 3]}, "line 3: the times in frames must rise"),
        (
            {**GAPPED, "frames": [0, 300_000, None, 300_001]},
            "line 3: the frames between keyframes come to more",
        ),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        read(biigle(tmp_path / "a.csv", {}, row))


def test_a_damaged_report_is_read_or_refused(tmp_path):
    path = biigle(tmp_path / "a.csv", {}, GAPPED, {"shape_name": "Polygon"})
    whole, chance, refused = path.read_bytes(), random.Random(9), 0
    for _ in range(250):
        path.write_bytes(damaged(whole, chance))
        try:
            read(path)
        except InputError:
            refused += 1
    assert 0 < refused < 250


def test_a_projects_report_gives_each_user_a_ground_truth_ready_for_consensus(project, tmp_path):
    video = ingest_file(project, grey_ramp(tmp_path / "clip.mp4"))
    Video.objects.update(frame_rate=5)  # BIIGLE played the file at its own 25
    rows = [{"user_id": user, "frames": [0.4]} for user in (1, 2, 3)]
    stray = {"user_id": 3, "points": [[40, 30, 60, 30, 60, 45, 40, 45]], "frames": [0.2]}
    report = biigle(tmp_path / "a.csv", *rows, stray, {"video_filename": "other.mp4"}).read_bytes()
    volume = zipped(tmp_path / "volume.zip", {"7-reef.csv": report}).read_bytes()
    said = imported(zipped(tmp_path / "project.zip", {"7_csv_report.zip": volume}), "--skip-missing")
    assert "on 1 video, as 3 people's work" in said
    assert "lacks were skipped (1 video, other)" in said
    assert [each.author.username for each in store.submitted_ground_truths(video)] == [
        f"ana.b-biigle{n}" for n in (1, 2, 3)
    ]
    run("consolidate")
    assert objects(current_annotation(video).tracks) == [  # BIIGLE's copy was five times the size
        (5, (8, 6, 4, 3), TANG),
        (10, (2, 2, 4, 2), TANG),
    ]


def test_without_footage_everyone_shares_one_new_video_of_one_length(db, tmp_path):
    imported(biigle(tmp_path / "a.csv", {"user_id": "1.0"}, {"user_id": "", "frames": [2]}))
    assert Video.objects.values_list("name", "width", "frame_count").get() == ("clip", 320, 51)
    assert list(GroundTruth.objects.values_list("author__username", "coverage").order_by("pk")) == [
        ("ana.b-biigle1", [[0, 51]]),
        ("ana", [[0, 51]]),
    ]


def test_a_report_brings_nobody_in_from_another_project(db, tmp_path):
    path = biigle(tmp_path / "a.csv", {})
    for name in ("One", "Two", "Two"):
        run("import_annotations", path, "--user", "cy", project=name)
    assert [user.memberships.count() for user in User.objects.filter(username__contains="biigle")] == [1, 1]
    assert GroundTruth.objects.count() == 2


def test_a_refusal_or_a_failure_leaves_none_of_its_people(video, annotator, tmp_path, monkeypatch):
    def full_disk(ground_truths):
        raise OSError(28, "No space left on device")

    path = biigle(tmp_path / "a.csv", {}, {"user_id": 2})
    with pytest.raises(CommandError, match="gold is one person's work"):
        imported(path, "--gold", user="annotator")
    monkeypatch.setattr(store, "publish_ground_truths", full_disk)
    with pytest.raises(CommandError, match="No space"):
        imported(path, user="annotator")
    assert (list(User.objects.all()), GroundTruth.with_hidden.count()) == ([annotator], 0)
