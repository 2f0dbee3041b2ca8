import shutil
from urllib.parse import urlencode

import pytest
from django.core.management import CommandError, call_command

from annotator.common.storage import list_folder
from annotator.core.errors import InputError
from annotator.jobs.models import Job
from annotator.videos import files, uploads
from annotator.videos.forms import VideoForm, parse_rate
from annotator.videos.models import Picture, Upload, Video
from tests.factories import make_stills
from tests.videos.pictures import write_pictures, zip_folder


@pytest.fixture
def ingest(project):
    return lambda *arguments: call_command("ingest", project.name, *map(str, arguments))


def added(*fields):
    return list(Video.objects.values_list(*fields or ("name", "kind", "frame_count")))


@pytest.mark.parametrize(("scene", "kind"), [(0, "sequence"), (None, "set")])
def test_a_folder_becomes_stills_of_its_name_and_stays_where_it_is(ingest, tmp_path, scene, kind):
    ingest(write_pictures(tmp_path / "récif #1", first=8, scene=scene))
    assert added() == [("récif #1", kind, 4)]
    assert [(each.name, bool(each.file)) for each in Picture.objects.all()] == [
        (f"IMG_{n}.png", False) for n in (8, 9, 10, 11)
    ]


def test_a_zip_or_loose_files_take_the_stated_name_kind_and_rate(ingest, tmp_path):
    folder = write_pictures(tmp_path / "reef")
    ingest(zip_folder(folder), "--rate", "30 s")
    ingest(*folder.iterdir(), "--kind", "set", "--name", "best", "--copy")
    original = (folder / "IMG_0.png").read_bytes()
    shutil.rmtree(folder)
    assert added("name", "kind", "frame_rate") == [("best", "set", 1), ("reef", "sequence", 1 / 30)]
    for picture in Picture.objects.filter(frame=0):
        with files.open_picture(picture) as stream:
            assert stream.read() == original


def test_a_folder_added_again_gives_only_its_new_pictures_even_after_a_rename(ingest, tmp_path):
    ingest(write_pictures(tmp_path / "reef"))
    Video.objects.update(name="North reef")
    ingest(write_pictures(tmp_path / "reef", 2, first=4))
    ingest(tmp_path / "reef")
    assert added() == [("North reef", "sequence", 6)]


def test_a_zip_from_a_mac_keeps_its_names(ingest, tmp_path):
    folder = write_pictures(tmp_path / "reef", 1)
    archive = zip_folder((folder / "IMG_0.png").rename(folder / "r??cif.png").parent)
    archive.write_bytes(archive.read_bytes().replace(b"r??cif", "récif".encode()))
    ingest(archive)
    assert Picture.objects.get().name == "récif.png"


def test_a_zip_added_again_is_known_under_any_name(ingest, tmp_path):
    archive = zip_folder(write_pictures(tmp_path / "reef"))
    ingest(archive)
    ingest(archive.rename(tmp_path / "reef (1).zip"))
    assert added() == [("reef", "sequence", 4)]


def test_folders_that_only_share_a_name_stay_apart_until_it_is_given(ingest, tmp_path):
    for site in (0, 1, 1):
        ingest(write_pictures(tmp_path / f"{site}/images", first=4 * site, scene=site), "--copy")
    ingest(write_pictures(tmp_path / "2/images", first=8), "--name", "images")
    assert added() == [("images", "sequence", 8), ("images 2", "sequence", 4)]


def test_a_second_card_that_repeats_the_names_does_not_repeat_the_first(ingest, tmp_path):
    ingest(write_pictures(tmp_path / "reef/Card 1", 2, scene=None).parent)
    ingest(write_pictures(tmp_path / "reef/Card 2", 2).parent)
    names = list(Picture.objects.values_list("name", flat=True))
    assert names == ["IMG_0.png", "IMG_1.png", "Card 2/IMG_0.png", "Card 2/IMG_1.png"]


@pytest.fixture
def campaign(tmp_path, settings):
    for scene, folder in enumerate(["D1/Left/DCIM/100GOPRO", "D1/Right", "D2"]):
        write_pictures(tmp_path / "trip" / folder, scene=scene)
    settings.VIDEO_ROOTS = [tmp_path.resolve()]
    return tmp_path / "trip"


PLACES = ("name", "kind", "deployment__name", "recording__camera__name", "recording__camera__counted")
CAMPAIGN = [
    ("D1 Left", "sequence", "D1", "Left", True),
    ("D1 Right", "sequence", "D1", "Right", False),
    ("D2", "sequence", "D2", "Camera 1", True),
]


def test_subfolders_become_deployments_and_cameras(ingest, campaign):
    ingest(campaign, "--by-subfolder")
    ingest(campaign, "--by-subfolder")
    assert added(*PLACES) == CAMPAIGN


def test_camera_folders_may_be_named_one_by_one(ingest, campaign):
    ingest(campaign / "D1/Left", campaign / "D1/Right", "--by-subfolder")
    assert added(*PLACES) == CAMPAIGN[:2]


def test_several_cameras_together_are_never_linked(ingest, campaign):
    ingest(campaign)
    assert added() == [("trip", "set", 12)]


def test_beside_videos_a_time_lapse_is_added_and_snapshots_are_not(ingest, footage, capsys):
    folder = footage("dive/dive.mp4").parent
    write_pictures(folder / "slate", 2)
    write_pictures(folder / "lapse", 21)
    ingest(folder)
    assert added() == [("dive", "video", 30), ("dive pictures", "sequence", 21)]
    assert "2 pictures, such as dive/slate/IMG_0.png" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "cause"), [("a.heic", "save them as JPEG"), ("a.jpg", "damaged"), ("a.zip", "Add its zips")]
)
def test_a_folder_with_nothing_readable_is_refused_with_the_cause(ingest, tmp_path, name, cause):
    (folder := tmp_path / "bad").mkdir()
    (folder / name).write_text("nothing")
    with pytest.raises(CommandError, match=f"bad: .*{cause}"):
        ingest(folder)
    assert not added()


def test_a_zip_that_is_cut_short_or_will_not_fit_is_refused(ingest, tmp_path, monkeypatch):
    archive = zip_folder(write_pictures(tmp_path / "reef"))
    monkeypatch.setattr(files, "free_bytes", lambda: 10)
    with pytest.raises(CommandError, match="of disk free"):
        ingest(archive)
    archive.write_bytes(archive.read_bytes()[:-40])
    with pytest.raises(CommandError, match=r"reef\.zip: the archive is damaged"):
        ingest(archive)


@pytest.mark.parametrize(
    ("text", "rate"),
    [("25", 25), ("29,97 fps", 29.97), ("1/30", 1 / 30), ("30s", 1 / 30), ("5 Min", 1 / 300)],
)
def test_a_rate_is_read_as_people_write_it(text, rate):
    assert parse_rate(text) == rate


@pytest.mark.parametrize("text", ["0", "0 s", "-1", "nan", "1e9", "fast", "2/3"])
def test_anything_else_is_no_rate(text):
    with pytest.raises(InputError):
        parse_rate(text)


@pytest.fixture
def upload(project, admin):
    """Uploads a folder as a zip, and gives the address of its page."""

    def send(folder, **more):
        data = zip_folder(folder).read_bytes()
        begun = uploads.begin_upload(project, admin, name=f"{folder.name}.zip", size=len(data), **more)
        uploads.append_chunk(begun, 0, data)
        return f"/projects/{project.pk}/videos/add/pictures/?upload={begun.pk}"

    return send


def filled_in(page, *changes):
    """What a browser would send of the page's forms, with changes to the first few."""
    return {
        form[name].html_name: value
        for form, own in zip(page.context["forms"], [*changes, {}, {}, {}], strict=False)
        for name in form.fields
        if (value := own.get(name, form[name].value()))
    }


def test_the_proposed_kind_can_be_changed_and_a_second_click_adds_nothing(
    as_admin, upload, tmp_path, run_jobs
):
    address = upload(write_pictures(tmp_path / "reef"))
    page = as_admin.get(address)
    assert (page.context["forms"][0]["kind"].value(), added()) == ("sequence", [])
    body = filled_in(page, {"kind": "set", "name": "Reef", "deployment": "D9", "rate": "5"})
    assert [as_admin.post(address, body).status_code for _ in range(2)] == [302, 302]
    assert Job.objects.count() == 1
    run_jobs()
    assert added("name", "kind", "deployment__name") == [("Reef", "set", "D9")]
    assert (Upload.objects.count(), list_folder("uploads")[1]) == (0, [])
    assert "added already" in as_admin.get(address, follow=True).text


def test_a_refused_upload_is_kept_for_another_choice(as_admin, project, upload, tmp_path, run_jobs):
    folder = write_pictures(tmp_path / "reef")
    with files.open_picture(make_stills(project, "other", count=1).pictures.get()) as stream:
        (folder / "IMG_9.png").write_bytes(stream.read())
    address = upload(folder)
    page = as_admin.get(address)
    assert (
        "has this name" in as_admin.post(address, filled_in(page, {"kind": "sequence", "name": "other"})).text
    )
    as_admin.post(address, filled_in(page, {"kind": "sequence"}))
    run_jobs()
    listing = as_admin.get(f"/projects/{project.pk}/videos/").text
    assert "Add them as an image set" in listing and address in listing
    as_admin.post(address, filled_in(page))
    run_jobs()
    assert ("reef", "set", 5) in added()


def test_more_pictures_join_the_stills_that_they_were_dropped_on(
    as_admin, project, upload, ingest, tmp_path, run_jobs
):
    ingest(write_pictures(tmp_path / "reef"), "--deployment", "D1")
    page = as_admin.get(f"/projects/{project.pk}/videos/add/?to={Video.objects.get().pk}")
    address = upload(write_pictures(tmp_path / "june", first=2), place=page.context["props"]["extending"])
    as_admin.post(address, filled_in(as_admin.get(address)))
    run_jobs()
    assert added() == [("reef", "sequence", 6)]


def test_a_server_folder_of_time_lapses_is_proposed_drop_by_drop(
    as_admin, project, campaign, tmp_path, run_jobs, settings
):
    settings.VIDEO_ROOTS = [campaign.resolve()]
    (campaign / "D2/IMG_4.png").symlink_to(write_pictures(tmp_path / "private", first=4) / "IMG_4.png")
    address = as_admin.post(f"/projects/{project.pk}/videos/add/folder/?{urlencode({'path': campaign})}").url
    assert len(as_admin.get(f"{address}&apart=false").context["forms"]) == 1
    page = as_admin.get(address)
    assert [form["name"].value() for form in page.context["forms"]] == ["D1 Left", "D2", "D1 Right"]
    as_admin.post(address, filled_in(page, {}, {}, {"wanted": False}))
    run_jobs()
    assert added(*PLACES) == [CAMPAIGN[0], CAMPAIGN[2]]
    assert (Picture.objects.count(), Picture.objects.filter(source_path="").count()) == (8, 0)
    outside = f"/projects/{project.pk}/videos/add/pictures/?{urlencode({'path': tmp_path / 'private'})}"
    assert as_admin.get(outside).status_code == 400


def test_a_data_set_goes_on_to_the_preview_of_an_import(as_admin, upload, tmp_path):
    folder = write_pictures(tmp_path / "fish/valid/images").parents[1]
    (folder / "data.yaml").write_text("names: [fish]")
    address = upload(folder)
    assert "come with labels" in as_admin.get(address).text
    reply = as_admin.post(address, {"labels": ""})
    job = Job.objects.get()
    assert (reply.url, job.input["files"], Upload.objects.count()) == (
        f"/exchange/{job.pk}/",
        ["fish.zip"],
        0,
    )


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ({"deployment": "D7"}, ("fish", "sequence", "D7", 25)),
        ({"name": "weir", "rate": "10 s"}, ("weir", "sequence", "Unsorted", 0.1)),
        ({"kind": "set"}, ("fish", "set", "Unsorted", 1)),
    ],
)
def test_importing_with_the_labels_keeps_what_was_chosen(
    as_admin, upload, tmp_path, run_jobs, typed, expected
):
    folder = write_pictures(tmp_path / "fish/images").parent
    (folder / "data.yaml").write_text("names: [fish]")
    (folder / "labels").mkdir()
    (folder / f"labels/{min(folder.glob('images/*')).stem}.txt").write_text("0 0.5 0.5 0.2 0.2")
    address = upload(folder)
    preview = as_admin.post(address, filled_in(as_admin.get(address), typed) | {"labels": ""}).url
    run_jobs()
    as_admin.post(f"{preview}confirm/")
    run_jobs()
    assert Video.objects.values_list("name", "kind", "deployment__name", "frame_rate").get() == expected
    assert Video.objects.get().ground_truths.count() == 1


def test_pages_give_a_set_no_time_and_a_time_lapse_its_interval(as_admin, project):
    photos = make_stills(project, "photos", splits=["train", "train", "val", ""])
    lapse = make_stills(project, "lapse", kind="sequence", rate=1 / 30)
    listing = as_admin.get(f"/projects/{project.pk}/videos/")
    assert listing.text.count("4 pictures") == 2
    assert [row.figures.work for row in listing.context["rows"]] == ["waiting", "waiting"]
    page = as_admin.get(f"/videos/{photos.pk}/").text
    assert "2 training, 1 validation" in page and "Various, up to 640 × 360" in page
    assert "<dt>Length" not in page and "frame_rate" not in VideoForm(photos).fields
    assert "one every 30 s" in as_admin.get(f"/videos/{lapse.pk}/").text
    assert VideoForm(lapse)["frame_rate"].value() == "30 s"
