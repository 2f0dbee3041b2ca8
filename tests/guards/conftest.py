import pytest
from drf_spectacular.generators import SchemaGenerator

from tests.access.world import Visitors, make_world


@pytest.fixture
def world(project, tmp_path):
    return make_world(project, tmp_path)


@pytest.fixture
def visitors(world):
    return Visitors(world)


@pytest.fixture(scope="session")
def openapi():
    return SchemaGenerator().get_schema(public=True)
