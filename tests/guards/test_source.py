"""What must not be anywhere in the source."""

import re
import subprocess

import pytest
from django.conf import settings

from annotator.config import environment
from annotator.config.celery import app
from annotator.projects.models import User
from annotator.projects.services import get_or_create_member
from tests.paths import ROOT

BANNED = {
    "pickle": r"(import|from) (pickle|dill|joblib|shelve|marshal)\b|torch\.load\(|allow_pickle=True",
    "code from data": r"(?<![\w.])(eval|exec)\(|shell=True|trust_remote_code=True|yaml\.(unsafe_|full_)load",
    "YAML that builds objects": r"yaml\.load\((?!.*(Base|Safe)Loader)",
    "unpacking by path": r"\.extractall\(|unpack_archive|(archive|zip\w*|tar\w*)\.extract\(",
    "XML parser but ours": r"Tree\.(iterparse|parse|fromstring)|minidom|lxml|xml\.sax\.parse",
    "fetching a URL": r"urlopen|urlretrieve|import (requests|httpx)",
    "text as markup": r"mark_safe|SafeString\(|\|\s*safe|autoescape off|[iI]nnerHTML|insertAdjacentHTML",
    "a view without the CSRF check": r"@csrf_exempt|csrf_exempt\(",
}
EXCEPT = {"fetching a URL": ["annotator/core/worms.py: urlopen"]}  # its address is a setting
SECRETS = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY|AKIA[0-9A-Z]{16}|django-insecure-|gh[ps]_\w{36}|hf_[A-Za-z]{34}"
    r"""|(?i:(secret|password)(_key)?)["']?\s*[:=]\s*["'][\w+/-]{6,}["']"""
    r"|(SECRET|PASSWORD)(_KEY)?[:=] ?[\w+-]{4,}$"
)


def matches(pattern, paths):
    return [
        f"{path.relative_to(ROOT)}: {found[0]}"
        for path in paths
        if (found := re.search(pattern, path.read_text(errors="replace"), re.MULTILINE))
    ]


@pytest.fixture(scope="module")
def source():
    folders, suffixes = ("annotator", "games", "frontend/src"), (".py", ".html", ".ts", ".tsx")
    return [path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in suffixes]


@pytest.mark.parametrize("what", BANNED)
def test_the_source_has_no(source, what):
    assert len(source) > 300
    assert matches(BANNED[what], source) == EXCEPT.get(what, [])


def test_the_repository_holds_no_key_or_password():
    listing = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, capture_output=True, text=True)
    if not listing.stdout:
        pytest.skip("this is not a git checkout")
    paths = [ROOT / name for name in listing.stdout.split("\0") if not name.startswith("tests/")]
    assert [path for path in paths if path.name in ("secret-key", ".env") or path.suffix == ".sqlite3"] == []
    assert (
        matches(SECRETS, [path for path in paths if path.is_file() and path.stat().st_size < 200_000]) == []
    )


def test_each_installation_makes_its_own_key_and_has_no_account_to_sign_in_to(project, tmp_path, monkeypatch):
    monkeypatch.delenv("SHOALMARK_SECRET_KEY", raising=False)
    key = environment.secret_key(tmp_path)
    assert len(key) >= 50 and key != settings.SECRET_KEY and key == environment.secret_key(tmp_path)
    assert (tmp_path / "secret-key").stat().st_mode & 0o077 == 0
    assert not User.objects.exists()
    assert not get_or_create_member(project, "imported").has_usable_password()


def test_workers_take_only_json():
    assert (app.conf.accept_content, app.conf.task_serializer) == (["json"], "json")
