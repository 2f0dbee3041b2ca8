"""The Python names that the manual of a release showed, which programs may therefore import."""

import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

DOCUMENTED = {
    "annotator.best.releases.selectors": "annotations",
    "annotator.core.appearance": "Embedder available_embedder embedder join organise",
    "annotator.core.clicks": "consolidate_clicks shape_tracks",
    "annotator.core.consensus": "Opinion fuse",
    "annotator.core.learning": "load",
    "annotator.core.metrics.scores": "Pair score",
    "annotator.core.video": "Footage.of",
    "annotator.core.vision.detection": "at_least detect stitch",
    "games.access": "get_session",
    "games.exits": "player_props",
    "games.flash.bonus.selectors": "same_species_votes",
    "games.guests": "throttle",
    "games.registry": "add_game",
    "games.scores": "add_points",
}


@pytest.mark.parametrize("module", DOCUMENTED)
def test_documented_names_stay(module):
    for name in DOCUMENTED[module].split():
        assert callable(resolve_name(f"{module}:{name}"))


def test_the_manual_of_formats_calls_a_point_a_dot_as_the_editor_does():
    manual = (Path(__file__).parents[1] / "docs/use/formats.md").read_text(encoding="utf-8")
    of_marks, _ = manual.split("## A crowd's answers")  # a crowd's are clicks until they are merged
    assert not re.findall(r".*\b[Cc]licks?\b.*", of_marks)
