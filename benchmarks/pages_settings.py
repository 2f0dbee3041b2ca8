"""The tests' settings, which reach none of the user's servers, with the data in the benchmark's folder."""

import os
from pathlib import Path

from tests.settings import *  # noqa: F403
from tests.settings import DATABASES

MEDIA_ROOT = Path(os.environ["PAGES_FOLDER"]) / "media"
MEDIA_ROOT.mkdir(parents=True, exist_ok=True)
ALLOWED_HOSTS = ["testserver"]
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["NAME"] = MEDIA_ROOT.parent / "shoalmark.sqlite3"
