"""Footage and surveys that were once counted wrongly, from their files to the exported table."""

import pytest

from annotator.best.services import consolidate_video
from annotator.site.deletion import delete_video
from annotator.surveys.selectors import best_samples
from annotator.videos.models import VideoState
from annotator.videos.periods import set_periods
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.exchange.files import exported, imported, run
from tests.factories import make_video
from tests.surveys.bay import table


@pytest.fixture
def survey(samples, project, tmp_path):
    """Adds a report's footage as one deployment with its period and fish. It then reads maxn.csv."""

    def add(name):
        folder = samples / "reports" / name
        run("ingest", folder, "--deployment", "D1")
        run("import_table", "deployments", folder / "deployments.csv")
        imported(folder / "fish.csv")
        return read

    def read(*columns):
        run("consolidate")
        exported(tmp_path, "maxn")
        return table(tmp_path / "maxn.csv", *columns)

    return add


def test_chapters_follow_each_other_before_the_next_recording(survey):
    assert survey("chapters")("maxn", "video", "period_minutes") == [("3", "GX020042", "0.0667")]


def test_deleting_a_first_file_outside_the_period_moves_nothing(survey, project, admin):
    read, first = survey("chapters"), project.videos.get(name="GX010042")
    set_periods(first.deployment, [("", first.seconds, 2 * first.seconds)])
    columns = ("maxn", "video", "minutes", "first_arrival_minutes", "surveyed_minutes")
    before = read(*columns)
    delete_video(first, admin)
    assert read(*columns) == before
    assert before[0][:2] == ("3", "GX020042")


def test_a_fish_before_dropped_frames_is_in_its_period(survey):
    assert survey("clock")("maxn", "video_seconds", "period_minutes") == [("1", "0.967", "0.025")]


def test_two_periods_of_one_opcode_are_two_samples(samples, project, tmp_path):
    imported(samples / "reports" / "em-periods")
    run("consolidate")
    exported(tmp_path, "maxn")
    columns = ("deployment", "period", "maxn", "first_arrival_minutes", "surveyed_minutes", "partial")
    assert table(tmp_path / "maxn.csv", *columns) == [
        ("DAY1", "dropA", "2", "0.5", "1", "false"),
        ("DAY1", "dropB", "5", "0.5", "1", "false"),
    ]


@pytest.mark.parametrize("periods", [[], [("", 1, None)]])
def test_a_sample_is_partial_while_a_chapter_is_being_prepared(project, periods):
    first = make_video(project, "GX010042")
    submit(first, "ana", swim(0, 100))
    consolidate_video(first)
    set_periods(first.deployment, periods)
    assert [sample.is_partial for sample in best_samples(project)] == [False]
    make_video(project, "GX020042", state=VideoState.PENDING, frame_count=0)
    assert [sample.is_partial for sample in best_samples(project)] == [True]
