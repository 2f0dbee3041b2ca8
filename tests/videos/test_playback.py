"""The playback routes, before and after a video's copy is made."""

import os
import threading
from io import BytesIO

import pytest

from annotator.videos import files, playback, playback_api
from annotator.videos.models import Video
from tests.core.video.clips import decoded, make_clip, make_hd_clip, number_on
from tests.factories import ingest_file


def without_copy(video):
    """As it is between becoming ready and the end of its decode."""
    video.playback.delete()
    return video


def numbers_in(reply):
    assert (reply.status_code, reply["Content-Type"]) == (200, "video/mp4")
    return [number_on(picture) for picture in decoded(BytesIO(reply.getvalue()))]


@pytest.fixture
def clip(project, tmp_path):
    return without_copy(ingest_file(project, make_clip(tmp_path / "a.avi", 60, codec="mpeg4")))


@pytest.fixture
def url(clip):
    return f"/api/videos/{clip.pk}/playback/"


def test_only_the_piece_that_is_asked_for_is_made(as_admin, clip, url):
    assert as_admin.get(f"{url}plan/").json() == {"kind": "pieces", "piece_frames": 24}
    assert numbers_in(as_admin.get(f"{url}pieces/2/")) == list(range(48, 60))
    assert list(playback.pieces_of(clip).missing()) == [0, 1]
    assert as_admin.get(f"{url}pieces/3/").status_code == 404


def test_the_playback_route_gives_the_whole_video_before_its_copy_is_finished(as_admin, url):
    assert numbers_in(as_admin.get(url)) == list(range(60))


def test_the_finished_copy_takes_the_place_of_the_pieces(as_admin, clip, url):
    as_admin.get(f"{url}pieces/1/")
    playback.copy_writer(clip, files.open_footage(clip)).finish()
    assert not playback.pieces_of(clip).folder.exists()
    assert as_admin.get(f"{url}pieces/1/").status_code == 410
    assert as_admin.get(f"{url}plan/").json()["kind"] == "copy"
    assert numbers_in(as_admin.get(url)) == list(range(60))


def test_an_original_that_browsers_play_gets_no_copy(as_admin, project, tmp_path):
    path = make_hd_clip(tmp_path / "a.mp4", 5)
    video = ingest_file(project, path)
    assert not video.playback
    part = as_admin.get(f"/api/videos/{video.pk}/playback/", headers={"range": "bytes=10-"})
    assert (part.status_code, part["Content-Type"]) == (206, "video/mp4")
    assert part.getvalue() == path.read_bytes()[10:]


@pytest.mark.parametrize("part", ["playback", "playback/plan", "playback/pieces/0", "frames/0"])
def test_a_page_that_counts_other_frames_gets_no_pictures(as_admin, clip, part):
    asked = [as_admin.get(f"/api/videos/{clip.pk}/{part}/", {"frames": count}) for count in (60, 61)]
    assert [reply.status_code for reply in asked] == [200, 409]


def test_pieces_of_an_earlier_numbering_are_not_played(clip):
    playback.make_piece(clip, 0)
    Video.objects.update(frame_count=59)
    assert not playback.pieces_of(Video.objects.get()).has(0)


def test_a_busy_server_still_gives_the_pieces_that_it_has(as_admin, clip, url, monkeypatch):
    playback.make_piece(clip, 0)
    monkeypatch.setattr(playback_api, "_makers", threading.BoundedSemaphore(0))
    assert [as_admin.get(f"{url}pieces/{piece}/").status_code for piece in (0, 1)] == [200, 429]


def test_an_original_that_has_gone_is_named(as_admin, clip, url, tmp_path):
    (tmp_path / "a.avi").unlink()
    for part in ("", "plan/", "pieces/0/"):
        assert "original file has gone" in as_admin.get(url + part).json()["detail"]


def test_pieces_that_nobody_has_added_to_for_a_week_are_cleared(project, clip, tmp_path):
    others = [without_copy(ingest_file(project, make_clip(tmp_path / f"{n}.mp4", n))) for n in (2, 3)]
    for video in others:
        playback.make_piece(video, 0)
    os.utime(playback.pieces_of(others[0]).folder, (0, 0))
    playback.make_piece(clip, 0)
    assert [playback.pieces_of(video).has(0) for video in others] == [False, True]
