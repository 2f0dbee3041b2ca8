"""Cameras, recordings and places on a deployment's clock. Every made-up video lasts 4 seconds."""

from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotator.core.errors import InputError
from annotator.core.progress import no_progress
from annotator.site.deletion import delete_video, purge_deletion, restore_deletion
from annotator.site.models import Deletion
from annotator.videos import placement
from annotator.videos.metadata import edit_video, get_or_create_deployment, save_deployment
from annotator.videos.models import UNSORTED, Recording, Video, VideoState
from annotator.videos.periods import set_periods
from annotator.videos.recordings import recording_numbers
from annotator.videos.selectors import files_by_deployment, search_videos
from annotator.work.services import SampleDesign, draw_sample
from tests.factories import make_video


@pytest.fixture
def drop(project):
    return get_or_create_deployment(project, "DROP02")


def add(drop, *names, **fields):
    return [make_video(drop.project, name, deployment=drop, **fields) for name in names]


def places(drop):
    return dict(drop.videos.values_list("name", "offset"))


def edges(drop):
    return list(drop.periods.values_list("start", "end"))


def test_chapters_come_before_the_next_recording(drop):
    add(drop, "GX010042", "GX010043", "GX020042")
    assert places(drop) == {"GX010042": 0, "GX020042": 4, "GX010043": 8}
    assert Recording.objects.count() == 2


def test_two_cameras_lie_side_by_side_and_one_is_counted(drop):
    left, right = (add(drop, "GX010001", "GX020001", camera=name) for name in ("Left", "Right"))
    assert [video.offset for video in left + right] == [0, 4, 0, 4]
    assert {file.id for file in files_by_deployment(drop)[drop.pk]} == {video.pk for video in left}
    assert list(search_videos(drop.project, "right")) == right
    placement.set_counted_camera(right[0].camera)
    assert {file.id for file in files_by_deployment(drop)[drop.pk]} == {video.pk for video in right}
    with pytest.raises(InputError, match='camera "Left" of the deployment "DROP02" already has'):
        add(drop, "GX010001", camera="left")


def test_deleting_restoring_purging_and_adding_again_move_nothing(drop, admin):
    first, _, _ = add(drop, "GX010042", "GX020042", "GX030042")
    set_periods(drop, [("", 5, 9)])
    whole = places(drop)
    delete_video(first, admin)
    assert places(drop) == {"GX020042": 4, "GX030042": 8}
    restore_deletion(Deletion.objects.get(), admin)
    assert places(drop) == whole
    delete_video(first, admin)
    purge_deletion(Deletion.objects.get(), no_progress)
    add(drop, "GX010042")
    assert (places(drop), edges(drop)) == (whole, [(5, 9)])


def test_a_deleted_chapter_comes_back_to_its_recording_wherever_that_is_now(drop, admin):
    _, second, _ = add(drop, "GX010042", "GX020042", "GX030042")
    delete_video(second, admin)
    add(drop, "GX010041")
    restore_deletion(Deletion.objects.get(), admin)
    assert places(drop) == {"GX010041": 0, "GX010042": 4, "GX020042": 8, "GX030042": 12}


def test_a_missing_chapter_leaves_periods_on_their_pictures(drop):
    add(drop, "GX010042", "GX030042")
    set_periods(drop, [("a", 1, 3), ("b", 2, 6), ("c", 5, 7)])
    add(drop, "GX020042")
    assert (places(drop)["GX030042"], edges(drop)) == (8, [(1, 3), (2, 10), (9, 11)])


def test_a_period_from_before_the_footage_keeps_its_times(drop):
    set_periods(drop, [("", 1, 7)])
    add(drop, "GX030042", "GX010042", "GX020042")
    assert edges(drop) == [(1, 7)]


@pytest.mark.parametrize("guess", [4, 0, 3600])
def test_a_chapter_starts_where_the_one_before_really_ends(drop, guess):
    first = placement.add_video(Video(project=drop.project, deployment=drop, name="GX010042"), seconds=guess)
    [second], [later] = add(drop, "GX020042"), add(drop, "GX010043", offset=9000)
    assert second.offset == guess
    Video.objects.filter(pk=first.pk).update(state=VideoState.READY, frame_count=100)
    placement.length_changed(first)
    assert places(drop) == {first.name: 0, second.name: 4, later.name: 9000}


def test_a_fixed_place_is_overruled_by_no_import_date_or_new_file(drop):
    [video] = add(drop, "b", offset=1)
    placement.fix_offset(video, 50, overrule=False)
    add(drop, "a")
    edit_video(video, recorded_at=datetime(2024, 6, 1, tzinfo=UTC))
    assert places(drop)["b"] == 1


def test_the_true_rate_moves_the_next_chapter_and_no_period(drop):
    first, _ = add(drop, "GX010042", "GX020042")
    set_periods(drop, [("", 5, 7)])
    edit_video(first, frame_rate=5)
    assert (places(drop)["GX020042"], edges(drop)) == (20, [(5, 7)])


def test_typed_times_give_the_order_and_the_pause(drop):
    for video, minute in zip(add(drop, "a", "b"), (5, 4), strict=True):
        edit_video(video, recorded_at=datetime(2024, 6, 1, 8, minute, tzinfo=UTC))
    assert places(drop) == {"b": 0, "a": 60}


def test_a_typed_time_that_agrees_with_the_places_closes_no_hole(drop, admin):
    set_periods(drop, [("", 5, 7)])
    first, second, third, _ = add(drop, "GX010042", "GX020042", "GX030042", "GX040042")
    for video in (first, third):
        delete_video(video, admin)
    edit_video(second, recorded_at=datetime(2024, 6, 1, 8, tzinfo=UTC))
    assert (places(drop), edges(drop)) == ({"GX020042": 4, "GX040042": 12}, [(5, 7)])


def test_moved_videos_keep_their_cameras_and_those_left_behind_stay(drop, project):
    left, right = (add(drop, "GX010001", "GX020001", camera=name) for name in ("Left", "Right"))
    other = get_or_create_deployment(project, "Other")
    placement.move_videos([right[0], left[0]], other)
    moved = other.videos.values_list("recording__camera__name", "recording__camera__counted", "offset")
    assert sorted(moved) == [("Left", True, 0), ("Right", False, 0)]
    assert places(drop) == {"GX020001": 4}
    placement.move_videos([left[1]], other)
    assert list(drop.cameras.values_list("name", "counted")) == [("Left", True), ("Right", False)]
    placement.move_videos(left, drop)
    assert {file.id for file in files_by_deployment(drop)[drop.pk]} == {video.pk for video in left}


def test_a_left_camera_never_joins_a_right_one(drop, project):
    other = get_or_create_deployment(project, "Other")
    add(other, "GX010001", camera="Right")
    placement.move_videos(add(drop, "GX010001", camera="Left"), other)
    assert sorted(other.videos.values_list("recording__camera__name", "offset")) == [
        ("Left", 0),
        ("Right", 0),
    ]


@pytest.mark.parametrize(("own", "after"), [([], [(2, 7)]), ([("", 0, 3)], [(0, 3)])])
def test_a_whole_drop_keeps_its_places_and_periods_in_an_empty_deployment(drop, project, own, after):
    videos = add(drop, "GX010001", "GX020001", camera="Left") + add(drop, "GX010007", camera="Right")
    placement.fix_offset(videos[2], 1.5)
    set_periods(drop, [("", 2, 7)])
    other, before = get_or_create_deployment(project, "Other"), places(drop)
    set_periods(other, own)
    placement.move_videos(videos, other)
    assert (places(other), edges(other)) == (before, after)
    assert other.cameras.get(counted=True).name == "Left"


def test_a_deployment_names_its_cameras_by_moves_within_it(drop):
    left, right = add(drop, "a", "b")
    placement.move_videos([left], drop, "Left")
    placement.move_videos([right], drop, "Right")
    assert list(drop.cameras.values_list("name", "counted")) == [("Left", True), ("Right", False)]


def test_a_move_with_a_name_clash_changes_nothing(drop, project):
    videos, other = add(drop, "a", "b"), get_or_create_deployment(project, "Other")
    add(other, "b")
    with pytest.raises(InputError, match='already has a video called "b"'):
        placement.move_videos(videos, other)
    assert places(drop) == {"a": 0, "b": 4}
    edit_video(videos[1], name="c", deployment=other)
    assert places(other) == {"b": 0, "c": 4}


def test_moving_many_takes_no_more_queries_than_moving_few(drop, project):
    counts = []
    for count in (2, 20):
        videos = add(drop, *(f"{count} of {n}" for n in range(count)))
        other = get_or_create_deployment(project, f"Other {count}")
        with CaptureQueriesContext(connection) as queries:
            placement.move_videos(videos, other)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_unsorted_videos_get_a_clock_when_their_deployment_gets_a_name(project):
    unsorted = get_or_create_deployment(project, UNSORTED)
    add(unsorted, "clip10", "clip2")
    assert places(unsorted) == {"clip2": 0, "clip10": 0}
    unsorted.name = "Wall"
    save_deployment(unsorted)
    assert places(unsorted) == {"clip2": 0, "clip10": 4}


def test_a_period_keeps_its_number_when_others_come_and_go(drop):
    set_periods(drop, [("a", 0, 1), ("b", 1, 2)])
    set_periods(drop, [("c", 0, 1), ("b", 3, 4)])
    assert list(drop.periods.values_list("name", "number")) == [("c", 3), ("b", 2)]


def test_a_sample_is_drawn_from_the_counted_camera_by_the_deployments_date(drop, project):
    [left] = add(drop, "a", camera="Left", recorded_at=datetime(2016, 1, 3, tzinfo=UTC))
    add(drop, "a", camera="Right")
    drop.started_at, drop.time_zone = datetime(2024, 6, 1, 6, tzinfo=UTC), "Australia/Perth"
    save_deployment(drop)
    design = SampleDesign(4, 9, "date", 1, since="2024-06-01", until="2024-06-01")
    assert [(each.video, each.stratum) for each in draw_sample(project, "random", design)] == [
        (left, "2024-06-01")
    ]


def test_what_two_cameras_saw_together_is_never_split_between_training_and_test(drop, project):
    videos = [*add(drop, "a", "b", camera="Left"), *add(drop, "c", "d", camera="Right")]
    a, b, c, d = (recording_numbers(project)[video.pk] for video in videos)
    assert a == c != b == d
