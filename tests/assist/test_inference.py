import json
import os
import re
import threading
from contextlib import ExitStack
from http.client import HTTPConnection
from itertools import count
from subprocess import PIPE

import numpy as np
import pytest
from django.test import override_settings

from annotator.assist import inference as assist_inference
from annotator.assist.inference import (
    LOADING_NOTICE,
    NDJSON,
    PROCESS_DOWN_NOTICE,
    TURNED_OFF_NOTICE,
    InferenceEngine,
    InferenceServer,
    _fallback_engine,
    address_file,
    sign_request,
    start_engine,
)
from annotator.core.geometry import contours
from annotator.core.geometry.boxes import iou
from annotator.core.vision.outline import FishOutline
from annotator.core.vision.propagation import PropagatedStep, Propagator
from annotator.groundtruth.models import GroundTruth
from tests import servers
from tests.assist.footage import box_at, ingest_clip

pytestmark = pytest.mark.django_db(transaction=True)

PATIENCE = 30
SQUARE = np.array([10.0, 10, 20, 20])


@pytest.fixture(autouse=True)
def no_leftovers():
    """Video ids repeat from test to test."""
    _fallback_engine.cache_clear()


@pytest.fixture
def inference(settings):
    """An inference server on a thread of this process."""
    with InferenceServer("127.0.0.1", 0, start_engine()) as running:
        threading.Thread(target=running.serve_forever, args=[0.02]).start()
        settings.INFERENCE_URL = running.url
        yield running
        running.shutdown()


@pytest.fixture
def endless(monkeypatch):
    """Propagation that goes on until it is stopped, which sets the event."""
    stopped = threading.Event()

    def follow(self, start, until):
        try:
            for frame in count():
                threading.Event().wait(0.01)
                yield PropagatedStep(frame, SQUARE, contours.box_to_contour(SQUARE), 1, False)
        finally:
            stopped.set()

    monkeypatch.setattr(Propagator, "follow", follow)
    return stopped


def sighting(frame):
    return {"frame": frame, "box": box_at(frame)}


def outline(api, video):
    return api.post(f"/api/videos/{video.pk}/outline/", sighting(10)).json()


def propagate(api, video, start=10, until=20):
    body = {"start": sighting(start), "until": until}
    return api.post(f"/api/videos/{video.pk}/propagate/", body, HTTP_ACCEPT=NDJSON)


def lines_of(response):
    return [json.loads(text) for text in response.getvalue().splitlines()]


def fits(answer, frame):
    return iou(np.array(answer["box"]), np.array(box_at(frame), float)) > 0.6


def test_with_the_model_off_a_box_is_outlined_classically(api, clip, inference):
    answer = outline(api, clip)
    assert fits(answer, 10)
    assert (answer["method"], answer["notice"]) == ("classical", TURNED_OFF_NOTICE)


def test_the_model_is_loaded_once_and_answers_are_classical_until_then(
    api, clip, inference, settings, monkeypatch
):
    may_finish, loads = threading.Event(), []

    class SlowModel:
        def __init__(self, source):
            loads.append((source, threading.current_thread()))
            may_finish.wait(PATIENCE)

        def outline(self, picture, prompt, key):
            return FishOutline(contours.box_to_contour(SQUARE), 0.9)

    monkeypatch.setattr(assist_inference, "SamOutliner", SlowModel)
    settings.OUTLINE_MODEL = "mine"
    inference.engine = start_engine()
    assert outline(api, clip)["notice"] == LOADING_NOTICE
    may_finish.set()
    loads[0][1].join()
    for answer in (outline(api, clip), outline(api, clip)):
        assert (answer["method"], answer["notice"], answer["box"]) == ("model", "", SQUARE.tolist())
    assert [source for source, _ in loads] == ["mine"]


def test_the_model_waits_until_an_editor_opens(api, clip, annotator, inference, settings, monkeypatch):
    loading = threading.Event()
    monkeypatch.setattr(InferenceEngine, "load", lambda self, source: loading.set())
    settings.OUTLINE_MODEL = "mine"
    inference.engine = start_engine()
    assert lines_of(propagate(api, clip))[-1]["end"] == "reached"
    assert not loading.is_set()
    mine = GroundTruth.objects.create(video=clip, author=annotator)
    assert api.get(f"/api/ground-truths/{mine.pk}/proposals/").status_code == 200
    assert loading.wait(PATIENCE)


def test_of_two_processes_on_one_data_folder_whichever_is_left_answers(tmp_path):
    def address():
        return address_file().read_text()

    def start(stack):
        command = [*servers.COMMAND, "inference", "--port=0"]
        environment = {**os.environ, "SHOALMARK_DATA": str(tmp_path), "DATABASE_URL": ""}
        process = stack.enter_context(servers.running(command, env=environment, stdout=PIPE, text=True))
        return process, re.search(r"http://[\d.]+:\d+", process.stdout.readline())[0]

    with override_settings(DATA=tmp_path), ExitStack() as stack:
        first, first_url = start(stack)
        assert servers.wait_for(address, "Inference") == first_url
        second, _ = start(stack)
        second.terminate()
        second.wait()
        assert address() == first_url
        _, third_url = start(stack)
        first.terminate()
        assert servers.wait_for(lambda: address() == third_url, "The standby")


def test_a_missing_model_is_explained(api, clip, inference, tmp_path):
    inference.engine.load(str(tmp_path))
    answer = outline(api, clip)
    assert fits(answer, 10)
    assert "has no config.json" in answer["notice"] or "extra is not installed" in answer["notice"]


def test_with_the_process_down_the_web_server_does_the_work(api, clip):
    answer = outline(api, clip)
    assert fits(answer, 10)
    assert answer["notice"] == PROCESS_DOWN_NOTICE
    assert lines_of(propagate(api, clip))[-1]["end"] == "reached"


@pytest.mark.parametrize(("until", "frames"), [(20, range(11, 21)), (5, range(9, 4, -1)), (10, [])])
def test_propagation_streams_each_frame_and_then_an_ending(api, clip, inference, until, frames):
    *steps, ending = lines_of(propagate(api, clip, until=until))
    assert [step["frame"] for step in steps] == list(frames)
    assert all(fits(step, step["frame"]) and len(step["contour"]) >= 6 for step in steps)
    assert ending == {"end": "reached", "detail": ""}


def test_a_fish_that_vanishes_is_lost(api, project, tmp_path, inference):
    *steps, ending = lines_of(propagate(api, ingest_clip(project, tmp_path, gone_from=20), until=59))
    assert ending["end"] == "lost"
    assert 15 < steps[-1]["frame"] < 25


def test_a_long_propagation_stops_at_the_limit_and_says_so(api, clip, inference, monkeypatch):
    monkeypatch.setattr(assist_inference, "MAX_SPAN", 3)
    *steps, ending = lines_of(propagate(api, clip))
    assert (len(steps), ending["end"]) == (3, "reached")
    assert "Stopped after 3 frames" in ending["detail"]


def test_a_refit_gives_the_frames_between(api, clip, inference):
    body = {"a": sighting(10), "b": sighting(15)}
    *steps, ending = lines_of(api.post(f"/api/videos/{clip.pk}/refit/", body))
    assert ([step["frame"] for step in steps], ending["end"]) == ([11, 12, 13, 14], "reached")


def test_a_file_that_has_gone_is_named(api, clip, inference, tmp_path):
    (tmp_path / "crossing.mp4").unlink()
    assert "the original file has gone" in outline(api, clip)["detail"]
    [ending] = lines_of(propagate(api, clip))
    assert ending["end"] == "error"


def test_a_click_is_answered_during_a_propagation_and_hanging_up_stops_it(api, clip, inference, endless):
    response = propagate(api, clip)
    next(response.streaming_content)
    assert fits(outline(api, clip), 10)
    assert not endless.is_set()
    response.close()
    assert endless.wait(PATIENCE)


def test_streams_cannot_use_up_the_web_threads(api, clip, inference, endless, monkeypatch):
    monkeypatch.setattr(assist_inference, "SLOT_WAIT_SECONDS", 0)
    for _ in range(2):  # the turns of closed streams come back, even if they were never read
        with ExitStack() as stack:
            responses = [propagate(api, clip) for _ in range(4)]
            for response in responses:
                stack.callback(response.close)
            assert [response.status_code for response in responses] == [200, 200, 200, 429]


def test_a_question_signed_with_another_key_is_refused(clip, inference, settings):
    key, settings.SECRET_KEY = settings.SECRET_KEY, "another"
    body = sign_request("outline", clip.pk, sighting(10))
    settings.SECRET_KEY = key
    connection = HTTPConnection(*inference.server_address)
    connection.request("POST", "/", body)
    with connection.getresponse() as response:
        assert response.status == 403


def test_bad_questions_are_refused_with_their_cause(api, video):
    cases = [
        ("outline", {"frame": 100, "include": [[5, 5]]}, "frames 0 to 99"),
        ("outline", {"frame": 0, "exclude": [[5, 5]]}, "Give a click"),
        ("outline", {"frame": 0, "include": [[5, 500]]}, "inside the picture"),
        ("outline", {"frame": 0, "include": [["nan", 5]]}, "finite"),
        ("outline", {"frame": 0, "include": [[5, 5]] * 33}, "no more than 32"),
        ("outline", {"frame": 0, "box": [400, 0, 50, 50]}, "inside the picture"),
        ("outline", {"frame": 0, "box": [0, 0, 90_000, 50]}, "twice the size"),
        ("propagate", {"start": sighting(0), "until": -1}, "frames 0 to 99"),
        ("propagate", {"start": {**sighting(0), "contour": [1, 2, 3]}, "until": 5}, "vertices"),
        ("propagate", {"start": {**sighting(0), "contour": [0, 0, 9e5, 0, 0, 9e5]}, "until": 5}, "twice"),
        ("refit", {"a": sighting(9), "b": sighting(9)}, "after a"),
    ]
    for route, body, cause in cases:
        response = api.post(f"/api/videos/{video.pk}/{route}/", body)
        assert response.status_code == 400, body
        assert cause in response.json()["detail"]
