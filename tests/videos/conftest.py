import pytest

from annotator.core.video import write_video
from tests.core.video.clips import numbered


@pytest.fixture
def footage(tmp_path):
    """`footage("a/b.mp4", first=50)` writes 30 numbered frames; another `first` makes a different file."""

    def make(name="dive.mp4", first=0, count=30):
        path = tmp_path / "footage" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        write_video(path, (numbered(number) for number in range(first, first + count)), 25)
        return path

    return make


@pytest.fixture
def as_admin(client, admin):
    client.force_login(admin)
    return client
