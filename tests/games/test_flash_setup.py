from pathlib import Path

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotator.assist.selectors import latest_detector_run
from games.flash.models import Clip, Opening
from games.flash.overview import gold_advice
from tests.factories import make_video
from tests.games.diving import Diver, add_video, clock

__all__ = ["add_video", "clock"]


@pytest.fixture
def send(client, admin, project, run_jobs):
    client.force_login(admin)

    def post(**form):
        url = reverse("flash:setup", args=[project.pk])
        page = client.post(url, form, follow=True) if form else client.get(url)
        run_jobs()
        return page.text

    return post


def test_an_admin_opens_videos_and_is_told_about_gold(send, add_video):
    plain = add_video(opened=False)
    assert "No video is open" in send() and "import annotations" in send()
    gold = add_video("gold", gold=True, opened=False)
    assert "being prepared" in send(action="open", videos=[plain.pk])
    assert "ready to play" in send() and "This project has gold" in send()
    assert Clip.servable.get().video == plain
    send(action="open-all")
    assert gold_advice(gold.project) == ""
    send(action="close", videos=[plain.pk])
    assert Clip.servable.get().video == gold


def test_the_detector_runs_where_there_is_no_reference(send, add_video):
    drawn, bare = add_video(opened=False), add_video("bare", drawn=False, opened=False)
    send(action="open-all")
    assert latest_detector_run(bare) and not latest_detector_run(drawn)


def test_a_new_true_rate_cuts_the_clips_anew(send, add_video, django_capture_on_commit_callbacks):
    video = add_video()
    old = Path(Clip.servable.get().pack.path)
    assert "to 25 frames a second" in send(action="rate-all", rate=25)
    clip = Clip.servable.get()
    assert (clip.step, clip.count, old.exists()) == (5, 12, False)
    with django_capture_on_commit_callbacks(execute=True):
        video.delete()
    assert not Path(clip.pack.path).exists()


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ({"action": "open"}, "Tick some videos"),
        ({"action": "open", "videos": [999]}, "no longer here"),
        ({"action": "rate-all", "rate": "fast"}, "must be a number"),
        ({"action": "rate-all", "rate": 0}, "from 0.01"),
    ],
)
def test_a_wrong_choice_is_explained(send, video, form, words):
    assert words in send(**form)
    assert not Opening.objects.exists()


def test_the_page_takes_the_same_queries_for_any_number_of_videos(client, admin, project):
    client.force_login(admin)
    counts = []
    for batch in range(2):
        for n in range(3):
            Opening.objects.create(video=make_video(project, f"{batch}-{n}"))
        with CaptureQueriesContext(connection) as queries:
            client.get(reverse("flash:setup", args=[project.pk]))
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_an_admin_sees_everyones_quality_and_chooses_the_measure(client, admin, project, add_video, clock):
    add_video(gold=True)
    Diver(project, clock).play()
    client.force_login(admin)
    page = client.post(reverse("flash:players", args=[project.pk]), {"measure": "paper"}, follow=True).text
    assert "diver" in page and ">10%<" in page and 'value="paper" selected' in page
