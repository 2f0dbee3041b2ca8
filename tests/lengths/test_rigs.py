import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotator.common.storage import list_folder
from annotator.core.formats.calibrations import CalibrationFile, read_calibration, write_npz
from annotator.jobs.models import Job
from annotator.lengths.models import Calibration, SyncPoint
from annotator.lengths.rigs import services
from annotator.lengths.rigs.selectors import likely_pair, stereo_footage, stereo_pair
from annotator.lengths.selectors import fish_lengths
from annotator.projects.services import create_project
from annotator.videos.folders import FilePlace
from annotator.videos.models import Camera
from annotator.videos.placement import move_videos
from tests.core.stereo import scenes
from tests.core.stereo.scenes import BASELINE, SAMPLE_RATE, make_rig
from tests.factories import ingest_file, make_stills, make_video, new_picture
from tests.lengths.rigs import make_calibration, make_cameras, make_pair
from tests.lengths.tank import Tank

PLAIN_RIG = make_rig(distortion=[0] * 5)
BOARD = {"columns": 7, "rows": 5, "square_mm": 40, "name": "Rig A"}


@pytest.fixture
def post(client, admin):
    client.force_login(admin)
    return lambda route, id, **data: client.post(reverse(f"lengths:{route}", args=[id]), data, follow=True)


def upload(rig):
    return SimpleUploadedFile("rig.npz", write_npz(rig))


def add_pictures(project, left, right):
    deployment = project.deployments.create(name="Drop")
    for side, frames in (("Left", left), ("Right", right)):
        make_stills(project, side, frames=frames, deployment=deployment, place=FilePlace(camera=side))
    return deployment


@pytest.mark.parametrize(
    "names",
    [("Left", "Right"), ("H7_L", "H7_R"), ("Port", "Starboard"), ("Rear", "cam_right"), ("L", "Other")],
)
def test_cameras_names_say_which_is_the_left(names):
    left, right = (Camera(pk=n, name=name, counted=name == "Port") for n, name in enumerate(names))
    pair = likely_pair(None, [right, left])
    assert (pair.left, pair.right) == (left, right)


def test_a_deployment_with_one_camera_shows_nothing_of_stereo(client, admin, project):
    client.force_login(admin)
    pages = [
        client.get(reverse("videos:deployment", args=[video.deployment_id])).text
        for video in (make_video(project), make_cameras(project)[0])
    ]
    assert [">Stereo<" in page for page in pages] == [False, True]


def test_importing_twice_makes_one_calibration_and_swapped_cameras_are_put_right(post, project, run_jobs):
    left, right = scenes.reef_pictures(PLAIN_RIG)
    deployment = add_pictures(project, [right], [left])
    for _ in range(2):
        post("import-for-deployment", deployment.pk, files=upload(PLAIN_RIG))
    run_jobs()
    pair = stereo_pair(deployment.pk)
    assert (pair.left.name, pair.calibration) == ("Right", project.calibrations.get())
    assert "have been swapped" in Job.objects.get(kind=services.CHECK_JOB).result["summary"]
    post("calibration", pair.calibration_id, files=upload(make_rig(roll=20)))
    run_jobs()
    assert "does not fit this footage" in Job.objects.filter(kind=services.CHECK_JOB).first().error


def test_a_calibration_for_frames_of_another_shape_is_given_to_none(post, project):
    fitting, wide = make_cameras(project, "A")[0], make_cameras(project, "B", width=640, height=360)[0]
    ids = [fitting.deployment_id, wide.deployment_id]
    page = post("give-calibration", make_calibration(project).pk, deployments=ids)
    assert "B: The calibration is for frames of 640 × 480" in page.text
    assert not project.calibrations.get().pairs.exists()


def test_lengths_follow_a_corrected_calibration_and_keep_it_from_being_deleted(post, project):
    Tank(project).measure("ann", 400, frame=5)
    calibration = project.calibrations.get()
    assert "it is used by 1 measurement" in post("delete-calibration", calibration.pk).text
    post("calibration", calibration.pk, files=upload(calibration.rig), unit="1.5", name="Renamed")
    assert [each.length_mm for each in fish_lengths(project).kept] == pytest.approx([600], abs=0.5)
    other = make_calibration(project, "Other")
    assert "already a calibration" in post("calibration", other.pk, name="Renamed").text
    post("delete-calibration", other.pk)
    assert Calibration.objects.get().name == "Renamed"


def test_a_picked_frame_corrects_the_sync_for_either_camera(post, project):
    pair = make_pair(project)
    left, right = stereo_footage(pair).videos.values()
    picked = {"left": left.pk, "left_frame": 10, "right": right.pk, "right_frame": 2}
    post("sync", pair.deployment_id, **picked)
    assert "no such frame" in post("sync", pair.deployment_id, **picked | {"right": left.pk}).text
    footage = stereo_footage(pair)
    assert footage.frames_with(left, 50) == footage.frames_with(right, 42) is not None
    post("delete-sync-point", SyncPoint.objects.get().pk)
    assert stereo_footage(pair).frames_with(left, 50) is None


def test_sound_syncs_chapters_at_different_rates(post, project, tmp_path, run_jobs):
    deployment, reef = project.deployments.create(name="Drop"), scenes.reef_sound(16)
    files = [
        ("Left", "GH010001", 0, 7, 25),
        ("Left", "GH020001", 7, 14, 25),
        ("Right", "GH010009", 2, 16, 30),
    ]
    videos = []
    for camera, name, start, stop, rate in files:
        heard = scenes.as_heard(reef[start * SAMPLE_RATE : stop * SAMPLE_RATE], rate)
        videos.append(ingest_file(project, scenes.film(tmp_path / f"{name}.mp4", heard, rate)))
        move_videos(videos[-1:], deployment, camera)
    post("sync-by-sound", deployment.pk)
    run_jobs()
    footage = stereo_footage(stereo_pair(deployment.pk))
    found = [footage.frames_with(footage.videos[video.pk], 100) for video in videos[:2]]
    assert [each.right_frame for each in found] == [60, 270]


def test_a_chessboard_in_a_deployment_calibrates_it_even_if_its_squares_were_counted(
    post, client, project, run_jobs
):
    deployment = add_pictures(project, *scenes.board_pictures(PLAIN_RIG))
    board = BOARD | {"columns": 8, "rows": 6}
    post("chessboard-footage", deployment.pk, video=deployment.videos.get(name="Left").pk, **board)
    run_jobs()
    calibration = stereo_pair(deployment.pk).calibration
    assert calibration.rig.baseline == pytest.approx(BASELINE, rel=0.01)
    saved = client.get(reverse("lengths:download-calibration", args=[calibration.pk])).content
    assert read_calibration([CalibrationFile("a", saved)]).rig.to_json() == calibration.geometry


def test_uploaded_pictures_with_no_board_are_refused_and_not_kept(post, project, run_jobs):
    blank = new_picture("a.png", 0 * scenes.reef_pictures(PLAIN_RIG)[0][:48, :64]).open().read()

    def pictures(count):
        return [SimpleUploadedFile(f"{n}.png", blank) for n in range(count)]

    page = post("chessboard-pictures", project.pk, left=pictures(6), right=pictures(7), **BOARD)
    assert "6 from the left and 7 from the right" in page.text
    post("chessboard-pictures", project.pk, left=pictures(6), right=pictures(6), **BOARD)
    run_jobs()
    assert "0 of 6 pairs" in Job.objects.get(kind=services.BOARD_JOB).error
    assert list_folder(services.uploads_folder(project.pk)) == ([], [])


def test_another_projects_rows_are_refused_in_a_form(post, project):
    other = create_project("Lagoon", starter_species=False)
    ours, theirs = make_pair(project), make_pair(other)
    post("give-calibration", make_calibration(project).pk, deployments=[theirs.deployment_id])
    post("stereo", ours.deployment_id, left=ours.left_id, right=theirs.right_id)
    cameras = {"left": ours.left_id, "right": ours.right_id}
    post("stereo", ours.deployment_id, **cameras, calibration=make_calibration(other).pk)
    assert stereo_pair(ours.deployment_id).right == ours.right
    assert not Calibration.objects.exclude(pairs=None).exists()
