import pytest


@pytest.fixture(autouse=True)
def footage_is_there(monkeypatch):
    """Most of these videos are only rows, and no test of theirs reads a frame."""
    for module in ("dealing", "stretches"):
        monkeypatch.setattr(f"annotator.gallery.{module}.original_is_intact", lambda video: True)
