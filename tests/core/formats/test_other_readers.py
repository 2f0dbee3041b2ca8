"""Our exports, as other people's programs read them."""

import numpy as np

from annotator.core.annotation import Track
from tests.core.formats.helpers import clip, write

RING = np.array([[1, 2], [9.5, 2], [9.5, 8]])
TRACKS = (
    Track.of([0, 4], [[-2, 3.25, 10, 5]] * 2, occluded=[False, True], taxon="<b>x</b>"),
    Track.of([9], [[1, 2, 8.5, 6]], [RING], taxon="Zebrasoma scopas"),
)


def test_datumaro_reads_cvat_and_mot(independent, tmp_path):
    reef = clip(*TRACKS, rate=29.97)
    (xml,), _ = write("cvat", tmp_path / "cvat", reef)
    write("mot", tmp_path / "mot", clip(*reef.annotation.tracks, looked=[(0, 2)]))
    cvat, mot = independent("with_datumaro.py", "cvat", xml, "mot_seq", tmp_path / "mot/reef")

    def seen(shapes):
        return sorted(
            (
                int(each["item"][-1:] if "_" in each["item"] else each["item"]),
                each["label"],
                each["points"],
                each["attributes"]["track_id"],
                each["attributes"]["occluded"],
            )
            for each in shapes
            if not each["attributes"].get("outside")
        )

    assert seen(cvat) == [
        (0, "<b>x</b>", [-2, 3.25, 8, 8.25], 1, False),
        (4, "<b>x</b>", [-2, 3.25, 8, 8.25], 1, True),
        (9, "Zebrasoma scopas", RING.ravel().tolist(), 2, False),
    ]
    assert seen(mot) == [  # Datumaro leaves MOT's pixels counted from 1
        (1, "<b>x</b>", [-1, 4.25, 9, 9.25], 1, False),
        (5, "<b>x</b>", [-1, 4.25, 9, 9.25], 1, True),
        (10, "Zebrasoma scopas", [2, 3, 10.5, 9], 2, False),
    ]


def test_trackeval_scores_every_fish_of_a_single_class_export(independent, tmp_path):
    (path,), warnings = write("mot-single", tmp_path / "truth", clip(*TRACKS, looked=[(0, 2)]))
    (tmp_path / "runs/ours/data").mkdir(parents=True)
    (tmp_path / "runs/ours/data/reef.txt").write_bytes(path.read_bytes())
    data = independent("with_trackeval.py", "read", tmp_path / "truth", tmp_path / "runs", "ours", "reef")
    counts = [data[f"num_{key}"] for key in ("timesteps", "gt_ids", "gt_dets", "tracker_dets")]
    assert (counts, data["gt_dets"][9]) == ([10, 2, 3, 3], [[2, 3, 8.5, 6]])
    assert "cannot hold species (3 objects)" in warnings
