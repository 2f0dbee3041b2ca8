import zlib
from copy import copy
from datetime import UTC, datetime
from pathlib import Path

import pytest
from django.core.management import CommandError
from django.urls import reverse

from annotator.best.models import Release
from annotator.best.releases import selectors
from annotator.best.releases.services import freeze_release
from annotator.best.services import consolidate_video
from annotator.core import formats
from annotator.core.annotation import Annotation
from annotator.core.errors import InputError
from annotator.core.serialization import pack_annotation
from annotator.projects.models import Taxon
from annotator.projects.taxa import get_or_create_taxon
from annotator.videos.periods import set_periods
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.exchange.files import exported
from tests.factories import make_video
from tests.work.doing import do, make_plan, take

SPECIES = "Zebrasoma scopas"


@pytest.fixture
def best(video):
    get_or_create_taxon(video.project, SPECIES)
    submit(video, "ana", swim(taxon=SPECIES))
    return consolidate_video(video)


@pytest.fixture
def release(project, best, expert, run_jobs):
    made = freeze_release(project, [best], expert, title="Survey", creators=["Reef group"])
    run_jobs()
    return Release.objects.get(pk=made.pk)


def files(folder, *arguments):
    for name in formats.WRITABLE:
        exported(folder / name, name, *arguments)
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_release_downloads_the_same_whatever_happens_later(project, video, release, tmp_path):
    first = files(tmp_path / "live")
    project.taxa.filter(name=SPECIES).update(name="Zebrasoma flavescens")
    project.videos.update(name="renamed", frame_rate=5)
    for name in ("ben", "cy", "di"):
        submit(video, name, swim(y=100))
        consolidate_video(video)
    assert files(tmp_path / "released", "--release", "Survey") == first != files(tmp_path / "later")
    ((found, annotation),) = selectors.annotations(release)
    assert (found, [track.taxon for track in annotation.tracks]) == (video, [SPECIES])
    assert [each.version for each in video.best_ground_truths.all()] == [4, 3, 1]


def test_a_damaged_copy_and_an_unknown_title_are_refused(release, tmp_path):
    release.videos.update(packed=zlib.compress(pack_annotation(Annotation())))
    with pytest.raises(CommandError, match="no longer matches its checksum"):
        exported(tmp_path, "coco", "--release", "Survey")
    with pytest.raises(CommandError, match="no release called 'Other'"):
        exported(tmp_path, "coco", "--release", "Other")


def test_an_unfinished_release_gives_nothing(project, best, expert):
    release = freeze_release(project, [best], expert, title="Survey", creators=["Reef group"])
    with pytest.raises(InputError, match="has not finished"):
        list(selectors.annotations(release))


def test_the_form_takes_the_current_version_of_all_videos_or_of_some(client, project, expert, video, release):
    other = make_video(project, "other")
    submit(other, "ana", swim())
    submit(video, "ben", swim())
    assert [consolidate_video(each).version for each in (other, video)] == [1, 2]
    client.force_login(expert)

    def post(title, **more):
        return client.post(
            reverse("releases:freeze", args=[project.pk]), {"title": title, "creators": "A\n\nB", **more}
        )

    assert "already a release called" in post("Survey").text
    post("All")
    post("One", videos=[other.pk])
    held = {
        each.title: sorted(each.videos.values_list("version", flat=True)) for each in Release.objects.all()
    }
    assert held == {"Survey": [1], "All": [1, 2], "One": [1]}


def test_a_citation_keeps_text_as_text(release):
    release.title = r"50% \of {fish}"
    assert r"title = {{50\% \textbackslash{}of \{fish\}}}" in selectors.bibtex_citation(release, "url")


def test_a_version_that_is_gone_is_explained(client, expert, video, best):
    submit(video, "ben", swim())
    consolidate_video(video)
    client.force_login(expert)
    response = client.get(reverse("releases:compare", args=[video.pk]), {"old": 9})
    assert (response.status_code, "Version 9 is not kept" in response.text) == (400, True)


@pytest.mark.parametrize(
    ("fields", "reasons"),
    [
        ({}, []),
        ({"review": {"rulings": [2, 3, 4]}}, ["Experts' rulings: 2 new, 1 withdrawn."]),
        ({"inputs": []}, ["ana's ground truth was left out."]),
        ({"priors": {"history": {"1": {}}}}, ["People's records on other videos changed."]),
        ({"coverage": [[0, 90]]}, ["10 frames no longer surveyed."]),
    ],
)
def test_a_comparison_says_which_inputs_changed(best, fields, reasons):
    best.review = {"rulings": [1, 2]}
    newer = copy(best)
    vars(newer).update(fields)
    assert list(selectors.explain_differences(best, newer)) == reasons


def test_a_releases_survey_tables_are_the_same_bytes_for_ever(
    project, video, annotator, expert, run_jobs, tmp_path
):
    Taxon.objects.filter(pk=get_or_create_taxon(project, SPECIES).pk).update(family="Acanthuridae")
    project.deployments.update(started_at=datetime(2024, 3, 1, tzinfo=UTC), latitude=-33.5, longitude=115)
    make_plan(video, people=1)
    do(take(annotator, project).ground_truth)
    submit(video, "ana", swim(taxon=SPECIES), looked=[(0, 50)])
    freeze_release(project, [consolidate_video(video)], expert, title="Survey", creators=["Reef group"])
    run_jobs()

    def tables(folder):
        for name in ("maxn", "dwca"):
            exported(folder / name, name, "--release", "Survey")
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    first = tables(tmp_path / "first")
    assert (
        b"Acanthuridae" in first[Path("maxn/maxn.csv")]
        and first[Path("maxn/stretches.csv")].count(b"\n") == 2
    )
    do(take(annotator, project).ground_truth, 10)
    project.taxa.filter(name=SPECIES).update(name="Zebrasoma flavescens", family="Another")
    project.deployments.update(name="Moved", latitude=0)
    set_periods(project.deployments.get(), [("", 1, 2)])
    project.plans.all().delete()
    make_video(project, "later", deployment=project.deployments.get())
    run_jobs()
    assert tables(tmp_path / "later") == first
