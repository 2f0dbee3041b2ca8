from io import BytesIO

from PIL import Image

from annotator.videos import files
from tests.factories import make_stills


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


def test_a_stated_rate_times_a_sequence(project):
    assert make_stills(project, kind="sequence", rate=0.5).seconds == 8
