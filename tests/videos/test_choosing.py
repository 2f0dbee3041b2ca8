from django.urls import reverse

from annotator.videos import forms
from tests.factories import make_video


def test_a_long_list_of_videos_is_cut_short_and_a_search_finds_the_rest(client, project, admin, monkeypatch):
    monkeypatch.setattr(forms, "MAX_LISTED_VIDEOS", 2)
    *_, last = [make_video(project, name) for name in ("alpha", "beta", "gamma")]
    plan = project.plans.create(name="Plan")
    client.force_login(admin)

    page = client.get(reverse("work:plan", args=[plan.pk])).text
    assert "beta (" in page
    assert "gamma (" not in page
    assert "Search videos" in page
    page = client.get(reverse("work:plan", args=[plan.pk]), {"q": "gam"}).text
    assert "gamma (" in page
    assert "beta (" not in page

    client.post(reverse("work:add", args=[plan.pk]), {"videos": [last.pk]})
    assert plan.stretches.get().video == last
