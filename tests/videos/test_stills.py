import shutil
from io import BytesIO

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from PIL import Image

from annotator.core.errors import InputError
from annotator.core.progress import no_progress
from annotator.core.stills import FootageKind, NewPicture
from annotator.site.backup.restorer import restore_backup
from annotator.site.backup.writer import write_backup
from annotator.site.deletion import delete_video, purge_deletion
from annotator.site.models import Deletion
from annotator.videos import files
from annotator.videos.metadata import edit_video
from annotator.videos.models import Picture, Video
from annotator.videos.stills import add_stills, frames_by_name
from tests.core.stills.test_picture_file import NOISE, STORED, exif, saved
from tests.factories import make_stills, new_picture


def test_a_set_is_read_like_any_footage(project):
    video = make_stills(project, count=3)
    assert (video.state, video.frame_count, video.width, video.height) == ("ready", 3, 640, 360)
    assert files.frame_sizes(video).of([0, 1]).tolist() == [[320, 240], [200, 300]]
    assert [pixels[0, 0, 0] for _, pixels in files.read_frames(video, [2, 0])] == [20, 0]
    assert files.read_frame(video, 1).shape == (300, 200, 3)


def test_a_browser_gets_the_list_the_pictures_and_thumbnails(project, annotator, client):
    video = make_stills(project, count=3, splits=["train", "val", ""])
    client.force_login(annotator)
    url = f"/api/videos/{video.pk}"
    assert client.get(f"{url}/").json()["kind"] == "set"
    listed = {"frame": 1, "name": "stills_0001.png", "width": 200, "height": 300, "split": "val"}
    assert client.get(f"{url}/pictures/?start=1&count=1").json() == {"total": 3, "pictures": [listed]}
    shown = client.get(f"{url}/frames/1/")
    with files.open_picture(video.pictures.get(frame=1)) as original:
        assert shown.content == original.read()
    assert client.get(f"{url}/frames/1/", headers={"If-None-Match": shown["ETag"]}).status_code == 304
    assert Image.open(BytesIO(client.get(f"{url}/frames/1/thumbnail/").content)).size == (160, 240)
    assert client.get(f"{url}/frames/3/").status_code == 404


@pytest.mark.parametrize("rate", [0.5, 25])
def test_a_stated_rate_overrules_the_camera_and_holds_for_later_pictures(project, rate):
    add_stills(
        project, "lapse", [photograph("1.jpg", "10:00:00"), photograph("2.jpg", "10:01:00")], rate=rate
    )
    video = add_stills(project, "lapse", [photograph("3.jpg", "10:05:00")])
    assert (video.seconds, video.warnings) == (3 / rate, [])


def photograph(name, taken):
    return new_picture(name, saved(NOISE, "JPEG", exif=exif(1, f"2024:05:06 {taken}")).getvalue())


def test_a_time_lapse_has_its_cameras_times_and_grows_by_the_next_card(project):
    card = [photograph("G0001.jpg", "10:01:00"), photograph("G9999.jpg", "10:00:00")]
    video = add_stills(project, "lapse", card, kind=FootageKind.SEQUENCE)
    assert (video.frame_rate, video.recorded_at.hour, video.warnings) == (pytest.approx(1 / 60), 10, [])
    video = add_stills(project, "lapse", [*card, photograph("G0002.jpg", "12:00:00")])
    assert frames_by_name(video) == {"G9999.jpg": 0, "G0001.jpg": 1, "G0002.jpg": 2}
    assert video.clock.seconds(2) == pytest.approx(7200)
    with pytest.raises(InputError, match="belongs before the end"):
        add_stills(project, "lapse", [photograph("G0003.jpg", "11:00:00")])


def test_a_sequence_with_no_times_says_so_until_its_rate_is_set(project):
    video = make_stills(project, kind="sequence")
    assert "25 a second is assumed" in video.warnings[0]
    edit_video(video, frame_rate=2)
    video = make_stills(project, kind="sequence", count=6)
    assert (video.seconds, video.warnings) == (3, [])


def test_a_turned_picture_is_upright_on_every_route_and_keeps_its_bytes(project, annotator, client):
    content = saved(STORED[6].copy(), "PNG", exif=exif(6)).getvalue()
    video = add_stills(project, "turned", [new_picture("a.png", content)])
    client.force_login(annotator)
    shown = Image.open(BytesIO(client.get(f"/api/videos/{video.pk}/frames/0/").content))
    assert shown.size == (video.width, video.height) == (64, 32)
    with files.open_picture(video.pictures.get()) as original:
        assert original.read() == content


def test_pictures_that_cannot_be_read_are_named_and_the_rest_are_kept(project):
    good = saved(NOISE, "JPEG").getvalue()
    faulty = [new_picture("cut.jpg", good[:900]), new_picture("../up.jpg", good), new_picture("a.dng", good)]
    video = add_stills(project, "mixed", [new_picture("good.jpg", good), *faulty])
    assert frames_by_name(video) == {"good.jpg": 0}
    assert [warning.split()[0] for warning in video.warnings] == ["cut.jpg", "../up.jpg", "a.dng"]
    with pytest.raises(InputError, match=r"no picture can be read\. cut\.jpg"):
        add_stills(project, "none", faulty)
    assert project.videos.count() == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "sequence"}, "already an image set"),
        ({"sizes": [(9, 9)]}, "already has a different picture"),
        ({"name": "new", "kind": "sequence", "sizes": [(9, 9), (8, 8)]}, "is 9x9 and new_0001.png is 8x8"),
        ({"name": "new", "rate": 2}, "has no rate"),
    ],
)
def test_a_refusal_changes_nothing(project, options, message):
    make_stills(project, count=2)
    with pytest.raises(InputError, match=message):
        make_stills(project, **options)
    assert (project.videos.get().frame_count, Picture.objects.count()) == (2, 2)


def lying_in(folder):
    folder.mkdir(exist_ok=True)
    Image.fromarray(NOISE).save(folder / "a.png")
    return [NewPicture.from_path(folder / "a.png")]


def test_a_folder_that_has_moved_is_found_by_adding_it_again(project, tmp_path):
    video = add_stills(project, "moved", lying_in(tmp_path / "old"))
    shutil.rmtree(tmp_path / "old")
    with pytest.raises(InputError, match=r"a\.png: the picture's file has gone"):
        files.read_frame(video, 0)
    assert add_stills(project, "moved", lying_in(tmp_path / "new")) == video
    assert (files.read_frame(video, 0) == NOISE).all()


def test_purging_takes_our_copies_and_leaves_the_servers_own_files(project, admin, tmp_path):
    video = add_stills(project, "both", [*lying_in(tmp_path), new_picture("b.png", NOISE)])
    copy = video.pictures.get(name="b.png").file.name
    delete_video(video, admin)
    assert not Picture.objects.exists()
    assert default_storage.exists(copy)
    purge_deletion(Deletion.objects.get(), no_progress)
    assert not Picture.with_deleted.exists()
    assert not default_storage.exists(copy)
    assert (tmp_path / "a.png").exists()


@pytest.mark.django_db(transaction=True)
def test_a_backup_holds_the_pictures_that_lay_in_a_server_folder(project, tmp_path, settings):
    add_stills(project, "both", [*lying_in(tmp_path / "card"), new_picture("b.png", NOISE[::-1])])
    assert "1 original" in write_backup(tmp_path / "small.zip", originals=False).warnings[0]
    assert write_backup(tmp_path / "backup.zip").warnings == []
    call_command("flush", interactive=False, inhibit_post_migrate=True)
    shutil.rmtree(tmp_path / "card")
    shutil.rmtree(settings.MEDIA_ROOT)
    assert restore_backup(tmp_path / "backup.zip").warnings == []
    (_, first), (_, second) = files.read_frames(Video.objects.get())
    assert (first == NOISE).all()
    assert (second == NOISE[::-1]).all()
