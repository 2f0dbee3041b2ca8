"""Outlines, propagation and the detector on image sequences and sets."""

import json

import numpy as np
import pytest
from django.core.management import call_command
from django.urls import reverse
from PIL import Image

from annotator.assist import preannotation, services
from annotator.assist.detectors import Detector
from annotator.assist.selectors import latest_detector_run
from annotator.core.annotation import Annotation, Coverage, Track
from annotator.core.geometry.boxes import iou
from annotator.core.vision.detection import DetectorResult, at_least
from annotator.groundtruth.store import read_ground_truth
from annotator.videos.ingest import queue_scan
from annotator.videos.stills import add_stills
from tests.assist.footage import box_at, picture
from tests.factories import make_stills, new_picture

COUNT = 40


@pytest.fixture
def sequence(project):
    return make_stills(project, "crossing", kind="sequence", frames=list(map(picture, range(COUNT))))


@pytest.fixture
def photos(project):
    return make_stills(project, "photos", frames=[picture(0)[:, :100], picture(50)])


def ask(api, task, video, **body):
    return api.post(reverse(f"assist:api-{task}", args=[video.pk]), body)


def likely_tracks(video):
    return at_least(read_ground_truth(latest_detector_run(video))).tracks


def fits(box, frame):
    return iou(np.array(box, float), np.array(box_at(frame), float)) > 0.6


def test_a_click_is_outlined_within_its_own_picture(api, photos):
    assert fits(ask(api, "outline", photos, frame=1, include=[[240, 120]]).json()["box"], 50)
    assert "inside the picture" in ask(api, "outline", photos, frame=0, include=[[240, 120]]).text


def test_a_fish_is_followed_through_a_sequence_and_never_through_a_set(api, sequence, photos):
    start, end = ({"frame": frame, "box": box_at(frame)} for frame in (0, 1))
    *steps, ending = map(json.loads, ask(api, "propagate", sequence, start=start, until=20).streaming_content)
    assert ending["end"] == "reached" and len(steps) == 20 and fits(steps[-1]["box"], 20)
    for refusal in (
        ask(api, "propagate", photos, start=start, until=1),
        ask(api, "refit", photos, a=start, b=end),
    ):
        assert refusal.status_code == 400 and "unrelated" in refusal.text


def test_a_new_sequence_gets_proposals_and_a_set_is_told_what_it_needs(
    api, admin, sequence, photos, run_jobs
):
    for video in (sequence, photos):
        queue_scan(video, admin)
    run_jobs()
    [track] = likely_tracks(sequence)
    assert len(track) == COUNT and fits(track.boxes[20], 20)
    assert not admin.memberships.get().project.jobs.filter(state="failed").exists()
    assert latest_detector_run(photos) is None and services.queue_all_videos(photos.project, admin) == 0
    assert "train a neural network" in ask(api, "preannotate", photos).text
    api.force_login(admin)
    page = api.get(reverse("videos:detail", args=[photos.pk])).text
    assert 'id="needs-model"' in page and 'id="find-fish"' not in page


def test_ingest_finds_fish_in_a_sequence_when_it_is_asked_to(project, tmp_path):
    for frame in range(20):
        Image.fromarray(picture(3 * frame)).save(tmp_path / f"{frame}.png")
    call_command("ingest", project.name, tmp_path, "--preannotate")
    assert len(likely_tracks(project.videos.get(kind="sequence"))) == 1


def test_the_command_comes_back_for_pictures_that_were_added(project, sequence):
    call_command("preannotate", project.name)
    add_stills(project, sequence.name, [new_picture("crossing_9999.png", picture(COUNT))])
    call_command("preannotate", project.name)
    assert latest_detector_run(sequence).coverage == [[0, COUNT + 1]]


def test_a_time_lapse_has_its_fish_only_on_the_pictures_that_show_one(project):
    shown = {3: 5, 10: 40, 12: 40, 20: 10, 21: 11}
    frames = [picture(shown.get(n, 0), n in shown) for n in range(25)]
    video = make_stills(project, kind="sequence", frames=frames, rate=1 / 60)
    preannotation.preannotate(video)
    tracks = likely_tracks(video)
    assert [track.frames.tolist() for track in tracks] == [[3], [10], [12], [20, 21]]
    assert all(fits(track.boxes[0], shown[track.frames[0]]) for track in tracks)


def test_chunks_of_a_set_are_not_linked_and_a_rerun_keeps_each_lineage(project, monkeypatch):
    def same_box(footage, start, stop, progress):
        tracks = tuple(Track.of([n], [10, 10, 40, 20], certainty=0.9) for n in range(start, stop))
        return DetectorResult(Annotation(tracks, Coverage.span(start, stop)), [])

    monkeypatch.setattr(preannotation, "CHUNK_FRAMES", 2)
    video, detector = make_stills(project), Detector("stand-in", same_box, searches_sets=True)
    runs = [read_ground_truth(preannotation.preannotate(video, detector=detector)).tracks for _ in range(2)]
    assert [track.frames.tolist() for track in runs[1]] == [[0], [1], [2], [3]]
    assert [track.lineage for track in runs[0]] == [track.lineage for track in runs[1]]
