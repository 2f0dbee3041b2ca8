"""A large video is ready from its tables, and checked later. Here every video counts as large."""

import pytest
from django.core.management import call_command

from annotator.behaviours.models import Dataset, Sample
from annotator.best import selectors as best
from annotator.best.releases.services import freeze_release
from annotator.best.review.gold import create_gold_stretch
from annotator.best.services import consolidate_video
from annotator.clicks.selectors import load_plays
from annotator.clicks.services import store_play
from annotator.core.errors import InputError
from annotator.core.progress import no_progress
from annotator.core.serialization import pack_annotation
from annotator.core.video import decoder
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruthKind
from annotator.jobs import runner
from annotator.jobs.models import Job
from annotator.videos import files, ingest
from annotator.videos.adding import add_video_file
from annotator.videos.models import Video
from annotator.videos.signals import frames_wanted
from annotator.work.models import Plan, Stretch
from games.flash.models import Clip
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.core.video.clips import Collector, decoded, make_clip, number_on, spoil_frames
from tests.factories import make_video
from tests.groundtruth.tab import Tab, at

LOST = (28, 29)  # at the end of a group of pictures, so that no other frame is spoilt


@pytest.fixture(autouse=True)
def no_video_is_small(monkeypatch):
    monkeypatch.setattr(ingest, "SMALL_VIDEO_PIXELS", 0)


@pytest.fixture
def clip(tmp_path):
    return lambda name="dive": make_clip(
        tmp_path / f"{name}.mp4", 100, options={"bf": "0", "sc_threshold": "0"}
    )


@pytest.fixture
def consumers(monkeypatch):
    """The consumers that were made, one for each decode."""
    made = []
    monkeypatch.setattr(frames_wanted, "send", lambda *_: [None, made.append(Collector()) or made[-1]])
    return made


def make_ready(project, path):
    video = add_video_file(project, path)
    ingest.ingest_video(video, no_progress)
    return video


def pictures(video, frames):
    return [number_on(pixels) for _, pixels in files.read_frames(video, frames)]


def test_a_video_is_read_before_it_is_checked_and_checked_in_one_decode(
    project, clip, consumers, monkeypatch
):
    path, seen, describe = clip(), [], decoder._describe_frame
    monkeypatch.setattr(decoder, "_describe_frame", lambda *args: seen.append(1) or describe(*args))
    video = make_ready(project, path)
    assert (video.state, video.frame_count, files.awaits_check(video)) == ("ready", 100, True)
    assert len(seen) < 30
    assert pictures(video, [99, 0, 57]) == [99, 0, 57]

    earlier = Video.objects.get()
    seen.clear()
    ingest.scan_video(video, no_progress)
    assert len(seen) < 105
    assert [(each.numbers, each.finished, each.closed) for each in consumers] == [
        (list(range(100)), True, True)
    ]
    assert (video.warnings, files.awaits_check(video), files.past_renumbering(video)) == ([], False, None)
    assert pictures(video, [57]) == pictures(earlier, [57]) == [57]


def test_a_new_video_does_not_wait_for_the_scans_of_others(project, clip, run_jobs, monkeypatch):
    first, second = add_video_file(project, clip("first")), add_video_file(project, clip("second"))
    states = []

    class Watcher(Collector):
        def feed(self, number, picture, damaged):
            if number == 10 and not states:
                ingest.queue_ingest(second, None)
            if number == 12:
                states.append(Video.objects.get(pk=second.pk).state)

    monkeypatch.setattr(frames_wanted, "send", lambda *_: [Watcher()])
    monkeypatch.setattr(runner, "BREAK_SECONDS", 0)
    ingest.queue_ingest(first, None)
    run_jobs()
    assert states == ["ready", "ready"]  # so the first scan did not start again either
    assert not any(map(files.awaits_check, Video.objects.all()))


def test_the_command_returns_with_the_frames_of_a_full_decode(db, clip, capsys):
    path = spoil_frames(clip(), LOST)
    call_command("ingest", "Reef", str(path))
    video = Video.objects.get()
    assert (video.frame_count, files.awaits_check(video)) == (98, False)
    assert pictures(video, range(98)) == [n for n in range(100) if n not in LOST]
    assert video.clock.seconds(28) == pytest.approx(30 / 25)
    assert "2 of the file's 100 frames cannot be decoded" in capsys.readouterr().err
    assert [number_on(picture) for picture in decoded(video.playback.path)] == pictures(video, range(98))


def test_footage_for_annotations_that_came_first_is_decoded_first(project, clip):
    waiting = make_video(project, "dive", state="no_file", width=160, height=96, frame_count=98)
    video = make_ready(project, spoil_frames(clip(), LOST))
    assert (video.pk, video.frame_count, files.awaits_check(video)) == (waiting.pk, 98, False)


def test_consumers_get_only_frames_that_are_numbered_as_they_expect(project, clip, consumers):
    ingest.scan_video(make_ready(project, spoil_frames(clip(), LOST)), no_progress)
    assert [(len(each.pictures), each.finished, each.closed) for each in consumers] == [
        (28, False, True),
        (98, True, True),
    ]


def test_all_that_people_made_meanwhile_stays_on_its_pictures(project, expert, clip, client, consumers):
    video = make_ready(project, spoil_frames(clip(), LOST))
    fish, lone = swim(40, 60), swim(70, 80, y=50)
    drawn, _ = submit(video, "a", fish, lone, task_start=0, task_stop=100), submit(video, "b", fish)
    version = consolidate_video(video)
    client.force_login(expert)
    dispute = version.disputes.get().key
    client.post(
        f"/api/videos/{video.pk}/rulings/", {"verdict": "accept", "dispute": dispute}, "application/json"
    )
    consolidate_video(video)
    gold = create_gold_stretch(video, expert, 35, 65)
    anchor = {"frames": [40, 59], "boxes": [[0, 0, 9, 9]] * 2}
    event = video.events.create(start=40, stop=60, label="chase", fish=[anchor])
    crop = project.crops.create(video=video, frame=45, box=[0, 0, 9, 9])
    stretch = Stretch.objects.create(
        plan=Plan.objects.create(project=project), video=video, start=50, stop=100
    )
    comment = video.comments.create(key="a", author=expert, frame=46, text="A wrasse?")
    check = video.maxn_checks.create(key="a", checker=expert, frame=47, before=1, fish={"": 1})
    dataset = Dataset.objects.create(project=project, rule={})
    packed = pack_annotation(store.read_submission(drawn))
    sample = Sample.objects.create(
        dataset=dataset, video=video, start=40, stop=80, accepted=True, packed=packed
    )

    ingest.scan_video(video, no_progress)
    consolidate_video(video)
    for row in (drawn, gold, event, crop, stretch, sample, comment, check):
        row.refresh_from_db()

    def ends(tracks):
        return [pictures(video, track.frames[[0, -1]].tolist()) for track in tracks]

    for work in (
        store.read_ground_truth(drawn),
        store.read_submission(drawn),
        best.current_annotation(video),
    ):
        assert ends(work.tracks) == [[40, 59], [70, 79]]
        assert work.coverage.ranges == ((0, 98),)
    assert (drawn.state, drawn.stretch) == ("submitted", (0, 98))
    assert best.current_version(video).tracks.last().ruled == [[68, 78]]
    assert ends(sample.tracks()) == [[40, 59], [70, 79]]
    assert pictures(video, [crop.frame, *event.fish[0]["frames"]]) == [45, 40, 59]
    assert pictures(video, [comment.frame, check.frame]) == [46, 47]
    spans = [pictures(video, [each.start, each.stop - 1]) for each in (gold, event, stretch, sample)]
    assert spans == [[35, 64], [40, 59], [50, 99], [40, 79]]


def test_clicks_move_too_and_the_games_pictures_are_cut_again(project, annotator, clip, consumers):
    video = make_ready(project, spoil_frames(clip(), LOST))
    play = store_play(video, annotator, [20, 40, 99], 5, [99, 20], [[1, 2], [3, 4]])
    cut = Clip.objects.create(video=video, start=0, step=5, count=20, width=160, height=96, pack="old.pack")
    ingest.scan_video(video, no_progress)
    [moved] = load_plays(video)
    for row in (play.showing, cut):
        row.refresh_from_db()
    assert (pictures(video, moved.frames.tolist()), pictures(video, play.showing.shown)) == (
        [99, 20],
        [20, 40, 99],
    )
    assert not cut.pack


def test_an_editor_that_was_open_meanwhile_still_saves_to_the_pictures_that_it_shows(
    project, clip, consumers
):
    video = make_ready(project, spoil_frames(clip(), LOST))
    truth = submit(video, "a", kind=GroundTruthKind.DRAWN, submitted=False, looked=())
    old, new = Tab(truth), Tab(truth)
    old.edit("fish", put=[at(10, x=10), at(50, x=50), at(60, x=60)])
    ingest.scan_video(video, no_progress)

    late = old.prepare(
        {"key": "fish", "put": [at(99, x=99)], "remove": [60]}, cover=[[90, 100]], frame_count=100
    )
    assert old.send(late).status_code == 200
    assert (
        new.refresh().send(new.prepare({"key": "other", "put": [at(70, x=72)]}, frame_count=98)).status_code
        == 200
    )
    assert new.paths() == {"fish": {10: 10, 48: 50, 97: 99}, "other": {70: 72}}
    assert new.get().json()["coverage"] == [[88, 98]]


def test_a_check_that_was_cancelled_is_shown_and_can_be_started_again(project, clip, as_admin, run_jobs):
    video = make_ready(project, clip())
    assert "not been checked" in as_admin.get(f"/videos/{video.pk}/").text
    for _ in range(2):
        as_admin.post(f"/videos/{video.pk}/prepare/")
    assert Job.objects.get().kind == ingest.SCAN_JOB
    run_jobs()
    assert "not been checked" not in as_admin.get(f"/videos/{video.pk}/").text


def test_a_release_waits_for_the_check(project, admin, clip, consumers):
    video = make_ready(project, clip())
    submit(video, "a", swim(40, 60))
    with pytest.raises(InputError, match="'dive' has not been checked"):
        freeze_release(project, [consolidate_video(video)], admin, title="One", creators=[])
    ingest.scan_video(video, no_progress)
    assert freeze_release(project, [best.current_version(video)], admin, title="One", creators=[])
