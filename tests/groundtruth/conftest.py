import pytest

from annotator.groundtruth.services import start
from tests.groundtruth.tab import Tab


@pytest.fixture
def truth(annotator, video):
    return start(annotator, video)


@pytest.fixture
def tab(truth):
    return Tab(truth)
