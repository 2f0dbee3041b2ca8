import pytest
from django.urls import reverse

from annotator.core.annotation import Track
from annotator.groundtruth import chapters
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.groundtruth.services import start_ground_truth
from annotator.projects.taxa import taxon_ids
from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.models import UNSORTED, VideoState
from annotator.videos.periods import set_periods
from tests.best.work import submit
from tests.factories import make_video

DRAWN = GroundTruthKind.DRAWN


def names(videos):
    return [video.name for video in videos]


def mark(video, username, frame, fish, **fields):
    tracks = [Track.of([frame], [[10 * n, 0, 5, 5]], taxon="Snapper") for n in range(fish)]
    return submit(video, username, *tracks, **{"kind": DRAWN, **fields})


@pytest.fixture
def drop(project):
    """Two chapters of four seconds, and a recording that starts a minute in."""
    places = {"GX010042": 0, "GX020042": 4, "GX010043": 60}
    return [make_video(project, name, offset=offset) for name, offset in places.items()]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"GX010042": 0, "GX020042": 4, "GX010043": 60}, ["GX010042", "GX020042"]),
        ({"GX010042": 0, "GX030042": 8}, ["GX010042", "GX030042"]),  # a chapter is missing
        ({"MAH00007": 0, "MAH00008": 4, "MAH00009": 30}, ["MAH00007", "MAH00008"]),
        ({"dawn": 0, "dusk": 500}, ["dawn"]),
    ],
)
def test_chapters_share_a_recording_or_touch_on_the_clock(project, files, expected):
    first, *_ = [make_video(project, name, offset=offset) for name, offset in files.items()]
    first.refresh_from_db()
    assert names(chapters.chapters_of(first)) == expected


def test_another_camera_an_unplayable_file_and_unsorted_files_are_no_chapters(project, drop):
    make_video(project, "GX020042", camera="Right")
    make_video(project, "GX030042", offset=8, state=VideoState.NO_FILE)
    assert chapters.chapters_of(drop[1]) == drop[:2]
    unsorted = get_or_create_deployment(project, UNSORTED)
    loose = [make_video(project, name, deployment=unsorted) for name in ("GX010007", "GX020007")]
    assert chapters.chapters_of(loose[0]) == loose[:1]


def test_endless_filming_is_cut_into_parts_that_every_chapter_agrees_on(project, monkeypatch):
    monkeypatch.setattr(chapters, "MOST_CHAPTERS", 2)
    videos = [make_video(project, f"weir part {n}", offset=4 * n) for n in range(3)]
    assert [chapters.chapters_of(video) for video in videos] == [videos[:2], videos[:2], videos[2:]]


def test_opening_a_chapter_starts_no_work_on_the_others(client, annotator, drop):
    opened = start_ground_truth(annotator, drop[1])
    client.force_login(annotator)
    props = client.get(reverse("groundtruth:api-editor", args=[opened.pk])).json()
    assert [each["groundTruth"] for each in props["chapters"]] == [None, opened.pk]
    assert GroundTruth.objects.count() == 1


def test_chapters_have_the_authors_own_free_work(annotator, drop):
    imported = mark(drop[0], annotator.username, 0, 1, kind=GroundTruthKind.IMPORTED)
    mark(drop[1], "somebody", 0, 1, shared=True)
    task = mark(drop[1], annotator.username, 0, 1, task_start=0, task_stop=50)
    assert chapters.work_by_chapter(annotator, imported) == [(drop[0], imported), (drop[1], None)]
    drawn = start_ground_truth(annotator, drop[1])
    assert chapters.work_by_chapter(annotator, imported)[1] == (drop[1], drawn)
    assert chapters.work_by_chapter(annotator, task) == [(drop[1], task)]


def test_a_shared_chapter_shows_nothing_of_an_unshared_one(annotator, expert, drop):
    shared, private = mark(drop[0], "somebody", 0, 1, shared=True), mark(drop[1], "somebody", 0, 1)
    mark(drop[2], "somebody", 0, 5)
    assert chapters.work_by_chapter(annotator, shared) == [(drop[0], shared)]
    assert chapters.work_by_chapter(expert, shared) == [(drop[0], shared), (drop[1], private)]
    assert chapters.rest_of_samples(annotator, shared) == []


def test_the_rest_of_each_sample_has_ones_own_tasks_and_other_recordings(project, annotator, drop):
    opened = mark(drop[0], annotator.username, 5, 9)
    mark(drop[1], annotator.username, 10, 2, task_start=0, task_stop=50, looked=[(0, 50)])
    later = mark(drop[2], annotator.username, 75, 3, looked=[(0, 80)])
    mark(drop[2], "somebody", 75, 8, shared=True)

    (whole,) = chapters.rest_of_samples(annotator, opened)
    (peak,) = whole["peaks"]
    assert (peak["taxon"], peak["maxn"], peak["seconds"]) == (taxon_ids(project.pk)["Snapper"], 3, 63)
    assert peak["url"] == f"/ground-truths/{later.pk}/?frame=75"

    set_periods(drop[0].deployment, [("early", 0, 62), ("late", 62, None)])
    found = [
        ([peak["maxn"] for peak in rest["peaks"]], rest["all_seen"])
        for rest in chapters.rest_of_samples(annotator, opened)
    ]
    assert found == [([2], True), ([3], False)]
