import csv
import os

import pytest
from django.core.management import CommandError, call_command
from PIL import Image

from tests.core.appearance.fish import crops, wrong

KINDS = [0, 1, 2] * 10


@pytest.fixture
def folder(tmp_path):
    for number, picture in enumerate(crops(KINDS)):
        path = tmp_path / "in" / f"dive {number // 15}" / f"{number:02}.PNG"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(path)
    return tmp_path / "in"


def cluster(folder, *options):
    out = folder.parent / "new" / "clusters.csv"
    call_command("cluster", folder, "--out", out, *options)
    with out.open(encoding="utf-8", newline="") as file:
        return {row["image"]: int(row["cluster"]) for row in csv.DictReader(file)}


def test_images_in_subfolders_are_clustered_with_no_database(folder):
    found = cluster(folder, "--clusters", "9")
    assert list(found) == [f"dive {number // 15}/{number:02}.PNG" for number in range(30)]
    assert set(found.values()) == set(range(9))
    assert wrong(list(found.values()), KINDS) == 0


def test_what_is_left_out_is_named(folder, capsys):
    (folder / "broken.jpg").write_text("not a picture")
    (folder / "gone.png").symlink_to("nowhere")
    (folder / "phone.heic").touch()
    (folder / "._hidden.png").touch()
    assert len(cluster(folder)) == 30
    told = capsys.readouterr().err
    assert "broken.jpg was left out: it is damaged" in told
    assert "gone.png was left out: No such file" in told
    assert "1 file of other kinds, such as phone.heic" in told
    assert "._hidden.png" not in told


def test_odd_names_are_written_as_text(folder):
    (folder / "dive 0/00.PNG").rename(folder / os.fsdecode(b"caf\xe9, 1.png"))
    (folder / "dive 0/01.PNG").rename(folder / "=魚.png")
    assert {r"caf\xe9, 1.png", "'=魚.png"} < set(cluster(folder))


def test_a_missing_model_and_too_many_clusters_are_warnings(folder, settings, capsys):
    settings.CROP_MODEL = str(folder)
    assert len(set(cluster(folder, "--clusters", "156").values())) == 30
    told = capsys.readouterr().err
    assert "compared by colour and texture" in told
    assert "too few different images for 156 clusters" in told


@pytest.mark.parametrize(
    ("source", "out", "options", "message"),
    [
        ("absent", "out.csv", [], "absent: no such folder"),
        ("in/dive 0/00.PNG", "out.csv", [], "00.PNG: this is not a folder"),
        ("empty", "out.csv", [], "empty: there are no images"),
        ("bad", "out.csv", [], "a.png: it is damaged"),
        ("in", "out.csv", ["--clusters", "0"], "1 or more"),
        ("in", "empty", [], "empty: a file cannot be written"),
        ("in", "bad/a.png/out.csv", [], "out.csv: a file cannot be written"),
        ("in", "in/dive 0/00.PNG", [], "not an image"),
    ],
)
def test_bad_input_is_refused(folder, source, out, options, message):
    home = folder.parent
    (home / "empty").mkdir()
    (home / "bad").mkdir()
    (home / "bad/a.png").touch()
    with pytest.raises(CommandError, match=message):
        call_command("cluster", home / source, "--out", home / out, *options)
    assert not (home / "out.csv").exists()
