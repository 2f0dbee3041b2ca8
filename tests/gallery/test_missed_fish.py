from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from annotator.core.annotation import Coverage, Origin
from annotator.videos.files import read_frame
from tests.core.consensus.scenes import swim
from tests.factories import ingest_file
from tests.gallery.person import Person, propose
from tests.learning.shoal import FRAMES, swimmers, write_clip


@pytest.fixture
def ann(annotator, project):
    return Person(annotator, project)


@pytest.fixture
def clip(project, tmp_path):
    return ingest_file(project, write_clip(tmp_path / "shoal.mp4", 0))


def shown_frames(page):
    return Coverage.of((each["first"], each["last"] + 1) for each in page["stretches"])


def test_only_searched_stretches_are_covered_and_they_can_be_taken_back(ann, project, video):
    project.videos.update(frame_count=5000)
    page = ann.deal(missed=True)
    ann.confirm(page)
    assert ann.counted(video).coverage == shown_frames(page) != Coverage.whole(5000)
    assert not shown_frames(ann.deal(missed=True)) & shown_frames(page)
    ann.take_back(page)
    assert ann.counted(video).coverage == Coverage()


def test_a_stretch_with_unboxed_fish_covers_nothing_and_does_not_come_again(ann, video):
    page = ann.deal(missed=True)
    ids = [stretch["id"] for stretch in page["stretches"]]
    ann.send("put", f"/api/gallery/pages/{page['page']}/", searched=ids, incomplete=ids[:1])
    assert ann.counted(video).coverage == shown_frames({"stretches": page["stretches"][1:]})
    assert not shown_frames(ann.deal(missed=True)) & shown_frames(page)


def test_another_persons_fish_is_boxed_and_not_voted_against(ann, expert, project, video):
    propose(video, swim(0, 20, certainty=0.9))
    ann.confirm(ann.deal())
    eve = Person(expert, project)
    page = eve.deal(missed=True)
    [first] = [each for each in page["stretches"] if each["first"] == 0]
    assert len(first["loop"]["boxes"][0]) == 1
    eve.confirm(page)
    assert eve.counted(video).coverage == shown_frames(page) - Coverage.span(0, first["last"] + 1)


def test_a_boxed_fish_is_followed_and_its_stretch_is_covered_once_it_is_confirmed(ann, clip):
    truth, search = swimmers(0)[0], ann.deal(missed=True)
    [stretch] = [each for each in search["stretches"] if each["first"] <= 10 <= each["last"]]
    box = (truth.boxes[10] / ([clip.width, clip.height] * 2)).tolist()
    url = f"/api/gallery/stretches/{stretch['id']}/fish/"
    dropped = ann.send("post", url, 201, frame=10, box=box)
    ann.send("delete", f"/api/gallery/fish/{dropped['id']}/", 204)
    ann.send("post", url, 201, frame=10, box=box)
    ann.confirm(search)
    assert not ann.counted(clip).coverage.contains(10)

    page = ann.deal()
    ann.confirm(page)
    [fish] = ann.counted(clip).tracks
    assert len(fish) > FRAMES / 2
    assert np.abs(fish.boxes - truth.boxes[fish.frames]).mean() < 3
    assert fish.frames[fish.origins == Origin.DRAWN].tolist() == [10]
    assert ann.counted(clip).coverage == Coverage.whole(FRAMES)
    ann.take_back(page)
    assert not ann.counted(clip).coverage.contains(10)
    assert len(ann.deal()["tiles"]) == 1


def test_a_loop_shows_the_fish_in_its_box_on_every_frame(ann, clip):
    truth = swimmers(0)[0]
    propose(clip, truth)
    loop = ann.deal()["tiles"][0]["loop"]
    sheet = np.asarray(Image.open(BytesIO(ann.client.get(loop["url"]).content)), float)
    for cell, (frame, [(x, y, w, h)]) in enumerate(zip(loop["frames"], loop["boxes"], strict=True)):
        shown = sheet[int((cell // 8 + y + h / 2) * 192), int((cell % 8 + x + w / 2) * 240)]
        left, top = (truth.boxes[frame, :2] + truth.boxes[frame, 2:] / 2).astype(int)
        assert np.abs(shown - read_frame(clip, frame)[top, left]).max() < 25


@pytest.mark.parametrize("cells", ["", "1,2,3", "100,0,0,9,9", "1,0,0,0,9", ",".join(["1,0,0,9,9"] * 33)])
def test_a_bad_loop_is_refused(ann, video, cells):
    assert ann.client.get(f"/api/videos/{video.pk}/loop/?width=9&height=9&cells={cells}").status_code == 400
