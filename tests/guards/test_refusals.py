"""Screens show a refusal's `detail` as it is, so none may be in the framework's words."""

import pytest
from django.test import Client


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        ({"frame_rate": 1e9}, "The frame rate must be at most "),
        ({"frame_rate": 0}, "The frame rate must be at least "),
        ({"frame_rate": "fast"}, "The frame rate must be a number."),
        ({"frame_rate": None}, "Nothing was given for the frame rate."),
        ({"name": "{x}" * 999}, "The name must have no more than "),
        ({"recorded_at": "noon"}, "Write the date like"),
    ],
)
def test_a_bad_value_is_explained_and_still_listed_by_field(client, admin, video, body, detail):
    client.force_login(admin)
    refusal = client.patch(f"/api/videos/{video.pk}/", body, "application/json").json()
    assert refusal["detail"].startswith(detail)
    assert refusal["fields"].keys() == body.keys()


def test_being_signed_out_a_deleted_thing_and_a_stale_page_are_explained(admin, video):
    client = Client(enforce_csrf_checks=True)
    replies = [client.get(f"/api/videos/{video.pk}/")]
    client.force_login(admin)
    replies += [client.get(f"/api/{kind}/999999/") for kind in ("videos", "ground-truths", "jobs")]
    replies += [client.delete(f"/api/videos/{video.pk}/")]
    assert [(reply.status_code, reply.json()["detail"][:21]) for reply in replies] == [
        (401, "You are not signed in"),
        *[(404, "That has been deleted")] * 3,
        (403, "The server could not "),
    ]
