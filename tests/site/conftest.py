from dataclasses import dataclass
from pathlib import Path

import pytest

from annotator.projects.models import Project
from annotator.site.backup.restorer import restore_backup
from annotator.site.backup.writer import write_backup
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
        restore_backup(original.backup)
        return Project.objects.get()
    project = everything.build(original.backup.parent)
    original.contents = contents.everything(project, everything.PERSON)
    report = write_backup(original.backup, originals=False)
    assert report.warnings == ["Left out: 1 original in the server's own folders."]
    return project
