import pytest

from tests.deploy.stack import stack


@pytest.fixture(scope="session")
def servers():
    """Shared, because migrating a database takes longer than the tests that use it."""
    with stack() as started:
        yield started
