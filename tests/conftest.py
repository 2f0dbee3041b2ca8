import gc
import json
import subprocess

import pytest
from django.core import signals
from django.core.cache import cache
from django.db import close_old_connections
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from annotator.jobs.runner import run_waiting_jobs
from annotator.projects.models import Role
from annotator.projects.services import create_project
from tests.factories import make_member, make_video
from tests.paths import ROOT, SAMPLES
from tests.prerequisites import NOTHING_MAY_SKIP, skip_or_fail

NO_SAMPLES = f"no real data in {SAMPLES}; set SHOALMARK_SAMPLES"

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=[HealthCheck.too_slow]
)
hypothesis_settings.load_profile("seeded")


def pytest_sessionstart():
    """Some tests turn to generated footage when there is no real data. In CI that would hide its loss."""
    if NOTHING_MAY_SKIP and not SAMPLES.is_dir():
        raise pytest.UsageError(NO_SAMPLES)


def pytest_collection_finish():
    """The garbage collector would otherwise walk every imported module again and again."""
    gc.freeze()


@pytest.fixture(scope="session")
def samples():
    """The folder of real data, which is not part of the project."""
    if not SAMPLES.is_dir():
        pytest.skip(NO_SAMPLES)
    return SAMPLES


@pytest.fixture(scope="session")
def independent():
    """Runs a script of tests/readers among other people's readers, and gives the JSON that it prints last."""
    readers = ROOT / ".venv" / "readers"
    if not (readers / "installed").exists():
        skip_or_fail("the independent readers are not installed; run `make readers`")

    def run(script, *arguments):
        command = [readers / "bin" / "python", ROOT / "tests" / "readers" / script, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return run


@pytest.fixture(autouse=True)
def own_media_folder(settings, tmp_path_factory):
    """Row ids repeat from test to test, so files must not be shared."""
    settings.MEDIA_ROOT = tmp_path_factory.mktemp("media")


@pytest.fixture(autouse=True)
def empty_cache():
    cache.clear()


@pytest.fixture
def open_connection():
    """As Django's test client does, so that each request can be rolled back."""
    ends = (signals.request_started, signals.request_finished)
    for signal in ends:
        signal.disconnect(close_old_connections)
    yield
    for signal in ends:
        signal.connect(close_old_connections)


@pytest.fixture
def project(db):
    return create_project("Reef")


@pytest.fixture
def admin(project):
    return make_member(project, "admin", Role.ADMIN)


@pytest.fixture
def expert(project):
    return make_member(project, "expert", Role.EXPERT)


@pytest.fixture
def annotator(project):
    return make_member(project, "annotator", Role.ANNOTATOR)


@pytest.fixture
def video(project):
    """A ready 320x240 video of 100 frames, as a row only: it has no file."""
    return make_video(project)


@pytest.fixture
def run_jobs(db):
    """Call it to run every queued job, and their follow-ups, here and now."""
    return run_waiting_jobs
