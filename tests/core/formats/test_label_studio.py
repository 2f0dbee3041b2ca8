import json
import random
from contextlib import suppress

import pytest

from annotator.core import formats
from annotator.core.clock import FrameClock
from annotator.core.errors import InputError
from annotator.core.formats.interface import SourceFile, TargetVideo
from annotator.core.formats.notes import Notes
from tests.core.formats.helpers import damaged

VIDEO = TargetVideo((200, 100), FrameClock.steady(120, 30), has_footage=True)


def key(frame, x=10, *, enabled=False, rate=30, **more):
    time = {"time": frame / rate} if rate else {}
    return {"frame": frame, "x": x, "y": 20, "width": 30, "height": 40, "enabled": enabled} | time | more


def fish(*keys, **more):
    value = {"sequence": keys, "labels": ["Coris julis"]} | more
    return {"id": "a", "from_name": "box", "type": "videorectangle", "value": value}


def task(*results, video="/data/upload/3/0a1b2c3d-reef.mp4", **more):
    return {"data": {"video": video}, "annotations": [{"id": 1, "completed_by": 7, "result": results} | more]}


@pytest.fixture
def read(tmp_path):
    def read(document, target=VIDEO):
        path, notes = tmp_path / "project.json", Notes()
        path.write_bytes(document if isinstance(document, bytes) else json.dumps(document).encode())
        source = SourceFile(path.name, path)
        readings = list(formats.detect_format(source).read(source, notes))
        for reading in readings:
            reading.place(target)
        return readings, [track for each in readings for track in each.rows.tracks(notes)], notes.lines()

    return read


def test_keyframes_count_from_1_and_move_in_percent_of_the_frame(read):
    [reading], [track], notes = read([task(fish(key(1, enabled=True), key(3, 20)))])
    assert (reading.names[0], reading.author, track.taxon, notes) == ("reef", "", "Coris julis", [])
    assert track.frames.tolist() == [0, 1, 2]
    assert track.boxes.tolist() == [[20, 20, 60, 40], [30, 20, 60, 40], [40, 20, 60, 40]]


@pytest.mark.parametrize(
    ("keys", "more", "frames"),
    [
        ([key(2), key(6, enabled=True), key(7)], {}, [1, 5, 6]),
        ([key(118, enabled=True)], {}, [117, 118, 119]),
        ([key(25, rate=24, enabled=True), key(29, rate=24)], {}, [30, 31, 32, 33, 34, 35]),
        ([key(61, rate=60), key(62, rate=60)], {}, [30]),
        ([key(25, rate=None)], {"framesCount": 96, "duration": 4}, [30]),
        ([key(100, rate=None)], {"framesCount": 121, "duration": 4.001}, [99]),
        ([key(1, time=0), key(4, time=0.1), key(100, time=3.3)], {}, [0, 3, 99]),
        ([key(1, time=0), key(31, time=1)], {}, [0, 30]),
        ([key(100, rate=None)], {}, [99]),
    ],
)
def test_the_frames_that_a_fish_is_on(read, keys, more, frames):
    assert read([task(fish(*keys, **more))])[1][0].frames.tolist() == frames


def test_a_box_turns_about_its_first_corner(read):
    _, [track], notes = read([task(fish(key(1, 50, rotation=90)))])
    assert track.boxes.tolist() == [[60, 20, 40, 60]]
    assert "Rotated" in notes[0]


@pytest.mark.parametrize(
    "address",
    [
        "/data/upload/3/0a1b2c3d-north_reef.mp4",
        "/data/local-files/?d=dives%5Cnorth%20reef.MP4",
        "https://example.org/dives/north%20reef.mp4?signature=a/b.c",
    ],
)
def test_the_video_is_named_by_its_address(read, address):
    assert "north reef" in read([task(video=address)])[0][0].names


def test_several_people_are_kept_apart_and_only_submitted_work_is_read(read):
    tasks = [
        task(fish(key(9)), id=5),
        task(fish(key(1))),
        task(completed_by={"id": 8}),
        task(fish(key(2)), completed_by=9, was_cancelled=True),
    ]
    readings, [track], _ = read(tasks)
    assert [reading.author for reading in readings] == ["labelstudio7", "labelstudio8"]
    assert track.frames.tolist() == [8]


def test_labels_and_choices_beside_a_box_are_its_own(read):
    label = {"id": "a", "type": "labels", "value": {"labels": ["Boops boops"]}}
    stage = {"id": "a", "type": "choices", "from_name": "stage", "value": {"choices": ["adult"]}}
    span = {"id": "b", "type": "timelinelabels", "value": {"ranges": []}}
    _, [track], [note] = read([task(fish(key(1), labels=None), label, stage, span)])
    assert (track.taxon, track.attributes) == ("Boops boops", {"stage": "adult"})
    assert "skipped (1 answer" in note


def test_the_short_export_gives_the_same(read):
    region = fish(key(1, enabled=True), key(3, 20))
    short = {"video_url": "reef.mp4", "id": 4, "box": [region["value"]], "annotator": 7, "annotation_id": 1}
    [reading], [track], _ = read([short, {"video_url": "unseen.mp4", "id": 5}])
    assert reading.names[0] == "reef"
    assert track.boxes.tolist() == read([task(region)])[1][0].boxes.tolist()


PICTURES = {
    "data": {"image": "a.jpg"},
    "annotations": [{"result": [{"from_name": "a", "type": "rectanglelabels"}]}],
}


@pytest.mark.parametrize(
    ("document", "target", "message"),
    [
        ([PICTURES], VIDEO, "export it as COCO"),
        ([task(fish(key(1)))], TargetVideo(), "add the video 'reef' first"),
        ([task(fish(key(1, "left")))], VIDEO, r"task 1.*sequence\[0\].x"),
        ([task(fish(key(1, time=5), key(9, time=2)))], VIDEO, "times do not agree"),
    ],
)
def test_a_refusal_names_its_cause(read, document, target, message):
    with pytest.raises(InputError, match=message):
        read(document, target)


def test_a_damaged_file_is_read_or_refused(read):
    whole, chance = (
        json.dumps([task(fish(key(1, enabled=True), key(3), duration=4))]).encode(),
        random.Random(0),
    )
    for _ in range(300):
        with suppress(InputError):
            read(damaged(whole, chance))
