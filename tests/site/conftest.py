from dataclasses import dataclass
from pathlib import Path

import pytest

from annotator.projects.models import Project
from annotator.site.backup.restoring import restore
from annotator.site.backup.writing import back_up
from tests.site import contents, everything


@dataclass
class Original:
    backup: Path
    contents: dict | None = None


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    return Original(tmp_path_factory.mktemp("everything") / "backup.zip")


@pytest.fixture
def full(transactional_db, original):
    """The project that has used every feature. It is built once, and restored for later tests."""
    if original.backup.exists():
        restore(original.backup)
        return Project.objects.get()
    project = everything.build(original.backup.parent)
    original.contents = contents.everything(project, everything.PERSON)
    report = back_up(original.backup, originals=False)
    assert report.warnings == ["Left out: 1 original in the server's own folders."]
    return project
