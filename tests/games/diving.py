"""Opened videos of numbered pictures, and a player who talks to the API under a clock that tests move."""

from datetime import timedelta

import numpy as np
import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from annotator.core.annotation import Annotation, Coverage, Scope, Track
from annotator.core.video import write_video
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruthKind
from games.access import get_or_create_arcade
from games.flash import services
from games.flash.models import Attempt
from games.lobby import start_session
from tests.core.video.clips import numbered
from tests.factories import ingest_file, make_member

FRAMES, SIZE = 60, (160, 96)


class Clock:
    def __init__(self):
        self.now = timezone.now()

    def advance(self, seconds):
        self.now += timedelta(seconds=seconds)


@pytest.fixture
def clock(monkeypatch, settings):
    settings.FLASH_TIME_SCALE = 1
    stopped = Clock()
    monkeypatch.setattr(timezone, "now", lambda: stopped.now)
    return stopped


def fish_at(frame):
    """As shares of the picture."""
    return (20 + 2 * frame) / SIZE[0], 0.25


@pytest.fixture
def add_video(project, admin, tmp_path, run_jobs):
    def add(name="reef", *, drawn=True, gold=False, opened=True):
        path = tmp_path / f"{name}.mp4"
        write_video(path, (numbered(n + 100 * project.videos.count()) for n in range(FRAMES)), 5)
        video = ingest_file(project, path)
        if drawn:
            track = Track.of(np.arange(FRAMES), [(10 + 2 * n, 14, 20, 20) for n in range(FRAMES)])
            truth = Annotation((track,), Coverage.whole(FRAMES), Scope.IDENTIFIABLE)
            store.publish_ground_truths(
                [
                    store.write_ground_truth(
                        video, truth, author=admin, kind=GroundTruthKind.DRAWN, submitted=True, gold=gold
                    )
                ]
            )
        if opened:
            services.open_videos([video])
            run_jobs()
        return video

    return add


class Diver:
    def __init__(self, project, clock, name="diver"):
        self.user, self.clock, self.client = make_member(project, name), clock, Client()
        self.session = start_session(get_or_create_arcade(project), self.user, "flash")
        self.client.force_login(self.user)

    def post(self, name, pk=None, status=200, **body):
        url = reverse(f"flash:api-{name}", args=[pk or self.deal["id"]])
        response = self.client.post(url, body, "application/json")
        assert response.status_code == status, response.content
        return response.json()

    def state(self):
        return self.client.get(reverse("flash:api-state", args=[self.session.pk])).json()

    def begin(self, level=1):
        self.deal = self.post("attempts", self.session.pk, level=level)
        self.segments = list(Attempt.objects.get(pk=self.deal["id"]).segments.all())
        self.index, self.number = self.post("start")["shown"], len(self.deal["photos"])
        return self

    def wait_for(self, index):
        self.clock.advance((index - self.index) / self.deal["rate"])
        self.index = index

    def frame(self, index):
        return int(np.concatenate([each.frames for each in self.segments])[index])

    def click(self, index, place=fish_at, *, wait=True):
        if wait:
            self.wait_for(index)
        x, y = place(self.frame(index))
        self.number += 1
        self.sent = {"number": self.number, "index": index, "x": x, "y": y}
        return self.post("clicks", clicks=[self.sent])["photos"][0]

    def finish(self):
        self.wait_for(self.deal["frame_count"])
        return self.post("end", shown=self.index)

    def play(self, level=1, every=10):
        self.begin(level)
        for index in range(0, self.deal["frame_count"], every):
            self.click(index)
        return self.finish()
