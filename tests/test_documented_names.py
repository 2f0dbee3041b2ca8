"""The Python names that the manual of a release showed, which programs may therefore import."""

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
