"""The real settings, on a throwaway data folder, with a quick password hash and no broker."""

import atexit
import gc
import os
import shutil
import tempfile

gc.set_threshold(20_000)  # as in the web server, and before the imports that it speeds up
os.environ["SHOALMARK_DATA"] = tempfile.mkdtemp(prefix="shoalmark-tests-")
atexit.register(shutil.rmtree, os.environ["SHOALMARK_DATA"], ignore_errors=True)
# Tests never touch the servers of whoever runs them.
for name in ("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "SHOALMARK_URL", "SHOALMARK_VIDEO_ROOTS"):
    os.environ.pop(name, None)
os.environ.pop("SHOALMARK_INFERENCE_URL", None)
for name in list(os.environ):
    if name.startswith(("SHOALMARK_S3_", "DATABASE_URL_", "REDIS_URL_", "EMAIL_URL_")):
        del os.environ[name]
os.environ["SHOALMARK_OUTLINE_MODEL"] = "off"  # so that no server under test spends its time loading one
os.environ["SHOALMARK_WORMS_URL"] = "off"
os.environ["SHOALMARK_CROP_MODEL"] = "off"
os.environ["SHOALMARK_BACKBONE_MODEL"] = "off"
if url := os.environ.get("SHOALMARK_TEST_DATABASE_URL"):
    os.environ["DATABASE_URL"] = url

from annotator.config.settings import *  # noqa: E402, F403
from annotator.config.settings import DATA, DATABASES  # noqa: E402

DATABASES["default"]["CONN_MAX_AGE"] = 0
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, because the live server and the job thread open connections of their own.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "PRAGMA synchronous=OFF;"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
CELERY_BROKER_URL = "memory://"
CELERY_BROKER_TRANSPORT_OPTIONS = {}
WHITENOISE_AUTOREFRESH = True  # skips the scan of all static files for each test client
FLASH_TIME_SCALE = 0.1  # all eight levels in 22 s
