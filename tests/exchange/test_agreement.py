"""What must hold between the editor, the pages and every export."""

import pytest
from django.urls import reverse

from annotator.core import formats
from annotator.core.annotation import Annotation, Coverage, Track
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind, Object
from tests.core.formats.helpers import objects
from tests.exchange.files import exported, imported, lifeclef, run
from tests.factories import make_video


@pytest.mark.parametrize("name", sorted(formats.FORMATS.keys() & formats.WRITABLE.keys()))
def test_editor_and_export_agree_on_three_tracks_one_reaching_the_last_frame(
    project, annotator, client, tmp_path, name
):
    video, starts = make_video(project, frame_count=12), {0: 0, 50: 3, 100: 7}
    tracks = tuple(
        Track.of(range(at, at + 5), [[x + n, 0, 8, 8] for n in range(5)]) for x, at in starts.items()
    )
    drawn = store.write_ground_truth(
        video, Annotation(tracks, Coverage.whole(12)), author=annotator, kind=GroundTruthKind.DRAWN
    )
    store.publish_ground_truths([drawn])
    Object.objects.filter(x__in=[x + n for x in starts for n in (1, 2, 3)]).delete()
    client.force_login(annotator)
    shown = client.get(f"/api/ground-truths/{drawn.pk}/objects/?start=0&stop=12").json()["tracks"]

    exported(tmp_path, name, "--source", "annotator")
    imported(tmp_path)
    in_editor = sorted(
        (each["frame"], tuple(each["box"]), "") for track in shown for each in track["objects"]
    )
    found = objects(store.read_ground_truth(GroundTruth.objects.latest("pk")).tracks)
    assert in_editor == found == objects(tracks)


def test_a_species_in_markup_is_text_on_every_page_that_lists_it(
    project, video, admin, client, run_jobs, tmp_path
):
    client.force_login(admin)
    with lifeclef(tmp_path / "clip.xml", (0, 1, "<b>x</b>")).open("rb") as file:
        preview = client.post(
            reverse("exchange:import", args=[project.pk]), {"files": file, "author": "ana"}
        ).url
    run_jobs()
    report = client.post(f"{preview}confirm/").url
    run_jobs()
    run("consolidate")
    for address in (preview, report, reverse("projects:species", args=[project.pk])):
        assert "&lt;b&gt;x&lt;/b&gt;" in client.get(address).text
    others = {"projects:home": project, "videos:detail": video, "best:play": video, "best:list": project}
    for address in (preview, report, *(reverse(name, args=[row.pk]) for name, row in others.items())):
        page = client.get(address)
        assert (page.status_code, "<b>x" in page.text) == (200, False)
