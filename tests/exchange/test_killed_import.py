from annotator.core.annotation import Annotation, Track
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from tests.exchange.files import imported, lifeclef


def test_an_import_clears_away_what_a_killed_one_wrote(video, annotator, tmp_path):
    half = Annotation((Track.of([0], [(1, 1, 5, 5)]),))
    store.write_ground_truth(video, half, author=annotator, kind=GroundTruthKind.IMPORTED, name="clip.xml")
    being_written = store.write_ground_truth(
        video, half, author=annotator, kind=GroundTruthKind.IMPORTED, name="reviewed"
    )
    imported(lifeclef(tmp_path / "clip.xml", (0, 1, "Zebrasoma scopas")))
    assert list(GroundTruth.with_hidden.filter(hidden=True)) == [being_written]
