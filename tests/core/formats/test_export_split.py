from collections import Counter
from dataclasses import replace

import pytest

from annotator.core.annotation import Annotation, Coverage, Track
from annotator.core.errors import InputError
from annotator.core.formats.export_split import SplitChoice, SplitSource, choose_sides, with_sides
from annotator.core.formats.interface import ExportClip, ListedPicture
from annotator.core.formats.notes import Notes


def video(length, looked=None, name="reef"):
    coverage = Coverage.of(looked or [(0, length)])
    return ExportClip(name, Annotation((), coverage), 64, 48, length, 25.0)


def image_set(names, splits=(), species=()):
    pictures = [ListedPicture(name, (64, 48), splits[n] if splits else "") for n, name in enumerate(names)]
    tracks = tuple(Track.of([n], [[1, 1, 5, 5]], taxon=name) for n, name in enumerate(species))
    annotation = Annotation(tracks, Coverage.whole(len(names)))
    return replace(video(len(names)), annotation=annotation, kind="set", pictures=pictures)


def split(text, *clips, places=None):
    """For each clip, the frames on each side. `places` are the clips' recordings and starts."""
    places = places or [(n, 0) for n in range(len(clips))]
    sources = [SplitSource.from_clip(clip, *place) for clip, place in zip(clips, places, strict=True)]
    choice, found = SplitChoice.from_text(text, format_needs_split=True), []
    for clip, sides in zip(clips, choose_sides(sources, choice, Notes()), strict=True):
        done = with_sides(clip, clip.frames(), sides, choice.only)
        by_side = {}
        for frame in done.frames().tolist():
            by_side.setdefault(done.split_at(frame), []).append(frame)
        found.append({side: list(Coverage.of_frames(frames).ranges) for side, frames in by_side.items()})
    return found


@pytest.mark.parametrize(
    ("text", "clip", "sides"),
    [
        ("keep", video(10_000), {"train": [(0, 7751)], "gap": [(7751, 8000)], "val": [(8000, 10_000)]}),
        ("keep", video(100), {"train": [(0, 70)], "gap": [(70, 80)], "val": [(80, 100)]}),
        ("keep", video(2), {"train": [(0, 1)], "val": [(1, 2)]}),
        ("keep", video(1), {"train": [(0, 1)]}),
        ("new", video(9000, [(0, 8), (5000, 5002)]), {"train": [(0, 8)], "val": [(5000, 5002)]}),
        ("none", video(5), {"": [(0, 5)]}),
        ("val", video(100), {"val": [(80, 100)]}),
        ("train", video(100), {"train": [(0, 70)]}),
        (
            "70/20/10",
            video(100),
            {"train": [(0, 52)], "gap": [(52, 60), (80, 90)], "val": [(60, 80)], "test": [(90, 100)]},
        ),
    ],
)
def test_one_recording_is_cut_by_time_with_a_gap(text, clip, sides):
    assert split(text, clip) == [sides]


def test_chapters_and_cameras_are_cut_on_their_shared_clock():
    chapters = split("new", video(50), video(50), places=[("a", 2), ("a", 0)])
    assert chapters == [{"train": [(0, 20)], "gap": [(20, 30)], "val": [(30, 50)]}, {"train": [(0, 50)]}]
    left, right = split("new", video(100), video(100), places=[("a", 0), ("a", 0)])
    assert left == right


def test_whole_recordings_are_held_out_where_they_come_to_enough():
    found = split("new", *[video(100)] * 5)
    assert Counter(side for each in found for side in each) == {"train": 4, "val": 1}
    assert split("new", video(1000), video(1))[0]["val"] == [(800, 1000)]


def test_a_data_sets_own_split_is_kept_and_other_footage_trains():
    own = image_set("abc", ["val", "test", "train"])
    assert split("keep", own, video(9)) == [
        {"val": [(0, 1)], "test": [(1, 2)], "train": [(2, 3)]},
        {"train": [(0, 9)]},
    ]


def test_a_split_with_no_validation_side_gets_one_from_training():
    (found,) = split("keep", image_set("abcdef", ["test", *["train"] * 5]))
    assert (found["test"], len(Coverage.of(found["val"]))) == ([(0, 1)], 1)


def test_copies_of_a_picture_stay_together_and_a_rare_species_trains():
    names = [f"IMG_{n // 2}_jpg.rf.{n:032x}.jpg" for n in range(100)]
    (found,) = split("new", image_set(names, species=[f"rare {n}" for n in range(60)] + ["goby"] * 40))
    assert len(Coverage.of(found["val"])) == 20
    assert all(start % 2 == stop % 2 == 0 and start >= 60 for start, stop in found["val"])


@pytest.mark.parametrize("text", ["gap", "70/20", "0/50/50", "half", "test"])
def test_a_split_that_cannot_be_made_is_refused(text):
    with pytest.raises(InputError, match=r"not a split|no test part"):
        split(text, video(100))
