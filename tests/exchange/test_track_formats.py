"""CVAT, MOT, VIAME, DIVE and the tidy table, through the two commands."""

from collections import Counter

import pytest

from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth
from tests.core.formats.helpers import objects
from tests.exchange.files import coco, exported, imported, lifeclef
from tests.exchange.footage import grey_ramp
from tests.factories import ingest_file, make_video

NAMES = ["cvat", "mot", "viame", "dive", "csv"]


def latest():
    return store.read_ground_truth(GroundTruth.objects.latest("pk"))


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", NAMES)
def test_export_import_export_gives_the_same_files(project, tmp_path, name):
    fish = [(0, -3, "=1+1"), (1, -2, "=1+1"), (3, 0, "=1+1"), (1, 100, "<b>x</b>"), (99, 1, "NULL")]
    for video in ("récif 测试 #1.2", "north"):
        make_video(project, video)
        imported(lifeclef(tmp_path / f"{video}.xml", *fish))
    exported(tmp_path / "one", name, "--source", "ana")
    (tmp_path / "one/events.csv").write_text("video,label,first_frame\nnorth,chase,1\n")
    assert "10 objects" in imported(tmp_path / "one", user="ben")
    (tmp_path / "one/events.csv").unlink()
    exported(tmp_path / "two", name, "--source", "ben")
    assert files_in(tmp_path / "one") == files_in(tmp_path / "two")
    assert objects(latest().tracks) == sorted((n, (x, 5, 20, 10), s.strip("NUL")) for n, x, s in fish)


def test_viame_at_five_frames_a_second_lands_on_every_sixth_frame_of_thirty(project, tmp_path):
    make_video(project, frame_rate=30)
    (tmp_path / "clip.csv").write_text("# metadata,fps: 5\n1,,10,0,0,9,9,1,-1,goby,1\n")
    assert "Frames counted at 5 a second" in imported(tmp_path / "clip.csv")
    assert latest().tracks[0].frames.tolist() == [60]
    assert latest().coverage.frames().tolist() == list(range(0, 100, 6))


def test_mot_frames_are_named_from_one_within_the_sequence(project, tmp_path):
    ingest_file(project, grey_ramp(tmp_path / "clip.mp4"))
    imported(coco(tmp_path / "a.json", [0, 19], [0], size=(64, 48)))
    exported(tmp_path / "out", "mot", "--source", "ana", "--images")
    assert sorted(path.name for path in (tmp_path / "out/clip/img1").iterdir()) == [
        "000001.jpg",
        "000020.jpg",
    ]


def test_real_cvat_with_a_frame_step(project, samples):
    make_video(project, "t", width=25, height=20)
    report = imported(samples / "formats/cvat/step3")
    (track,) = latest().tracks
    assert (objects([track]), track.occluded.tolist()) == ([(10, (3, 4, 7, 1), "II")], [True])
    assert latest().coverage.frames().tolist() == [10, 13, 16, 19]
    for warning in ("several points were skipped", "Lines were skipped"):
        assert warning in report


def test_real_cvat_polygon_with_gaps(project, samples):
    assert "Skeletons were skipped" in imported(samples / "formats/cvat/doc_polygon_gaps")
    (track,) = latest().tracks
    assert (track.frames.tolist(), list(map(len, track.contours))) == ([0, 6, 13], [6, 5, 5])


@pytest.mark.parametrize(
    ("file", "name", "species", "tracks", "contours"),
    [
        ("viame/example_detections.csv", "viame", {"fish": 602, "scallop": 390}, 992, 0),
        ("viame/fish_no_fish.csv", "viame", 21, 21, 21),
        ("dive/tracks.json", "dive", 1, 1, 0),
        ("mot/TUD-Campus/gt.txt", "mot", {"": 359}, 8, 0),
    ],
)
def test_real_files_give_their_answers_and_again_after_an_export(
    project, samples, tmp_path, file, name, species, tracks, contours
):
    imported(samples / "formats" / file, "--no-proposals")
    first = latest()
    found = Counter(label.lower() for *_, label in objects(first.tracks))
    assert (found if isinstance(species, dict) else found.total(), len(first.tracks)) == (species, tracks)
    exported(tmp_path, name, "--source", "ana")
    imported(tmp_path, "--no-proposals", user="ben")
    assert objects(latest().tracks) == objects(first.tracks)
    assert sum(ring is not None for track in latest().tracks for ring in track.contours) == contours
