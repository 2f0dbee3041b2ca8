"""Two people's dots, through the merge and out of every format."""

import pytest

from annotator.core.annotation import Track
from annotator.groundtruth.store import read_ground_truth
from annotator.projects.taxa import get_or_create_taxa
from annotator.surveys.selectors import best_samples
from tests.best.work import submit
from tests.exchange.files import exported, imported, run
from tests.factories import make_video
from tests.surveys.bay import table

DAMSEL, TANG = "Dascyllus reticulatus", "Zebrasoma scopas"
DOTS = [
    (10, 20, 30, DAMSEL),
    (10, 60, 30, DAMSEL),
    (10, 200, 90, TANG),
    (11, 20, 30, DAMSEL),
    (70, 2, 2, TANG),
]


@pytest.fixture
def counted(project):
    video = make_video(project, "reef", frame_count=100)
    get_or_create_taxa(project, [DAMSEL, TANG])
    for name, aim in [("ana", -2), ("ben", 2)]:
        dots = (Track.of([frame], [[x + aim, y + aim, 0, 0]], taxon=taxon) for frame, x, y, taxon in DOTS)
        submit(video, name, *dots)
    run("consolidate")
    return video


def test_dots_give_maxn(counted, project, tmp_path):
    exported(tmp_path, "maxn")
    assert table(tmp_path / "maxn.csv", "species", "maxn") == [(DAMSEL, "2"), (TANG, "1")]
    assert not best_samples(project)[0].unsettled


@pytest.mark.parametrize(
    "name", ["csv", "cvat", "cvat-images", "coco", "voc", "viame", "dive", "mot", "lifeclef"]
)
def test_dots_come_back_from_an_export_as_dots(counted, tmp_path, name):
    exported(tmp_path / "out", name)
    imported(tmp_path / "out", user="cy")
    tracks = read_ground_truth(counted.ground_truths.get(author__username="cy")).tracks
    found = [
        (frame, *box, track.taxon)
        for track in tracks
        for frame, box in zip(track.frames.tolist(), track.boxes.tolist(), strict=True)
    ]
    assert sorted(found) == [(frame, x, y, 0, 0, taxon) for frame, x, y, taxon in DOTS]
