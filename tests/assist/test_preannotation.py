import json
from dataclasses import replace

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from annotator.assist import preannotation, services
from annotator.assist.detectors import Detector
from annotator.assist.models import Chunk
from annotator.assist.preannotation import preannotate
from annotator.assist.selectors import finished_runs, latest_detector_run, run_findings
from annotator.best.services import consolidate_video
from annotator.core.annotation import Annotation, Coverage, Origin, Track
from annotator.core.errors import InputError
from annotator.core.geometry.boxes import iou
from annotator.core.vision.detection import DetectorResult
from annotator.core.vision.detection.streaming import StreamingDetector
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.services import start_ground_truth
from annotator.jobs import runner
from annotator.jobs.models import Job
from annotator.videos.adding import add_video_file
from annotator.videos.ingest import queue_ingest
from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.models import Video
from annotator.videos.placement import get_or_create_camera, move_videos, set_counted_camera
from tests.assist.footage import FRAMES, box_at, ingest_clip, write_clip
from tests.factories import make_member, make_video


def still(first, stop, x, certainty=0.95):
    frames = np.arange(first, stop)
    return Track.of(frames, [[x, 10, 30, 20]] * len(frames), origins=Origin.MACHINE, certainty=certainty)


def scripted(*tracks, warnings=(), calls=None):
    """A stand-in detector that finds exactly these tracks."""

    def detect(footage, first, stop, progress):
        progress(0)
        if calls is not None:
            calls.append((first, stop))
        parts = (each.take((each.frames >= first) & (each.frames < stop)) for each in tracks)
        return DetectorResult(
            Annotation(tuple(filter(len, parts)), Coverage.of([(first, stop)])), list(warnings)
        )

    return Detector("scripted", detect)


def spans(run):
    return sorted((t.frames[0], t.frames[-1] + 1, t.boxes[0, 0]) for t in store.read_ground_truth(run).tracks)


def lineages(run):
    return list(run.tracks.order_by("first_frame").values_list("lineage", flat=True))


@pytest.mark.parametrize("automatic", [True, False])
def test_an_upload_is_analysed_after_every_ingest_unless_turned_off(
    project, admin, tmp_path, run_jobs, automatic
):
    services.set_auto_preannotation(project, automatic)
    for name, gone_from in (("a", FRAMES), ("b", 40)):
        queue_ingest(add_video_file(project, write_clip(tmp_path / f"{name}.mp4", gone_from)), admin)
    run_jobs()
    done = list(Job.objects.filter(state="done").order_by("finished_at").values_list("kind", flat=True))
    assert done == ["videos.ingest"] * 2 + ["videos.scan"] * 2 + ["naming.proposals"] * 2 * automatic
    assert GroundTruth.objects.filter(kind="detected", author=None).count() == 2 * automatic


def test_the_command_finds_the_fish_and_the_detector_is_no_input_to_the_best(project, clip):
    make_video(project, "elsewhere", state="no_file")
    call_command("preannotate", project.name)
    call_command("preannotate", project.name)
    fish = max(store.read_ground_truth(GroundTruth.with_hidden.get()).tracks, key=len)
    assert len(fish) > FRAMES / 2
    assert iou(fish.boxes, np.array([box_at(frame) for frame in fish.frames], float)).mean() > 0.6
    assert consolidate_video(clip) is None
    assert not Job.objects.exists()


def test_the_command_names_a_missing_file_and_still_does_the_rest(project, clip, tmp_path):
    other = ingest_clip(project, tmp_path, "later", gone_from=30)
    (tmp_path / "crossing.mp4").unlink()
    with pytest.raises(CommandError, match="crossing: the original file has gone"):
        call_command("preannotate", project.name)
    assert latest_detector_run(other)


def test_an_export_holds_only_tracks_of_the_default_certainty(project, clip, tmp_path):
    preannotate(clip, detector=scripted(still(0, 10, 10), still(0, 7, 100, certainty=0.01)))
    call_command("export_annotations", project.name, format="coco", out=tmp_path / "out", source="detector")
    [path] = (tmp_path / "out").glob("*.json")
    assert len(json.loads(path.read_text())["annotations"]) == 10


def test_a_stretch_keeps_tracks_lineages_and_warnings_outside_it(clip):
    first = preannotate(clip, stop=20, detector=scripted(still(0, 10, 10), warnings=["It moves early."]))
    [early] = lineages(first)
    preannotate(clip, start=30, detector=scripted(still(35, 50, 100), warnings=["It moves late."]))
    run = preannotate(clip, start=30, detector=scripted(still(40, 55, 200)))
    assert spans(run) == [(0, 10, 10), (40, 55, 200)]
    assert lineages(run)[0] == early
    assert run.coverage == [[0, 20], [30, FRAMES]]
    assert run_findings(run).warnings == ["It moves early."]
    assert GroundTruth.with_hidden.get() == run


def test_the_same_fish_found_slightly_differently_keeps_its_lineage(clip):
    before = lineages(preannotate(clip, detector=scripted(still(0, 20, 10), still(5, 30, 100))))
    after = lineages(preannotate(clip, detector=scripted(still(1, 22, 12), still(5, 30, 200))))
    assert after[0] == before[0]
    assert after[1] not in before


def test_an_interrupted_run_shows_nothing_and_resumes_where_it_stopped(clip, monkeypatch):
    monkeypatch.setattr(preannotation, "CHUNK_FRAMES", 25)
    calls = []
    detector = scripted(still(0, FRAMES, 10), calls=calls)

    def crash(fraction, message=""):
        if fraction > 0.1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        preannotate(clip, crash, detector=detector)
    assert latest_detector_run(clip) is None
    assert spans(preannotate(clip, detector=detector)) == [(0, FRAMES, 10)]
    assert calls == [(0, 20), (20, 40), (40, 60)]
    assert not Chunk.objects.exists()


def test_a_long_run_gives_way_to_an_ingest(project, admin, clip, tmp_path, run_jobs, monkeypatch):
    monkeypatch.setattr(runner, "BREAK_SECONDS", 0)
    services.set_auto_preannotation(project, False)
    arriving = add_video_file(project, write_clip(tmp_path / "arriving.mp4", 10))
    looks = []

    def upload_meanwhile(self, number, *rest):
        if not looks:
            queue_ingest(arriving, admin)
        looks.append(number)
        return feed(self, number, *rest)

    feed = StreamingDetector.feed
    monkeypatch.setattr(StreamingDetector, "feed", upload_meanwhile)
    services.queue_preannotation(clip, admin)
    run_jobs()
    done = Job.objects.filter(state="done").order_by("finished_at")
    assert [job.kind for job in done][:2] == ["videos.ingest", "preannotate"]
    assert looks == list(range(FRAMES))


@pytest.mark.parametrize("stretch", [{"start": 30, "stop": 30}, {"stop": 101}, {"start": -1}, {"start": "x"}])
def test_a_bad_stretch_is_refused(api, video, stretch):
    assert api.post(f"/api/videos/{video.pk}/preannotate/", stretch).status_code == 400
    assert not Job.objects.exists()


@pytest.mark.parametrize(
    ("first", "last", "stretch"),
    [("", "", (0, 100)), (" 10 ", "19", (10, 20)), ("0:01", "0:04", (25, 100)), ("soon", "", None)],
)
def test_the_page_takes_frames_or_times(client, annotator, video, first, last, stretch):
    client.force_login(annotator)
    page = client.post(f"/videos/{video.pk}/preannotate/", {"first": first, "last": last}, follow=True)
    assert [(job.input["start"], job.input["stop"]) for job in Job.objects.all()] == [stretch] * bool(stretch)
    assert ("is neither a frame" in page.text) == (stretch is None)


def test_all_videos_means_those_not_yet_analysed_and_asking_twice_is_harmless(api, admin, project, clip):
    preannotate(clip, detector=scripted())
    make_video(project, "new")
    api.force_authenticate(admin)
    url = f"/api/projects/{project.pk}/preannotate/"
    assert [api.post(url, body).json()["queued"] for body in ({}, {}, {"again": True})] == [1, 1, 2]
    assert Job.objects.count() == 2


def test_the_editor_is_offered_proposals_and_remembers_rejections(api, annotator, project, clip):
    url = f"/api/ground-truths/{start_ground_truth(annotator, clip).pk}/proposals/"
    assert api.get(url).json()["ground_truth"] is None
    run = preannotate(clip, detector=scripted(still(0, 10, 10), still(5, 9, 99), warnings=["It moves."]))
    job = api.post(f"/api/videos/{clip.pk}/preannotate/", {"start": 20}).json()
    offer = api.get(url).json()
    assert (offer["ground_truth"], offer["coverage"], offer["job"]["id"]) == (run.pk, [[0, 60]], job["id"])
    assert offer["warnings"] == ["It moves."]
    a, b = (each["lineage"] for each in api.get(f"/api/ground-truths/{run.pk}/tracks/").json()["tracks"])
    for body in ({"reject": [a, b, a]}, {"reject": [a]}, {"restore": [b]}, {"restore": [b]}):
        assert api.post(f"{url}rejections/", body).status_code == 204
    assert api.post(f"{url}rejections/", {"reject": [b], "restore": [b]}).status_code == 400
    assert api.get(url).json()["rejected"] == [a]

    colleague = make_member(project, "colleague")
    api.force_authenticate(colleague)
    assert (
        api.get(f"/api/ground-truths/{start_ground_truth(colleague, clip).pk}/proposals/").json()["rejected"]
        == []
    )


def test_someone_who_only_views_a_ground_truth_is_offered_nothing(api, annotator, expert, clip):
    preannotate(clip, detector=scripted(still(0, 10, 10)))
    api.force_authenticate(expert)
    offer = api.get(f"/api/ground-truths/{start_ground_truth(annotator, clip).pk}/proposals/").json()
    assert (offer["allowed"], offer["ground_truth"]) == (False, None)


def test_a_warning_shows_on_the_video_page_as_text(client, annotator, clip):
    preannotate(clip, detector=scripted(warnings=["The camera <moves>."]))
    client.force_login(annotator)
    assert "The camera &lt;moves&gt;." in client.get(f"/videos/{clip.pk}/").text


def run_id(video):
    return latest_detector_run(video).pk


def test_the_command_skips_what_this_detector_has_finished_unless_told_otherwise(project, clip, capsys):
    call_command("preannotate", project.name)
    first = run_id(clip)
    call_command("preannotate", project.name)
    assert run_id(clip) == first
    assert "already analysed by this detector: 1. --again" in capsys.readouterr().out
    call_command("preannotate", project.name, "--again")
    assert run_id(clip) != first


@pytest.mark.parametrize(
    ("runs", "finished"),
    [
        ([("1", FRAMES)], True),
        ([("1", 30)], False),
        ([("0", FRAMES)], False),  # an earlier model in a file of the same name
        ([("1", FRAMES), ("1", 30)], True),
        ([("1", FRAMES), ("0", 30)], False),
        ([("0", FRAMES), ("1", 30)], False),
    ],
)
def test_a_video_is_finished_only_if_this_very_model_made_all_of_its_proposals(clip, runs, finished):
    for version, stop in runs:
        preannotate(clip, stop=stop, detector=replace(scripted(), version=version))
    assert finished_runs(replace(scripted(), version="1").key).exists() == finished


def test_a_job_whose_work_was_done_while_it_waited_does_nothing(admin, clip, run_jobs):
    services.queue_preannotation(clip, admin)
    meanwhile = preannotate(clip).pk
    run_jobs()
    assert run_id(clip) == meanwhile
    services.queue_preannotation(clip, admin)
    run_jobs()
    assert run_id(clip) != meanwhile


def test_a_camera_that_is_not_counted_is_analysed_only_on_request(project, admin, clip):
    drop = get_or_create_deployment(project, "DROP01")
    move_videos([clip], drop, "Right")
    set_counted_camera(get_or_create_camera(drop, "Left"))
    assert services.queue_all_videos(project, admin) == 0
    call_command("preannotate", project.name)
    assert latest_detector_run(clip) is None
    call_command("preannotate", project.name, "--all-cameras")
    assert latest_detector_run(clip)


def test_a_run_on_frames_that_were_renumbered_meanwhile_is_not_stored(clip):
    def renumber(fraction, message=""):
        Video.objects.filter(pk=clip.pk).update(frame_count=FRAMES - 1)

    with pytest.raises(InputError, match="counted anew"):
        preannotate(clip, renumber, detector=scripted(still(0, 10, 10)))
    assert latest_detector_run(clip) is None
    assert not Chunk.objects.exists()
