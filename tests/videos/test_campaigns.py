"""Adding footage as cameras deliver it: several cameras, chapters, and their own times."""

import json
import shutil
from datetime import UTC, datetime
from urllib.parse import urlencode

import av
import pytest
from django.core.management import call_command

from annotator.core.campaign import FilePlace
from annotator.core.video.identity import read_stated_times
from annotator.jobs.models import Job
from annotator.jobs.services import enqueue_job
from annotator.videos.adding import add_video_file
from annotator.videos.folders import ADD_FOLDER_JOB
from annotator.videos.metadata import get_or_create_deployment, save_deployment
from annotator.videos.models import Deployment, Recording, Video
from annotator.videos.selectors import INGEST_JOB
from tests.core.video.clips import make_clip
from tests.factories import make_video
from tests.videos.campaign import CHAPTERS, IN_A_ROW, camera_clip, layout, write_campaign

SIX = datetime(2024, 6, 1, 6, tzinfo=UTC)


@pytest.fixture
def campaign(tmp_path, settings):
    settings.VIDEO_ROOTS = [tmp_path.resolve()]
    return write_campaign(tmp_path / "trip")


PAIR = {"Left*": IN_A_ROW, "Right": IN_A_ROW}


@pytest.mark.parametrize("copy", [[], ["--copy"]])
def test_left_and_right_become_two_cameras_once(db, campaign, copy):
    call_command("ingest", "Survey", str(campaign), "--by-subfolder", *copy)
    assert (layout("DROP2"), layout("DROP10"), Recording.objects.count()) == (PAIR, PAIR, 4)
    assert not any(Video.objects.values_list("warnings", flat=True))
    Deployment.objects.filter(name="DROP2").update(name="North")
    before = list(Video.objects.values())
    call_command("ingest", "Survey", str(campaign), "--by-subfolder", *copy)
    assert (list(Video.objects.values()), Deployment.objects.count()) == (before, 2)


@pytest.mark.parametrize(
    ("paths", "option"),
    [
        (["DROP2"], "--by-subfolder"),
        (["DROP2/Right", "DROP2/Left"], "--by-subfolder"),
        (["DROP2"], "--deployment=DROP2"),
    ],
)
def test_one_drop_can_be_named_in_any_way(db, campaign, paths, option):
    call_command("ingest", "Survey", *(str(campaign / path) for path in paths), option)
    assert layout("DROP2") == PAIR


def test_identical_files_in_two_cameras_and_drops_are_all_added_with_a_warning(db, tmp_path):
    clip = camera_clip(tmp_path / "trip/D1/cam1/GX010042.MP4")
    for folder in ("D1/cam2", "D2/cam1"):
        shutil.copytree(clip.parent, tmp_path / "trip" / folder)
    for _ in range(2):
        call_command("ingest", "Survey", str(tmp_path / "trip"), "--by-subfolder")
    copy = ['This is a copy of a file in "D1", cam1.']
    assert [video.warnings for video in Video.objects.order_by("pk")] == [[], copy, copy]


def test_a_camera_that_comes_later_does_not_take_over_the_counting(db, campaign):
    for camera in ("Right", "Left"):
        call_command("ingest", "Survey", str(campaign / "DROP2" / camera), "--by-subfolder")
    assert layout("DROP2") == {"Left": IN_A_ROW, "Right*": IN_A_ROW}


def test_a_second_card_that_repeats_the_names_follows_the_first(db, tmp_path):
    for first, path in enumerate(["Card 1/GX010001", "Card 1/GX010002", "Card 2/GX010001"]):
        camera_clip(tmp_path / f"trip/D/{path}.MP4", first)
    call_command("ingest", "Survey", str(tmp_path / "trip"), "--by-subfolder")
    assert layout("D") == {
        "Camera 1*": [("Card 1 GX010001", 0), ("Card 1 GX010002", 2), ("Card 2 GX010001", 4)]
    }


def test_footage_joins_the_camera_and_deployment_of_annotations_that_came_first(project, tmp_path):
    deployment = get_or_create_deployment(project, "Drop2")
    waiting = make_video(
        project, "GX020007", deployment=deployment, camera="Left", state="no_file", width=0, height=0
    )
    for first, path in enumerate(["cam1/GX010042", "cam2/GX010007", "cam2/GX020007"]):
        camera_clip(tmp_path / f"trip/DROP2/{path}.MP4", first)
    call_command("ingest", project.name, str(tmp_path / "trip"), "--by-subfolder")
    assert layout("Drop2") == {"cam1": [("GX010042", 0)], "cam2*": [("GX010007", 0), ("GX020007", 2)]}
    assert Video.objects.get(pk=waiting.pk).state == "ready"


def created(time):
    return {"creation_time": f"2024-06-01T{time}Z"}


@pytest.mark.parametrize(
    ("files", "offsets", "recordings", "start"),
    [
        ({"b.mp4": created("06:00:00"), "a.mp4": created("06:01:00")}, [0, 60], 2, SIX),
        ({"w_20240601_060000.mp4": created("23:00:00"), "w_20240601_070000.mp4": {}}, [0, 3600], 2, SIX),
        ({"b.mov": {"timecode": "23:59:50:00"}, "a.mov": {"timecode": "00:00:10:05"}}, [0, 20.2], 2, None),
        ({"DJI_0001.MP4": created("06:00:00"), "DJI_0002.MP4": created("06:00:03")}, [0, 2], 1, SIX),
        ({"C0001.MP4": created("06:00:00"), "C0002.MP4": created("06:00:30")}, [0, 30], 2, SIX),
        (
            {
                "GX010001.MP4": {"creation_time": "2016-01-01T00:20:00Z"},
                "GX010002.MP4": {"creation_time": "2016-01-01T00:00:05Z"},
            },
            [0, 2],
            2,
            None,
        ),
    ],
)
@pytest.mark.parametrize("backwards", [False, True])
def test_files_are_placed_by_their_own_times(project, tmp_path, files, offsets, recordings, start, backwards):
    for name in reversed(files) if backwards else files:
        add_video_file(project, camera_clip(tmp_path / name, **files[name]), place=FilePlace("D"))
    videos = [Video.objects.get(file_name=name) for name in files]
    assert [video.offset for video in videos] == pytest.approx(offsets)
    assert (Recording.objects.count(), videos[0].recorded_at) == (recordings, start)


@pytest.mark.parametrize(
    ("zone", "expected"), [("", ("UTC", 6)), ("Australia/Perth", ("Australia/Perth", 14))]
)
def test_a_time_that_states_its_zone_keeps_its_moment(project, tmp_path, zone, expected):
    deployment = save_deployment(Deployment(project=project, name="D", time_zone=zone))
    video = add_video_file(project, camera_clip(tmp_path / "20240601T060000Z.mp4"), deployment=deployment)
    assert (Deployment.objects.get().time_zone, video.recorded_at.hour) == expected


def test_a_gopro_that_writes_utc_gives_its_deployment_the_zone(project, tmp_path):
    def prepare(out, stream):
        out.metadata.update(creation_time="2024-05-31T22:00:00Z", timecode="05:59:40:00")
        stream.metadata["handler_name"] = "GoPro H.265"

    path = make_clip(tmp_path / "GX010042.MP4", prepare=prepare)
    video = add_video_file(project, path, place=FilePlace("D"))
    assert (Deployment.objects.get().time_zone, video.recorded_at) == ("+08:00", SIX)


def test_an_avchd_cameras_clock_is_read_from_its_picture_stream(tmp_path):
    uuid = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66")
    payload = uuid + b"MDPM\x02" + bytes.fromhex("1810202406 1901060000")
    message = b"\0\0\0\1\x06\x05" + bytes([len(payload)]) + payload + b"\x80"
    with (
        av.open(make_clip(tmp_path / "plain.ts")) as source,
        av.open(tmp_path / "0.MTS", "w", "mpegts") as out,
    ):
        stream = out.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda each: each.size, source.demux()):
            stamped = av.Packet(bytes(packet)[:6] + message + bytes(packet)[6:])  # after its delimiter
            stamped.pts, stamped.dts, stamped.time_base = packet.pts, packet.dts, packet.time_base
            stamped.stream = stream
            out.mux(stamped)
    assert read_stated_times(tmp_path / "0.MTS").local == SIX.replace(tzinfo=None)
    assert read_stated_times(tmp_path / "plain.ts").local is None


def folder_url(project, folder):
    return f"/projects/{project.pk}/videos/add/folder/?{urlencode({'path': folder})}"


def test_a_server_folder_is_proposed_corrected_and_added_counted_cameras_first(
    as_admin, project, campaign, run_jobs
):
    files = as_admin.post(folder_url(project, campaign)).context["props"]["proposal"]["files"]
    assert (len(files), Deployment.objects.count()) == (8, 0)
    corrections = {
        file["path"]: file["place"] | {"deployment": "South", "counted": not file["place"]["counted"]}
        for file in files
        if "DROP10" in file["path"]
    } | {"trip/DROP2/Right/DCIM/100GOPRO/GX020042.MP4": None}
    for _ in range(2):
        as_admin.post(folder_url(project, campaign), {"add": "", "corrections": json.dumps(corrections)})
    run_jobs()
    assert layout("DROP2") == {"Left*": IN_A_ROW, "Right": IN_A_ROW[:1]}
    assert layout("South") == {"Left": IN_A_ROW, "Right*": IN_A_ROW}
    prepared = [
        Video.objects.get(pk=job.input["video"]) for job in Job.objects.filter(kind=INGEST_JOB).order_by("pk")
    ]
    assert [(video.deployment.name, video.camera.name) for video in prepared[:4:2]] == [
        ("DROP2", "Left"),
        ("South", "Right"),
    ]


@pytest.mark.parametrize("text", ["", "[]", '{"a": 1}', '{"a": {"camera": "\\u0000"}}'])
def test_corrections_that_cannot_be_read_add_nothing(as_admin, project, campaign, text):
    reply = as_admin.post(folder_url(project, campaign), {"add": "", "corrections": text})
    assert (reply.status_code, Job.objects.count()) == (400, 0)


def test_a_folder_that_an_earlier_release_queued_is_added(project, campaign, run_jobs):
    given = {"folder": str(campaign), "deployment": None, "by_subfolder": True}
    enqueue_job(ADD_FOLDER_JOB, project, title="Add", input=given)
    run_jobs()
    assert layout("DROP2") == PAIR


def test_uploads_go_where_they_were_proposed_in_whatever_order_they_arrive(as_admin, project, campaign):
    def propose():
        files = [
            {"path": str(path.relative_to(campaign)), "size": path.stat().st_size}
            for path in campaign.glob("DROP2/**/*.MP4")
        ]
        return as_admin.post(
            f"/api/projects/{project.pk}/proposal/", {"files": files}, "application/json"
        ).json()

    files = propose()["files"]
    assert [file["place"]["name"] for file in files] == [*CHAPTERS, *CHAPTERS]
    for number, file in enumerate(reversed(files)):
        path = campaign / file["path"]
        body = {"name": path.name, "size": file["size"], "fingerprint": file["path"], "place": file["place"]}
        upload = as_admin.post(f"/api/projects/{project.pk}/uploads/", body, "application/json").json()
        assert Deployment.objects.exists() == (number > 0)
        as_admin.put(f"/api/uploads/{upload['id']}/?offset=0", path.read_bytes())
        as_admin.post(f"/api/uploads/{upload['id']}/finish/")
    assert layout("DROP2") == PAIR
    again = propose()
    assert ([file["added"] for file in again["files"]], again["counted_cameras"]) == (
        [True] * 4,
        {"DROP2": "Left"},
    )
