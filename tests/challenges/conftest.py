import pytest

from tests.challenges.hosting import fish_challenge


@pytest.fixture
def challenge(project, admin):
    return fish_challenge(project, admin)
