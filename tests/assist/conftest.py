import pytest
from rest_framework.test import APIClient

from tests.assist.footage import ingest_clip


@pytest.fixture
def clip(project, tmp_path):
    return ingest_clip(project, tmp_path)


@pytest.fixture
def api(annotator):
    client = APIClient()
    client.default_format = "json"
    client.force_authenticate(annotator)
    return client
