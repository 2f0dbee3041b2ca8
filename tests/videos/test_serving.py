from io import BytesIO
from urllib.parse import quote

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image

from annotator.videos import files
from tests.core.video.clips import number_on
from tests.factories import ingest_file, make_video


@pytest.fixture
def clip(project, footage):
    return ingest_file(project, footage("récif 测试 #1.mp4"))


def test_playback_is_served_in_ranges(as_admin, clip):
    url = f"/api/videos/{clip.pk}/playback/"
    whole = as_admin.get(url, headers={"accept": "video/mp4"})
    body = whole.getvalue()
    part = as_admin.get(url, headers={"range": "bytes=100-199"})
    assert (whole["Content-Type"], part.status_code, part.getvalue()) == ("video/mp4", 206, body[100:200])
    assert part["Content-Range"] == f"bytes 100-199/{len(body)}"
    assert as_admin.get(url, headers={"if-none-match": whole["ETag"]}).status_code == 304


def test_each_form_of_range_gets_its_own_bytes(as_admin, clip):
    url = f"/api/videos/{clip.pk}/playback/"
    whole = as_admin.get(url)
    body = whole.getvalue()
    for headers, status, expected in [
        ({"range": "bytes=0-0"}, 206, body[:1]),
        ({"range": "bytes=7-"}, 206, body[7:]),
        ({"range": "bytes=-9"}, 206, body[-9:]),
        ({"range": f"bytes=7-{len(body) + 5}"}, 206, body[7:]),
        ({"range": f"bytes={len(body)}-"}, 416, b""),
        ({"range": "bytes=0-1,5-6"}, 200, body),
        ({"range": "bytes=7-", "if-range": whole["ETag"]}, 206, body[7:]),
        ({"range": "bytes=7-", "if-range": '"an older file"'}, 200, body),
    ]:
        reply = as_admin.get(url, headers=headers)
        assert (reply.status_code, reply.getvalue()) == (status, expected), headers
        assert int(reply["Content-Length"]) == len(expected)


def test_an_awkward_name_is_kept_and_downloads(as_admin, clip):
    response = as_admin.get(f"/api/videos/{clip.pk}/original/")
    assert clip.name == "récif 测试 #1"
    assert response["Content-Disposition"] == f"attachment; filename*=utf-8''{quote('récif 测试 #1.mp4')}"
    assert response["Content-Type"] == "application/octet-stream"
    assert len(response.getvalue()) == clip.size


def test_a_frame_is_the_same_from_the_api_and_in_an_export(as_admin, clip, tmp_path):
    served = as_admin.get(f"/api/videos/{clip.pk}/frames/29/").content
    files.write_jpegs(clip, [29, 4], lambda frame: tmp_path / "out" / f"{frame}.jpg")
    assert served == (tmp_path / "out/29.jpg").read_bytes()
    assert number_on(np.asarray(Image.open(BytesIO(served)))) == 29
    assert as_admin.get(f"/api/videos/{clip.pk}/frames/30/").status_code == 404


def test_setting_the_true_rate_changes_times_and_nothing_else(as_admin, clip):
    url = f"/api/videos/{clip.pk}/"
    assert as_admin.get(f"{url}times/").json()["times"][:3] == [0, 0.04, 0.08]
    reply = as_admin.patch(url, {"frame_rate": 5, "frame_count": 1}, "application/json").json()
    assert (reply["frame_rate"], reply["playback_rate"], reply["frame_count"]) == (5, 25, 30)
    assert as_admin.get(f"{url}times/").json()["times"][:3] == [0, 0.2, 0.4]


def test_a_video_with_no_file_has_a_page_but_no_pictures(as_admin, project):
    video = make_video(project, "<b>x</b>", state="no_file")
    for page in (f"/videos/{video.pk}/", f"/projects/{project.pk}/videos/"):
        html = as_admin.get(page).content.decode()
        assert "No file" in html and "&lt;b&gt;x" in html and "<b>x" not in html
    parts = ("playback", "thumbnail", "original", "frames/0")
    assert [as_admin.get(f"/api/videos/{video.pk}/{part}/").status_code for part in parts] == [
        404,
        404,
        400,
        400,
    ]


def test_the_list_searches_and_pages_in_a_fixed_number_of_queries(
    as_admin, project, django_assert_max_num_queries
):
    url = f"/projects/{project.pk}/videos/"
    make_video(project, "dive 00", state="pending")
    with CaptureQueriesContext(connection) as for_one:
        as_admin.get(url)
    for number in range(1, 30):
        make_video(project, f"dive {number:02}", state="pending", is_generated=number == 7)
    with django_assert_max_num_queries(len(for_one)):
        assert len(as_admin.get(url).context["rows"]) == 24
    assert len(as_admin.get(url, {"page": 2}).context["rows"]) == 6
    found = as_admin.get(url, {"q": "SITE 07"})
    assert [row.video.name for row in found.context["rows"]] == ["dive 07"]
    assert "Generated footage" in found.content.decode()
    assert as_admin.get(f"/api{url}", {"q": "dive 1"}).json()["count"] == 12
