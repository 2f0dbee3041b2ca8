import csv
from datetime import UTC, datetime
from unittest.mock import patch

import pytest
from django.urls import reverse

from annotator.best.selectors import current_version
from annotator.best.services import consolidate_video
from annotator.core.errors import InputError
from annotator.exchange.exporter import ExportOptions, export_project
from annotator.passage import selectors, services
from annotator.projects.taxa import delete_taxon, get_or_create_taxon
from annotator.videos import placement
from tests.best.work import submit
from tests.challenges.hosting import client_of, release_of
from tests.core.test_passage import swim
from tests.factories import make_video

LINE = {"ends": [0.5, 0, 0.5, 1], "forward": "Upstream", "backward": "=Down"}
LEFT, RIGHT = (105, 100), (205, 100)  # the line is at 160


def send(user, method, route, video, body):
    url = reverse(f"passage:{route}", args=[video.pk])
    return getattr(client_of(user), method)(url, body, content_type="application/json")


def draw(user, video, line=LINE):
    before = services.line_json(selectors.line_of(video))
    assert send(user, "put", "api-line", video, {"line": line, "before": before}).status_code == 200


def log(user, video, *frames, taxon=None, watched=((0, 100),)):
    add = [{"key": str(frame), "frame": frame, "heading": [1, 0], "taxon": taxon} for frame in frames]
    assert send(user, "post", "api-log", video, {"add": add, "watched": watched}).status_code == 204


def tiles(user, video, **query):
    return client_of(user).get(reverse("passage:api-crossings", args=[video.pk]), query).json()["tiles"]


def review(user, video, page, *changes, by_machine=False, again=False):
    shown = tiles(user, video, by_machine=by_machine, again=again)
    verdicts = [tile | change for tile, change in zip(shown, changes, strict=True)]
    body = {"page": page, "by_machine": by_machine, "verdicts": verdicts}
    assert send(user, "post", "api-crossings", video, body).status_code == 204


def counted(video):
    (passage,) = selectors.PassageReader(video.project, [selectors.lined_camera(video)]).checked()
    return [(each.frame, passage.direction(each.forward), each.taxon) for each in passage.counted]


@pytest.fixture
def export(project, tmp_path):
    def rows(name, *columns, **options):
        export_project(project, ExportOptions("crossings", **options), tmp_path)
        with (tmp_path / f"{name}.csv").open() as file:
            return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]

    return rows


@pytest.fixture
def salmon(video, expert):
    submit(video, "ann", swim(LEFT, RIGHT, taxon="Salmo salar"))
    consolidate_video(video)
    draw(expert, video)
    return get_or_create_taxon(video.project, "Salmo salar")


def test_counts_follow_the_line_the_tracks_and_the_names_without_reading_objects(video, salmon, expert):
    with patch("annotator.best.store.read_version", side_effect=AssertionError):
        assert counted(video) == [(26, "Upstream", "Salmo salar")]
        video.project.taxa.filter(pk=salmon.pk).update(name="Salmo trutta")
        assert counted(video) == [(26, "Upstream", "Salmo trutta")]
    draw(expert, video, LINE | {"ends": [0.4, 1, 0.4, 0]})
    assert counted(video) == [(23, "=Down", "Salmo trutta")]
    submit(video, "bob", swim(RIGHT, LEFT, start=70), looked=[(60, 100)])
    video.ground_truths.filter(author__username="ann").delete()
    consolidate_video(video)
    assert counted(video) == [(78, "Upstream", None)]


def test_logs_are_merged_with_tracks_and_outlive_the_line(video, salmon, expert, annotator):
    for person in (annotator, annotator, expert):
        log(person, video, 30, 90)
    assert counted(video) == [(26, "Upstream", "Salmo salar"), (90, "Upstream", None)]
    draw(expert, video, None)
    assert "has no line" in client_of(expert).get(reverse("passage:counts", args=[video.pk])).text
    draw(expert, video, {"ends": [0.9, 1, 0.9, 0], "forward": "Out", "backward": "In"})
    assert counted(video) == [(30, "In", None), (90, "In", None)]
    for person in (annotator, expert):
        send(person, "post", "api-log", video, {"remove": ["30"], "start_again": person == expert})
    assert counted(video) == [(90, "In", None)]


def test_a_line_is_shared_by_a_camera_and_goes_with_a_moved_video(project, video, salmon, expert):
    assert selectors.line_of(make_video(project, "later")).forward == "Upstream"
    assert selectors.line_of(make_video(project, "other", camera="Right")) is None
    placement.move_videos([video], project.deployments.create(name="Weir"))
    assert counted(project.videos.get(pk=video.pk)) == [(26, "Upstream", "Salmo salar")]


@pytest.mark.parametrize(
    ("change", "before", "cause"),
    [
        ({"forward": "Up"}, None, "changed elsewhere"),
        ({"ends": [0.5, 0.5, 0.5, 0.5]}, LINE, "too short"),
        ({"ends": [0, 0, 1]}, LINE, "two ends"),
        ({"backward": "upstream"}, LINE, "different names"),
    ],
)
def test_a_bad_line_is_refused(video, salmon, expert, change, before, cause):
    assert cause in send(expert, "put", "api-line", video, {"line": LINE | change, "before": before}).text
    assert services.line_json(selectors.line_of(video)) == LINE


def test_a_verdict_outlives_a_rerun_and_a_nudged_line_and_can_be_taken_back(video, salmon, expert):
    log(expert, video, 90)
    pike = get_or_create_taxon(video.project, "Esox lucius")
    review(expert, video, 1, {"rejected": True}, {"taxon": pike.pk})
    submit(video, "bob", swim((108, 102), (208, 102), taxon="Salmo salar"))
    consolidate_video(video)
    draw(expert, video, LINE | {"ends": [0.51, 0, 0.51, 1]})
    assert (counted(video), tiles(expert, video)) == ([(90, "Upstream", "Esox lucius")], [])
    with pytest.raises(InputError, match="names some fish"):
        delete_taxon(pike)
    review(expert, video, 2, {"rejected": False}, {}, again=True)
    assert [taxon for _, _, taxon in counted(video)] == ["Salmo salar", "Esox lucius"]
    client_of(expert).delete(reverse("passage:api-crossings", args=[video.pk], query={"page": 2}))
    assert len(counted(video)) == 1


def test_the_detectors_crossings_count_as_checked_only_once_confirmed(video, salmon, expert, export):
    found = [swim(LEFT, RIGHT, start=start, certainty=0.9) for start in (20, 50, 80)]
    run = submit(video, None, *found, swim(RIGHT, LEFT, certainty=0.01), kind="detected", submitted=False)
    assert len(counted(video)) == 1
    review(expert, video, 1, {"taxon": salmon.pk}, {"rejected": True}, by_machine=True)
    assert export("crossings", "frame", "source") == [("26", "checked"), ("56", "checked")]
    assert export("crossings", "source", source="detector") == [("unchecked: detector",)] * 3
    page = client_of(expert).get(reverse("passage:counts", args=[video.pk]), {"source": "detector"})
    assert "Unchecked" in page.text
    assert "Watched" not in page.text
    run.delete()
    log(expert, video, 60)
    assert counted(video) == [(26, "Upstream", "Salmo salar"), (56, "Upstream", "Salmo salar")]


def test_the_export_has_hours_in_the_zone_and_a_release_keeps_its_own(project, video, salmon, expert, export):
    project.deployments.update(
        started_at=datetime(2024, 5, 1, 9, 30, tzinfo=UTC), time_zone="Australia/Perth"
    )
    make_video(project, "later", offset=7200)
    release = release_of(expert, [current_version(video)], "Spring")
    log(expert, video, 90, taxon=salmon.pk)
    columns = ("hour", "direction", "fish", "seconds_surveyed", "seconds_filmed")
    rows = export("crossings_by_hour", *columns)
    assert rows[1][1:3] == ("'=Down", "0")
    assert [(row[0], row[2], float(row[3]), float(row[4])) for row in rows[::2]] == [
        ("2024-05-01T09:00:00+08:00", "2", 4, 4),
        ("2024-05-01T10:00:00+08:00", "", 0, 0),
        ("2024-05-01T11:00:00+08:00", "", 0, 4),
    ]
    assert "No footage" in client_of(expert).get(reverse("passage:counts", args=[video.pk])).text
    assert export("crossings", "frame", source="ann") == [("26",)]
    draw(expert, video, None)
    assert export("crossings", "time", "species", release=release.pk) == [
        ("2024-05-01T09:30:01+08:00", "Salmo salar")
    ]
    with pytest.raises(InputError, match="No camera has a line"):
        export("crossings")


def test_a_line_over_many_videos_is_followed_by_a_job(project, video, salmon, expert, run_jobs):
    with patch.object(services, "MAX_VIDEOS_AT_ONCE", 0):
        draw(expert, video, LINE | {"ends": [0.4, 0, 0.4, 1]})
    url = reverse("passage:counts", args=[video.pk])
    assert "data-live" in client_of(expert).get(url).text
    run_jobs()
    with patch("annotator.best.store.read_version", side_effect=AssertionError):
        assert "Salmo salar" in client_of(expert).get(url).text


def test_a_logged_fish_counts_unnamed_if_its_species_was_removed_meanwhile(video, expert):
    gone = (pike := get_or_create_taxon(video.project, "Esox lucius")).pk
    delete_taxon(pike)
    draw(expert, video)
    log(expert, video, 90, taxon=gone)
    assert counted(video) == [(90, "Upstream", None)]
