"""A deployment's page, and its cameras and periods in the API."""

from datetime import UTC, datetime

import pytest
from django.urls import reverse

from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.placement import fix_offset
from tests.factories import make_video

JSON = "application/json"


@pytest.fixture
def drop(project):
    drop = get_or_create_deployment(project, "DROP02")
    for camera in ("Left", "Right"):
        for name in ("GX010042", "GX020042"):
            unset = datetime(2016, 1, 3, 0, 4, tzinfo=UTC)
            make_video(project, name, deployment=drop, camera=camera, recorded_at=unset)
    return drop


def left_files(drop):
    return list(drop.videos.filter(recording__camera__name="Left"))


def shown_places(client, url):
    camera, form, _ = client.get(url).context["sections"][0]
    values = {name: field.value() for field in form for name in (field.html_name, field.html_initial_name)}
    return {"camera": camera.pk, **values}


def test_an_admin_corrects_a_place_and_can_go_back_to_the_rules(as_admin, drop):
    url, (first, second) = reverse("videos:deployment", args=[drop.pk]), left_files(drop)
    shown = shown_places(as_admin, url)
    refused = as_admin.post(url, {**shown, f"offset-{second.pk}": "90"})
    assert (refused.status_code, "minutes and seconds" in refused.text) == (400, True)
    fix_offset(first, 1)  # in another tab
    page = as_admin.post(url, {**shown, f"offset-{second.pk}": "1:30"}, follow=True)
    assert [video.offset for video in left_files(drop)] == [1, 90]
    assert "After a pause of 85 s" in page.text
    as_admin.post(reverse("videos:place-afresh", args=[first.camera.pk]))
    assert [video.offset for video in left_files(drop)] == [0, 4]


def test_an_admin_chooses_and_names_the_counted_camera(as_admin, drop):
    right = drop.cameras.get(name="Right")
    for _ in range(2):
        as_admin.post(reverse("videos:count-camera", args=[right.pk]))
    rename = reverse("videos:rename-camera", args=[right.pk])
    assert "already has a camera" in as_admin.post(rename, {"name": "LEFT"}).text
    as_admin.post(rename, {"name": "Rear"})
    assert list(drop.cameras.values_list("name", "counted")) == [("Left", False), ("Rear", True)]


def test_every_page_shows_the_deployments_date_and_the_conflict(as_admin, drop):
    details = {"name": drop.name, "day": "2024-06-01", "time_of_day": "06:00", "time_zone": "australia/perth"}
    edit = reverse("videos:edit-deployment", args=[drop.pk])
    assert "not a time zone" in as_admin.post(edit, {**details, "time_zone": "Perth"}).text
    assert "The dates disagree" in as_admin.post(edit, details, follow=True).text
    video = left_files(drop)[1]
    page = as_admin.get(reverse("videos:detail", args=[video.pk])).text
    assert all(text in page for text in ("1 Jun 2024, 06:00", "Australia/Perth", "clock: 3 Jan 2016, 00:04"))
    listed = as_admin.get(reverse("videos:deployments", args=[drop.project_id])).text
    assert all(text in listed for text in ("1 Jun 2024", "clock differs"))
    reply = as_admin.get(f"/api/videos/{video.pk}/").json()
    assert (reply["date"], reply["date_conflict"]) == ("2024-06-01T06:00:04+08:00", True)
    assert reply["recorded_at"] == "2016-01-03T00:04:00Z"


def test_the_api_has_cameras_recordings_and_places(as_admin, drop):
    left, right = as_admin.get(f"/api/deployments/{drop.pk}/cameras/").json()["results"]
    first, second = left_files(drop)
    assert [(each["name"], each["videos"]) for each in left["recordings"]] == [
        ("0042", [first.pk, second.pk])
    ]
    assert as_admin.patch(f"/api/cameras/{left['id']}/", {"counted": False}, JSON).status_code == 400
    assert as_admin.patch(f"/api/cameras/{right['id']}/", {"counted": True}, JSON).json()["counted"]
    url = f"/api/videos/{second.pk}/"
    assert as_admin.patch(url, {"camera": "Right"}, JSON).status_code == 400  # its name is taken there
    moved = as_admin.patch(url, {"camera": "Rear", "offset": 7}, JSON).json()
    assert (moved["camera"], moved["counted"], moved["offset"]) == ("Rear", False, 7)
    assert as_admin.patch(url, {"offset": "NaN"}, JSON).status_code == 400


def test_the_api_keeps_periods_and_the_order_of_columns(as_admin, drop):
    url = f"/api/deployments/{drop.pk}/"
    made = as_admin.post(f"{url}periods/", {"name": "T1", "start": 1, "end": 5}, JSON).json()
    for bad in ({"name": "T1"}, {"start": 5, "end": 5}, {"start": -1}, {"end": "NaN"}):
        assert as_admin.post(f"{url}periods/", bad, JSON).status_code == 400
    assert as_admin.patch(f"/api/periods/{made['id']}/", {"end": None}, JSON).json() == {**made, "end": None}
    assert as_admin.delete(f"/api/periods/{made['id']}/").status_code == 204
    assert as_admin.get(f"{url}periods/").json()["results"] == []
    as_admin.patch(url, {"columns": {"status": "Fished", "bait": "", "a": "1"}}, JSON)
    assert list(as_admin.get(url).json()["columns"]) == ["status", "bait", "a"]
