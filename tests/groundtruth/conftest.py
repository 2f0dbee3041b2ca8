import pytest

from annotator.groundtruth.services import start_ground_truth
from tests.groundtruth.tab import Tab


@pytest.fixture
def truth(annotator, video):
    return start_ground_truth(annotator, video)


@pytest.fixture
def tab(truth):
    return Tab(truth)
