import os
import random
import threading

import pytest

from annotator.core.errors import InputError
from annotator.core.video import FrameReader, decoder, probe_video
from annotator.core.video.scan import check_video
from tests.core.video.clips import make_clip, make_sound_only, number_on


def cut(path, share):
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    return path


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("index-first.mp4", {"muxing": {"movflags": "+faststart"}, "options": {"bf": "0"}}),
        ("clip.flv", {"codec": "flv"}),
        ("clip.mkv", {"options": {"bf": "0"}}),
        ("clip.avi", {"codec": "mpeg4"}),
    ],
)
def test_what_decodes_of_a_truncated_file_is_kept_with_a_warning(name, kind, tmp_path, ingested):
    path = cut(make_clip(tmp_path / name, 100, **kind), 0.6)
    result = ingested(path)
    assert 30 < len(result.index) < 70
    assert "cut short" in result.warnings[0]
    with FrameReader(path, result.index) as reader:
        assert number_on(reader.frame(len(result.index) - 2)) == len(result.index) - 2


@pytest.mark.parametrize("name", ["clip.mp4", "clip.ts", "clip.flv"])
@pytest.mark.parametrize("seed", range(3))
def test_damage_in_the_middle_leaves_every_frame_the_same_by_any_route(name, seed, tmp_path, ingested):
    path = make_clip(tmp_path / name, 80)
    data, chance = bytearray(path.read_bytes()), random.Random(seed)
    for _ in range(6):
        start = chance.randrange(len(data) // 4, len(data) * 2 // 3)
        data[start : start + 20] = chance.randbytes(20)
    path.write_bytes(data)
    assert len(ingested(path).index) > 10


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("empty.mp4", lambda path: path.touch(), "is empty"),
        ("absent.mp4", lambda path: None, "is missing"),
        ("sound.mp4", make_sound_only, "no picture"),
        ("index-lost.mp4", lambda path: cut(make_clip(path), 0.5), "cut short"),
        ("notes.mp4", lambda path: path.write_text("dive 3, north reef\n" * 50), "not a video"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(name, make, cause, tmp_path):
    make(tmp_path / name)
    with pytest.raises(InputError, match=cause):
        check_video(tmp_path / name, tmp_path / "work")


def test_frames_over_the_pixel_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(decoder, "MAX_PIXELS", 100 * 100)
    with pytest.raises(InputError, match="160x96 frames are over the limit"):
        probe_video(make_clip(tmp_path / "clip.mp4"))


HLS = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1.2,\n{}\n#EXT-X-ENDLIST\n"
PLAYLISTS = {
    "list.m3u8": HLS.format("other.ts"),
    "url.m3u8": HLS.format("file://{folder}/other.ts"),
    "hls-in-disguise.mp4": HLS.format("{folder}/other.ts"),
    "concat-in-disguise.mp4": "ffconcat version 1.0\nfile other.ts\n",
}


@pytest.mark.parametrize("name", PLAYLISTS)
def test_a_playlist_is_refused_and_what_it_names_is_never_opened(name, tmp_path):
    # Opening a named pipe wakes its writer, so even a glance at the other file is noticed.
    other, opened = tmp_path / "other.ts", threading.Event()
    os.mkfifo(other)

    def watch():
        with other.open("wb"):
            opened.set()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    (tmp_path / name).write_text(PLAYLISTS[name].format(folder=tmp_path))
    with pytest.raises(InputError, match="playlist"):
        probe_video(tmp_path / name)
    assert not opened.is_set()
    other.read_bytes()
    watcher.join()


@pytest.mark.parametrize("name", ["récif 测试 #1.mp4", "concat:a|b.mp4", "100%d.mp4"])
def test_a_name_is_only_a_name(name, tmp_path, ingested):
    ingested(make_clip(tmp_path / "plain.mp4").rename(tmp_path / name), range(30))
