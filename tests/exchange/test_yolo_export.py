import pytest
from django.core.management import CommandError

from tests.exchange.files import coco, exported, imported, lifeclef
from tests.exchange.footage import grey_ramp
from tests.factories import ingest_file


def test_supervision_reads_both_kinds_with_their_frames(independent, project, tmp_path):
    for length, name in enumerate(("north #1", "south"), 20):  # copies of one file would stay together
        ingest_file(project, grey_ramp(tmp_path / f"{name}.mp4", length))
        imported(coco(tmp_path / "a.json", [3, 4], [4], size=(64, 48)), "--video", name)
    kinds = ("yolo", "yolo-segment")
    for kind in kinds:
        assert "data set and 4 frames" in exported(tmp_path / kind, kind, "--source", "ana", "--images")
    boxes, contours = independent("with_supervision.py", *(tmp_path / kind for kind in kinds))
    assert sorted(map(sorted, boxes.values())) == [
        [f"{name}_000003", f"{name}_000004"] for name in ("north #1", "south")
    ]
    for sides, pixels in ((boxes, None), (contours, pytest.approx(205, abs=35))):  # it counts the outline too
        for pictures in sides.values():
            empty, (fish,) = (pictures[name] for name in sorted(pictures))
            assert (empty, fish["label"], fish["pixels"]) == ([], "Zebrasoma scopas", pixels)
            assert fish["corners"] == pytest.approx([10, 10, 30.5, 30], abs=0.01)


def test_export_import_export_gives_the_same_files(video, tmp_path):
    def files(user):
        assert "needs the pictures" in exported(tmp_path / user, "yolo-segment", "--source", user)
        return {path.name: path.read_bytes() for path in (tmp_path / user).rglob("*.*")}

    imported(coco(tmp_path / "a.json", range(3), [1, 2]))
    first = files("ana")
    imported(tmp_path / "ana", user="ben")
    assert (files("ben"), len(first)) == (first, 4)


def test_a_video_of_unknown_size_cannot_be_written(db, tmp_path):
    imported(lifeclef(tmp_path / "far.xml", (0, 1, "goby")))
    with pytest.raises(CommandError, match="YOLO needs the frame size"):
        exported(tmp_path / "out", "yolo", "--source", "ana")
