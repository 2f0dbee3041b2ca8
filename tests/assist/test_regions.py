from dataclasses import replace

import numpy as np
import pytest
from rest_framework.test import APIClient

from annotator.assist import regions
from annotator.assist.models import DetectorPass
from annotator.assist.preannotation import preannotate, publish_detector_run, write_imported_run
from annotator.assist.selectors import finished_runs, latest_detector_run, run_findings
from annotator.core.annotation import Annotation, Coverage
from annotator.core.progress import no_progress
from annotator.core.renumbering import Renumbering
from annotator.groundtruth import store
from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.placement import move_videos
from tests.assist.footage import FRAMES, ingest_clip
from tests.assist.test_preannotation import lineages, scripted, spans, still
from tests.factories import make_video

LEFT, RIGHT = [0, 0, 0.5, 0, 0.5, 1, 0, 1], [0.5, 0, 1, 0, 1, 1, 0.5, 1]
WEED, FISH = still(0, 40, 20), still(5, 30, 250)
BOTH = [(0, 40, 20), (5, 30, 250)]


@pytest.fixture
def draw(admin, run_jobs):
    client = APIClient()
    client.force_authenticate(admin)

    def put(video, *drawn, **more):
        reply = client.put(f"/api/videos/{video.pk}/ignored-regions/", {"regions": drawn, **more}, "json")
        run_jobs()
        return reply

    return put


def shown(video):
    return spans(latest_detector_run(video))


def test_regions_take_effect_and_are_undone_with_no_rerun(clip, draw):
    calls = []
    first = preannotate(clip, detector=scripted(WEED, FISH, warnings=["Murky"], calls=calls))
    before = lineages(first)
    assert draw(clip, LEFT).status_code == 200
    run = latest_detector_run(clip)
    assert (shown(clip), run_findings(run).likely, regions.count_left_out(run)) == (BOTH[1:], 1, 1)
    draw(clip, RIGHT)
    assert shown(clip) == BOTH[:1]
    draw(clip)
    run = finished_runs("scripted").get()
    assert (spans(run), lineages(run), run.created_at) == (BOTH, before, first.created_at)
    assert (run_findings(run).warnings, len(calls), DetectorPass.objects.count()) == (["Murky"], 1, 1)


def test_regions_that_touch_nothing_leave_the_run_alone(clip, draw):
    run = preannotate(clip, detector=scripted(FISH))
    draw(clip, LEFT)
    assert latest_detector_run(clip) == run


def test_later_runs_and_imports_honour_them_and_a_stretch_keeps_what_was_set_aside(clip, draw):
    draw(clip, LEFT)
    found = Annotation((WEED, FISH), Coverage.whole(FRAMES))
    publish_detector_run(write_imported_run(clip, found, "theirs", no_progress))
    assert shown(clip) == BOTH[1:]
    preannotate(clip, start=45, detector=scripted(still(50, 55, 30)))
    assert shown(clip) == BOTH[1:]
    draw(clip)
    assert shown(clip) == [*BOTH, (50, 55, 30)]


def test_a_track_comes_back_with_its_species_present_name_and_frames(project, clip, draw):
    draw(clip, LEFT)
    preannotate(clip, detector=scripted(replace(WEED, taxon="Chromis viridis")))
    project.taxa.filter(name="Chromis viridis").update(name="Chromis atripes")
    regions.renumber_set_aside(clip, Renumbering((np.arange(FRAMES) - 1).clip(0), FRAMES - 1))
    draw(clip)
    (track,) = store.read_ground_truth(latest_detector_run(clip)).tracks
    assert (track.taxon, len(track)) == ("Chromis atripes", 39)


def test_a_camera_shares_its_regions_and_unsorted_videos_do_not(project, clip, draw, tmp_path, run_jobs):
    late = ingest_clip(project, tmp_path, "late", gone_from=9)
    preannotate(late, detector=scripted(WEED, FISH))
    north, south = (get_or_create_deployment(project, name) for name in ("North", "South"))
    mate, other, loose = (make_video(project, name) for name in "abc")
    move_videos([late, loose], get_or_create_deployment(project, "Unsorted"))
    move_videos([clip, mate], north)
    move_videos([other], south)
    draw(clip, LEFT)
    draw(loose, RIGHT)
    assert [regions.regions_of(each) for each in (mate, other, late)] == [[LEFT], [], []]
    draw(clip, LEFT, also=[other.pk])
    assert regions.regions_of(other) == [LEFT]

    move_videos([late], north)
    run_jobs()
    assert shown(late) == BOTH[1:]
    move_videos([clip, mate, late], get_or_create_deployment(project, "Renamed"))
    assert [regions.regions_of(each) for each in (mate, late)] == [[LEFT], [LEFT]]


def test_a_second_tab_cannot_overwrite_unseen_but_a_repeat_is_harmless(video, draw):
    assert [draw(video, LEFT, before=[]).status_code for _ in range(2)] == [200, 200]
    assert "changed elsewhere" in draw(video, RIGHT, before=[]).json()["detail"]
    assert regions.regions_of(video) == [LEFT]


@pytest.mark.parametrize(
    ("region", "cause"), [([0, 0, 1, 1], "3 to 200 corners"), ([0, 0, 320, 0, 0, 240], "from 0 to 1")]
)
def test_a_bad_region_is_refused_with_its_cause(video, draw, region, cause):
    reply = draw(video, region)
    assert (reply.status_code, cause in reply.json()["detail"]) == (400, True)
