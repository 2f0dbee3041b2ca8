"""docs/run/limits.md says what the code does, and what is past a limit is refused at little cost."""

import json
import re
import subprocess
import sys
from importlib import import_module

import pytest
from django.conf import settings
from django.urls import reverse

from annotator.assist import region_views, serializers
from annotator.assist.services import MAX_STORED_REJECTIONS
from annotator.behaviours.models import Event
from annotator.challenges import forms, runs
from annotator.challenges.runs import MAX_RUN_BYTES
from annotator.comments.models import MAX_COMMENT
from annotator.common.rate_limits import LocalRateLimit
from annotator.core import annotation, attributes, pictures, same_fish
from annotator.core.appearance.naming import MAX_EXAMPLES
from annotator.core.challenges import fish, ranked
from annotator.core.crops import pictures as crops_pictures
from annotator.core.formats import archives, csvfile, eventmeasure, interface, rows, segmentation
from annotator.core.formats.calibrations import MAX_CALIBRATION_BYTES
from annotator.core.learning import model
from annotator.core.lengths import MAX_LENGTH_MM
from annotator.core.onnx import detector, exporters, session
from annotator.core.stereo import chessboard
from annotator.core.stills import picture_file
from annotator.core.video import decoder
from annotator.gallery.stretches import MAX_WAITING_FISH
from annotator.groundtruth import chapters, services
from annotator.groundtruth.serializers import (
    MAX_ATTRIBUTE_CHARACTERS,
    MAX_ATTRIBUTE_DEPTH,
    MAX_COORDINATE,
    MAX_EDITS,
    MAX_EVENT_FISH,
    MAX_LABEL,
    MAX_VERDICTS,
    MAX_WINDOW_FRAMES,
)
from annotator.lengths.measuring import MAX_MEASUREMENTS
from annotator.lengths.rigs.forms import MAX_BOARD_PAIRS
from annotator.naming.api import MAX_RECENT
from annotator.passage.api import MAX_LOG_CHANGES
from annotator.projects import rate_limits
from annotator.projects.rate_limits import RateLimit
from annotator.site import middleware
from annotator.site.middleware import MAX_ACCOUNT_BYTES
from annotator.surveys.guided.api import MAX_MARKS
from annotator.surveys.guided.selectors import MAX_CANDIDATE_FRAMES
from annotator.videos import adding_pictures, stills
from games import guests
from games.flash import attempts
from tests.paths import ROOT

SPANS = {60: "a minute", 600: "in 10 minutes", 3600: "an hour"}
REFUSALS = {
    "request": "the limit is 2.5",
    "picture": "more than 50 million pixels",
    "video": "over the limit of 8K",
    "drawn contour": "3 to 5000 vertices",
    "imported contour": "50,000",
    "annotation file": "larger than 1024 MB",
    "entities": "entities and DTDs are not accepted",
    "model": "larger than any model",
    "zip bomb in an import": "would expand to more than",
    "zip bomb in crops": "would unpack to more than",
    "zip bomb in a run": "more than 256 MB",
    "a million names in an import": "more than 250,000 files",
    "a million names in crops": "more than 200,000 files",
    "a million names in a run": "more than 20,000 files",
    "the cap itself": "MemoryError",
}


def size(value):
    return f"{value / 1024**3:g} GB" if value >= 1024**3 else f"{value / 1024**2:g} MB"


# In the order of the table in docs/run/limits.md.
LIMITS = [
    size(settings.DATA_UPLOAD_MAX_MEMORY_SIZE),
    size(middleware.MAX_ACCOUNT_BYTES),
    size(settings.MAX_UPLOAD_BYTES),
    settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    decoder.MAX_PIXELS,
    picture_file.MAX_PIXELS,
    stills.MAX_PICTURES,
    size(adding_pictures.MAX_ZIPPED_PICTURE_BYTES),
    pictures.MAX_PIXELS,
    size(crops_pictures.MAX_BYTES),
    crops_pictures.MAX_FILES,
    crops_pictures.MAX_EXPANSION,
    size(model.MAX_BYTES),
    size(detector.MAX_BYTES),
    size(session.MAX_MEMORY_BYTES),
    session.MAX_SECONDS,
    exporters.MAX_SIDE,
    exporters.MAX_LABELS,
    exporters.MAX_BOXES,
    annotation.MAX_VERTICES,
    MAX_EDITS,
    MAX_COORDINATE,
    MAX_ATTRIBUTE_CHARACTERS,
    attributes.MAX_ATTRIBUTES,
    attributes.MAX_CHOICES,
    attributes.MAX_NAME,
    MAX_ATTRIBUTE_DEPTH,
    MAX_LABEL,
    MAX_EVENT_FISH,
    same_fish.MAX_ANCHOR_BOXES,
    MAX_COMMENT,
    MAX_WINDOW_FRAMES,
    services.MAX_SUBMITTED_OBJECTS,
    chapters.MOST_CHAPTERS,
    chapters.MOST_OTHER_WORK,
    serializers.MAX_CLICKS,
    serializers.MAX_SPAN,
    MAX_VERDICTS,
    MAX_STORED_REJECTIONS,
    MAX_WAITING_FISH,
    MAX_LOG_CHANGES,
    region_views.MAX_REGIONS,
    region_views.MAX_CORNERS,
    region_views.MAX_OTHER_CAMERAS,
    MAX_EXAMPLES,
    MAX_RECENT,
    MAX_MARKS,
    MAX_CANDIDATE_FRAMES,
    size(interface.MAX_FILE_BYTES),
    interface.MAX_DEPTH,
    size(csvfile.MAX_CELL_LENGTH),
    rows.MAX_FRAME,
    rows.MAX_OBJECTS_PER_FRAME,
    rows.MAX_LABELS,
    eventmeasure.MAX_MEASUREMENTS,
    rows.MAX_LABEL_LENGTH,
    rows.MAX_FILLED,
    rows.MAX_FILLED_VERTICES,
    segmentation.MAX_PIECES,
    archives.MAX_MEMBERS,
    archives.MAX_EXPANSION,
    size(archives.MAX_EXPANDED_BYTES),
    archives.MAX_NESTING,
    size(MAX_CALIBRATION_BYTES),
    chessboard.MAX_CORNERS,
    MAX_BOARD_PAIRS,
    MAX_MEASUREMENTS,
    MAX_LENGTH_MM,
    size(forms.MAX_TABLE_BYTES),
    ranked.MAX_ROWS,
    size(runs.MAX_RUN_BYTES),
    size(fish.MAX_XML_BYTES),
    fish.MAX_ZIPPED_FILES,
    runs.RUNS_SENT,
    rate_limits.WRONG_HERE,
    rate_limits.WRONG_ANYWHERE,
    rate_limits.PASSWORD_FORMS,
    rate_limits.RESETS_ASKED,
    rate_limits.RESETS_MAILED,
    rate_limits.WRONG_LINKS,
    rate_limits.WRONG_TOKENS,
    guests.NEW_GUESTS,
    guests.SESSIONS,
    guests.IN_GAME,
    attempts.MAX_CLICKS,
    guests.IDLE_DAYS,
]


def spelt(limit):
    if isinstance(limit, RateLimit | LocalRateLimit):
        where = ", in each web process" * isinstance(limit, LocalRateLimit)
        return f"{limit.requests:,} {SPANS[limit.seconds]}{where}"
    return limit if isinstance(limit, str) else f"{limit:,}"


def test_the_table_gives_each_limit_as_it_is():
    figures = re.findall(r"^\| .+ \| (\d.*) \|$", (ROOT / "docs/run/limits.md").read_text(), re.MULTILINE)
    assert figures == list(map(spelt, LIMITS))


def test_every_rate_limit_is_in_the_table():
    import_module(settings.ROOT_URLCONF)
    ours = [module for name, module in sys.modules.items() if name.startswith(("annotator.", "games."))]
    rates = {
        each for module in ours for each in vars(module).values() if type(each) in (RateLimit, LocalRateLimit)
    }
    assert rates - set(LIMITS) == {guests.SWEEPS}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_oversized_input_is_refused_under_a_memory_cap(tmp_path):
    command = [sys.executable, "-m", "tests.guards.oversized", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    print(done.stderr)
    said = json.loads(done.stdout)
    assert said.keys() == REFUSALS.keys()
    assert {name: text for name, text in said.items() if REFUSALS[name] not in text} == {}


def test_how_much_a_request_may_hold_depends_on_who_sends_it(client, project, annotator, admin, settings):
    def is_too_large(path, length):
        return client.generic("POST", path, CONTENT_LENGTH=str(length)).status_code == 413

    page, api = (reverse(name, args=[project.pk]) for name in ("exchange:import", "exchange:api-imports"))
    assert is_too_large(page, settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
    assert not is_too_large(api, settings.MAX_UPLOAD_BYTES)  # it may have a token
    for user, limit in ((annotator, MAX_ACCOUNT_BYTES), (admin, settings.MAX_UPLOAD_BYTES)):
        client.force_login(user)
        assert [is_too_large(page, limit + extra) for extra in (0, 1)] == [False, True]
        assert is_too_large(api, limit + 1)
    assert MAX_ACCOUNT_BYTES > MAX_RUN_BYTES


def test_the_longest_label_that_an_edit_may_give_fits_an_event():
    assert Event.label.field.max_length == MAX_LABEL
