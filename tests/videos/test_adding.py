import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from annotator.core.errors import InputError
from annotator.core.progress import no_progress
from annotator.core.video.scan import check_video
from annotator.jobs import runner
from annotator.jobs.models import Job
from annotator.jobs.services import apply_job_action
from annotator.videos import files, ingest
from annotator.videos.adding import add_video_file
from annotator.videos.ingest import ingest_video, queue_ingest
from annotator.videos.metadata import edit_video, get_or_create_deployment
from annotator.videos.models import Video
from tests.core.video.clips import number_on
from tests.factories import ingest_file, make_video


def stored_files(settings):
    return sorted(path.name for path in Path(settings.MEDIA_ROOT).rglob("*.*") if path.suffix != ".lock")


def test_a_job_makes_a_video_ready_without_copying_it(project, admin, footage, run_jobs, settings):
    video = add_video_file(project, footage(), user=admin)
    assert (video.state, Job.objects.count()) == ("pending", 0)
    job = queue_ingest(video, admin)
    assert (job.kind, job.input) == ("videos.ingest", {"video": video.pk})
    assert queue_ingest(video, admin) == job
    run_jobs()
    video.refresh_from_db()
    assert (video.state, video.name, video.frame_count, video.width, video.height) == (
        "ready",
        "dive",
        30,
        160,
        96,
    )
    assert stored_files(settings) == ["index.bin", "playback.mp4", "thumbnail.jpg"]
    assert not video.original


def test_a_paused_job_resumes_where_it_was(project, admin, footage, run_jobs, monkeypatch):
    monkeypatch.setattr(runner, "REPORT_SECONDS", 0)
    video = add_video_file(project, footage(count=60))
    job, reported = queue_ingest(video, admin), []

    def watched(path, folder, report):
        def on_progress(done, expected):
            reported.append(done)
            if len(reported) == 36:
                apply_job_action(job, "pause")
            report(done, expected)

        return check_video(path, folder, on_progress)

    monkeypatch.setattr(ingest, "check_video", watched)
    run_jobs()
    assert Video.objects.get().state == "pending"
    apply_job_action(job, "resume")
    run_jobs()
    video.refresh_from_db()
    assert reported == [*range(1, 37), *range(36, 61)]
    assert [number_on(pixels) for _, pixels in files.read_frames(video)] == list(range(60))


def test_a_file_that_goes_missing_fails_its_job_and_can_be_retried(project, admin, footage, run_jobs):
    path = footage()
    job = queue_ingest(add_video_file(project, path), admin)
    away = path.rename(path.with_name("away"))
    run_jobs()
    job.refresh_from_db()
    assert "has gone" in job.error
    assert Video.objects.get().state == "failed"
    away.rename(path)
    apply_job_action(job, "retry")
    run_jobs()
    assert Video.objects.values_list("state", "error").get() == ("ready", "")


def test_a_copied_original_outlives_its_source(project, footage):
    path = footage()
    video = add_video_file(project, path, copy=True, name="Reef wall")
    path.unlink()
    ingest_video(video, no_progress)
    assert (video.name, number_on(dict(files.read_frames(video, [17]))[17])) == ("Reef wall", 17)


def test_a_different_file_with_a_taken_name_is_refused_by_name(project, footage):
    first = add_video_file(project, footage("a/dive.mp4"))
    with pytest.raises(InputError, match=r'b/dive\.mp4: a different video .*"Unsorted" is called "dive"'):
        add_video_file(project, footage("b/dive.mp4", first=50))
    assert list(Video.objects.all()) == [first]


def test_a_name_may_repeat_in_another_deployment_with_a_warning(project, footage):
    add_video_file(project, footage("a/dive.mp4"))
    second = add_video_file(
        project, footage("b/dive.mp4", first=50), deployment=get_or_create_deployment(project, "South")
    )
    assert "has this name too" in second.warnings[0]


def test_one_file_under_two_names_is_two_videos_with_a_warning(project, footage):
    path = footage()
    first, second = (
        ingest_file(project, path),
        ingest_file(project, Path(shutil.copy(path, path.with_stem("b")))),
    )
    assert (first.warnings, second.state) == ([], "ready")
    assert 'copy of "dive"' in second.warnings[0]


def test_a_renamed_video_is_still_recognised_and_a_moved_file_found_again(project, footage, tmp_path):
    path = footage()
    video = ingest_file(project, path)
    edit_video(video, name="North wall")
    assert add_video_file(project, path) == video
    again = add_video_file(project, path.rename(tmp_path / path.name))
    assert (again, again.state) == (video, "ready")
    assert number_on(next(files.read_frames(again, [5]))[1]) == 5


def test_frames_are_not_read_from_an_original_that_was_replaced(project, footage):
    video = ingest_file(project, footage())
    footage(first=100, count=40)
    with pytest.raises(InputError, match="has changed"):
        next(files.read_frames(video, [3]))


def test_footage_joins_annotations_that_came_first_and_says_if_it_differs(project, footage):
    waiting = make_video(project, "dive", state="no_file", width=320, height=192)
    video = ingest_file(project, footage())
    assert (video, video.state, video.frame_count) == (waiting, "ready", 30)
    assert "scaled to 160×96" in video.warnings[0] and "100 frames" in video.warnings[1]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("sub_0a38e6a3#201108200950_7.mp4", datetime(2011, 8, 20, 9, 50, tzinfo=UTC)),
        ("07baf895#201011270630.mp4", datetime(2010, 11, 27, 6, 30, tzinfo=UTC)),
        ("07baf895#201013450630.mp4", None),
        ("dive #201011270630.mp4", None),
    ],
)
def test_the_recording_time_comes_from_a_lifeclef_name(project, footage, name, expected):
    assert add_video_file(project, footage(name)).recorded_at == expected


def test_the_command_adds_a_folder_once_and_queues_nothing(db, footage):
    folder = footage("one.mp4").parent
    footage("deep/two.MP4", first=50)
    for name in ("notes.txt", "._one.mp4"):
        (folder / name).write_text("not a video")
    call_command("ingest", "Survey", str(folder))
    before = list(Video.objects.values())
    call_command("ingest", "Survey", str(folder))
    assert list(Video.objects.values()) == before
    assert [(row["name"], row["state"]) for row in before] == [("one", "ready"), ("two", "ready")]
    assert not Job.objects.exists()


def test_a_bad_file_fails_the_command_by_name_but_not_the_good_files(db, footage):
    folder = footage("b.mp4").parent
    (folder / "a.mp4").touch()
    with pytest.raises(CommandError, match=r"a\.mp4: the file is empty"):
        call_command("ingest", "Survey", str(folder))
    assert Video.objects.values_list("name", "state").get() == ("b", "ready")


@pytest.mark.parametrize(("name", "cause"), [("absent.mp4", "is missing"), (".", "no video files")])
def test_the_command_names_a_path_with_nothing_to_add(db, tmp_path, name, cause):
    with pytest.raises(CommandError, match=cause):
        call_command("ingest", "Survey", str(tmp_path / name))


def test_subfolders_can_become_deployments(db, footage):
    folder = footage("north/card1/0001.mp4").parents[2]
    footage("south/0001.mp4", first=50)
    call_command("ingest", "Survey", str(folder), "--by-subfolder")
    assert list(Video.objects.values_list("deployment__name", flat=True)) == ["north", "south"]
