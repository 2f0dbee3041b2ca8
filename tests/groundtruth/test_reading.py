import json
from pathlib import Path

import pytest
from shapely import Polygon

from annotator.core.annotation import Annotation, Track
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruthKind
from tests.groundtruth.tab import Tab, at

CASES = json.loads((Path(__file__).parent.parent / "cases" / "keyframes.json").read_text())


def polygon(flat):
    return Polygon(zip(flat[::2], flat[1::2], strict=True))


def test_saved_keyframes_give_the_objects_that_the_editor_showed(tab, truth):
    cases = {str(n): case for n, case in enumerate(CASES) if case["keyframes"]}
    tab.send(tab.prepare(*({"key": key, "put": case["keyframes"]} for key, case in cases.items())))
    tab.post("submit/")
    window = {t["key"]: {o["frame"]: o for o in t["objects"]} for t in tab.get("objects/").json()["tracks"]}
    submitted = {track.key: track.frames.tolist() for track in store.read_submission(truth).tracks}
    for key, case in cases.items():
        assert list(window[key]) == submitted[key] == case["present"], case["name"]
        for expected in case["objects"]:
            shown = window[key][expected["frame"]]
            assert shown["box"] == expected["box"], case["name"]
            if "contour" in expected:
                assert polygon(shown["contour"]).equals(polygon(expected["contour"])), case["name"]


def test_a_window_between_keyframes_is_interpolated_from_both_sides(tab, project):
    taxon = project.taxa.first()
    tab.edit("a", taxon=taxon.pk, put=[at(0, 99), at(10, 10), at(50, 50), at(90, 0)])
    tab.edit("away", put=[at(0), at(1, outside=True), at(90)])
    objects = [at(20, 20, origin=1), at(21, 21, origin=1)]
    assert tab.get("objects/", start=20, stop=22).json()["tracks"] == [
        {"key": "a", "number": 1, "taxon": taxon.name, "objects": objects}
    ]


@pytest.mark.parametrize(
    ("path", "query"),
    [
        ("objects/", {"stop": 1001}),
        ("objects/", {"start": 5, "stop": 4}),
        ("objects/", {"start": "x"}),
        ("tracks/", {"after": "1"}),
        ("tracks/", {"limit": 0}),
    ],
)
def test_a_bad_query_is_refused(tab, path, query):
    assert tab.get(path, **query).status_code == 400


def test_pages_hold_every_track_once_and_say_how_far_they_reach(video, annotator):
    tracks = tuple(
        Track.of([f, f + 2], [[0, 0, 1, 1]] * 2, key=k) for k, f in zip("abcd", [30, 0, 7, 7], strict=True)
    )
    truth = store.write_ground_truth(
        video, Annotation(tracks), author=annotator, kind=GroundTruthKind.IMPORTED
    )
    store.publish_ground_truths([truth])
    tab, pages, query = Tab(truth), [], {}
    while query.get("after", True):
        page = tab.get("tracks/", limit=3, **query).json()
        pages.append(([track["key"] for track in page["tracks"]], page["complete_until"]))
        query = {"after": page["next"]}
    assert pages == [(["b"], 7), (["c"], 7), (["d"], 30), (["a"], 100)]
