import pytest
from django.core.management import CommandError

from annotator.groundtruth import store
from tests.core.formats.helpers import objects
from tests.exchange.files import imported, mot_sequence
from tests.factories import make_video

EXPECTED = [(0, (10, 20, 30, 40), "Zebrasoma scopas"), (99, (0, 0, 30, 40), "Zebrasoma scopas")]


def stored(video):
    return objects(store.read_ground_truth(video.ground_truths.get()).tracks)


def test_sequences_find_their_videos_by_seqinfo_or_folder_and_other_text_is_left(project, tmp_path):
    north, south = make_video(project, "north"), make_video(project, "south")
    mot_sequence(tmp_path / "set/one", "north")
    mot_sequence(tmp_path / "set/south", "unknown")
    (tmp_path / "set/README.txt").write_text("About these")
    (tmp_path / "set/one/det").mkdir()
    (tmp_path / "set/one/det/det.txt").write_text("1,-1,5,5,9,9,0.5")
    assert "Rows flagged to be ignored" in imported(tmp_path / "set")
    assert stored(north) == stored(south) == EXPECTED


def test_gt_alone_takes_the_files_beside_it(project, video, tmp_path):
    imported(mot_sequence(tmp_path / "seq", video.name)[0])
    assert stored(video) == EXPECTED


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        (1, "Only one", "gt.txt, line 1: class 2 is not among lines 1 to 1 of labels.txt"),
        (2, "[Sequence]\nseqLength=long", "seqinfo.ini: seqLength must be a number"),
        (2, "nonsense", r"seqinfo.ini: expected \[Sequence\]"),
    ],
)
def test_a_bad_companion_is_named(video, tmp_path, file, text, message):
    mot_sequence(tmp_path / "seq", video.name)[file].write_text(text)
    with pytest.raises(CommandError, match=message):
        imported(tmp_path / "seq")


def test_the_real_sequence_with_no_track(project, samples):
    imported(samples / "formats/mot/datumaro_seq")
    video = project.videos.get()
    assert (video.name, video.width, stored(video)) == ("Test", 16, [(0, (-1, 3, 4, 8), "label_2")])
