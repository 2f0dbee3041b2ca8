import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from django.core.exceptions import ImproperlyConfigured

from annotator.common.locks import exclusive_lock
from annotator.common.rate_limits import client_address
from annotator.config import environment
from tests.paths import ROOT


def test_check_deploy_is_clean_over_https():
    command = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--fail-level=WARNING"]
    given = {**os.environ, "DATABASE_URL": "", "SHOALMARK_URL": "https://fish.example.org"}
    given.pop("DJANGO_ALLOW_ASYNC_UNSAFE", None)  # the browser tests set it for themselves
    done = subprocess.run(command, env=given, capture_output=True, text=True)
    assert (done.stderr, done.stdout) == ("", "System check identified no issues (2 silenced).\n")


@pytest.mark.parametrize(
    ("proxies", "forwarded", "address"),
    [
        (None, "203.0.113.9", "127.0.0.1"),
        (1, None, "127.0.0.1"),
        (1, "203.0.113.9", "203.0.113.9"),
        (1, "made up, 2001:db8::9", "2001:db8::9"),
        (2, "made up, 203.0.113.9, 198.51.100.1", "203.0.113.9"),
    ],
)
def test_the_forwarded_address_is_trusted_only_as_far_as_the_proxies_go(
    rf, settings, proxies, forwarded, address
):
    if proxies:
        settings.REST_FRAMEWORK = {**settings.REST_FRAMEWORK, "NUM_PROXIES": proxies}
    assert client_address(rf.get("/", headers={"X-Forwarded-For": forwarded} if forwarded else {})) == address


@pytest.mark.parametrize(
    ("name", "value", "read", "hint"),
    [
        ("SHOALMARK_S3_BUCKET", "fish", environment.storage_settings, "ENDPOINT, .*ACCESS_KEY, .*SECRET_KEY"),
        ("SHOALMARK_URL", "fish.example.org", environment.public_url, "must look like https://"),
        ("EMAIL_URL_FILE", "missing", environment.mail_settings, "EMAIL_URL_FILE: missing: No such file"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, name, value, read, hint):
    monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=hint):
        read()


def test_work_of_one_name_takes_turns(db):
    def enter(name):
        with exclusive_lock(name):
            return name

    with ThreadPoolExecutor() as pool:
        with exclusive_lock("a"):
            same, other = pool.submit(enter, "a"), pool.submit(enter, "b")
            assert other.result(60) == "b"
            assert not wait([same], 0.2).done
        assert same.result(60) == "a"
