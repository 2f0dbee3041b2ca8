import pytest
from django.core.management import CommandError

from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind, Object
from annotator.projects.models import Taxon, User
from annotator.videos.models import Video, VideoState
from tests.exchange.files import coco, imported, lifeclef
from tests.factories import make_video

TANG = "Zebrasoma scopas"


def stored():
    return store.read_submission(GroundTruth.objects.last())


def test_a_lifeclef_file_becomes_a_submitted_ground_truth_of_the_whole_video(video, tmp_path):
    imported(
        lifeclef(
            tmp_path / "clip.xml",
            (0, 1, TANG),
            (1, 2, TANG),
            (1, 200, "NULL"),
            root='location="NPP3" camera="4"',
        )
    )
    truth = GroundTruth.objects.get()
    assert (truth.author.username, truth.kind, truth.state, truth.gold) == (
        "ana",
        GroundTruthKind.IMPORTED,
        "submitted",
        False,
    )
    assert (truth.coverage, truth.scope) == ([[0, 100]], "identifiable")
    assert [(track.taxon, track.frames.tolist()) for track in stored().tracks] == [
        (TANG, [0, 1]),
        (None, [1]),
    ]
    assert (truth.video.deployment.site, truth.video.deployment.camera) == ("NPP3", "4")


def test_spellings_of_one_species_make_one_track_and_are_reported(video, tmp_path):
    labels = ["Chaetodon Lununatus", "chaetodon lunulatus", "Chaetodon lunula"]
    report = imported(lifeclef(tmp_path / "clip.xml", *((n, 1, label) for n, label in enumerate(labels))))
    assert [(t.taxon, len(t)) for t in stored().tracks] == [
        ("Chaetodon lunulatus", 2),
        ("Chaetodon lunula", 1),
    ]
    assert "'Chaetodon Lununatus' read as 'Chaetodon lunulatus': misspelling" in report
    assert (
        "Warning: 'Chaetodon lunula': added to the species list; kept apart from Chaetodon lunulatus"
        in report
    )


def test_objects_past_the_end_are_reported_and_the_rest_imported(video, tmp_path):
    report = imported(lifeclef(tmp_path / "clip.xml", (99, 1, TANG), (100, 1, TANG), (140, 1, TANG)))
    assert [track.frames.tolist() for track in stored().tracks] == [[99]]
    assert "last frame is 99, were skipped (2 objects, first at frame 100)" in report


def test_a_bad_file_among_good_ones_changes_nothing(project, video, tmp_path):
    make_video(project, "other")
    lifeclef(tmp_path / "clip.xml", (0, 1, "New fish"))
    lifeclef(tmp_path / "other.xml", (0, 1, TANG), (1, "left", TANG))
    with pytest.raises(CommandError, match=r"other\.xml, line 3: x="):
        imported(tmp_path)
    assert (GroundTruth.with_hidden.count(), Taxon.objects.count(), User.objects.count()) == (0, 15, 0)


def test_a_failure_while_storing_takes_everything_back(project, video, tmp_path, monkeypatch):
    def full_disk(ground_truths):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(store, "publish_ground_truths", full_disk)
    lifeclef(tmp_path / "clip.xml", (0, 1, "New fish"), root='camera="4"')
    lifeclef(tmp_path / "other.xml", (0, 1, TANG))
    with pytest.raises(CommandError, match="No space"):
        imported(tmp_path, "--add-videos")
    assert (GroundTruth.with_hidden.count(), Object.objects.count(), Taxon.objects.count()) == (0, 0, 15)
    assert (Video.objects.get().deployment.camera, project.deployments.count()) == ("", 1)


def test_the_same_file_again_adds_nothing_but_can_become_gold(video, tmp_path):
    path = lifeclef(tmp_path / "clip.xml", (0, 1, TANG), (1, 1, "New fish"))
    imported(path)
    assert "already had exactly this work" in imported(path)
    assert not GroundTruth.objects.get().gold
    imported(path, "--gold")
    assert GroundTruth.objects.get().gold


def test_a_changed_file_is_kept_beside_the_earlier_one(video, tmp_path):
    imported(lifeclef(tmp_path / "clip.xml", (0, 1, TANG)))
    assert "count as one vote" in imported(lifeclef(tmp_path / "clip.xml", (0, 2, TANG)))
    assert GroundTruth.objects.count() == 2


def test_two_people_import_onto_one_video(video, tmp_path):
    for user, name in (("ana", "clip"), ("ben", "clip.mp4")):
        imported(lifeclef(tmp_path / f"{user}.xml", (0, 1, TANG)), "--video", name, user=user)
    assert [truth.author.username for truth in store.submitted_ground_truths(video)] == ["ana", "ben"]


def test_two_files_for_one_video_are_refused(video, tmp_path):
    paths = [lifeclef(tmp_path / name, (0, 1, TANG)) for name in ("a.xml", "b.xml")]
    with pytest.raises(CommandError, match=r"b\.xml: .*a\.xml also annotates"):
        imported(*paths, "--video", "clip")


def test_a_file_that_matches_no_video_is_refused_beside_real_footage(video, tmp_path):
    with pytest.raises(CommandError, match=r"clop\.xml: the project has no video called 'clop'"):
        imported(lifeclef(tmp_path / "clop.xml", (0, 1, TANG)))


def test_a_survey_without_footage_grows_to_hold_everyones_frames(db, tmp_path):
    assert "added without footage" in imported(lifeclef(tmp_path / "far.xml", (4, 1, TANG)))
    imported(lifeclef(tmp_path / "far.xml", (9, 1, TANG)), user="ben")
    video = Video.objects.get()
    assert (video.name, video.state, video.frame_count, stored().object_count) == (
        "far",
        VideoState.NO_FILE,
        10,
        1,
    )


def test_a_video_that_is_not_ready_is_named(project, tmp_path):
    make_video(project, state=VideoState.PENDING, frame_count=0)
    with pytest.raises(CommandError, match="'clip' is not ready"):
        imported(lifeclef(tmp_path / "clip.xml", (0, 1, TANG)))


def test_videos_with_one_name_are_told_apart_by_deployment(project, video, tmp_path):
    other = make_video(project, deployment=project.deployments.create(name="North"))
    path = lifeclef(tmp_path / "clip.xml", (0, 1, TANG))
    with pytest.raises(CommandError, match="'North/clip'"):
        imported(path)
    imported(path, "--video", "North/clip")
    assert GroundTruth.objects.get().video == other


def test_frames_and_scope_can_be_stated(video, tmp_path):
    imported(lifeclef(tmp_path / "clip.xml", (50, 1, TANG)), "--frames", "0-9, 90-500", "--scope", "all")
    assert (stored().coverage.ranges, stored().scope) == (((0, 10), (50, 51), (90, 100)), "all")


def test_a_folder_gives_its_annotation_files_and_content_decides_the_format(video, tmp_path):
    coco(tmp_path / "misnamed.xml", range(3, 6), [4])
    (tmp_path / "._clip.xml").write_bytes(b"\0\5")
    (tmp_path / "clip.mp4").write_bytes(b"\0")
    imported(tmp_path)
    assert (stored().coverage.ranges, stored().object_count) == (((3, 6),), 1)


@pytest.mark.parametrize(
    ("rate", "frame", "warning"), [("annotation_fps", 50, "were moved"), ("fps", 10, "kept as given")]
)
def test_only_an_annotation_rate_moves_frames(video, tmp_path, rate, frame, warning):
    assert warning in imported(coco(tmp_path / "a.json", [10], [10], **{rate: 5}))
    assert stored().tracks[0].frames.tolist() == [frame]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--format", "csv2"], "no format called 'csv2'"),
        (["--format", "coco"], r"clip\.xml, line 1.*broken JSON"),
        (["--frames", "9-1"], "not a range"),
        (["absent.xml"], r"absent\.xml: there is no such file"),
    ],
)
def test_bad_arguments_get_one_line(video, tmp_path, arguments, message):
    with pytest.raises(CommandError, match=message):
        imported(lifeclef(tmp_path / "clip.xml", (0, 1, TANG)), *arguments)
