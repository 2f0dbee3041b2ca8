import subprocess
import sys
import zipfile
from shutil import copytree, ignore_patterns
from urllib.request import urlopen

from django.core.management import call_command

from tests import servers
from tests.paths import ROOT


def test_the_wheel_serves_its_own_front_end(tmp_path):
    # Built from a copy, because building empties the bundle that other tests are serving.
    unwanted = ignore_patterns(".*", "node_modules", "dist", "data", "tests", "__pycache__")
    source = copytree(ROOT, tmp_path / "source", ignore=unwanted)
    (source / "frontend" / "node_modules").symlink_to(ROOT / "frontend" / "node_modules")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source, check=True)
    (wheel,) = (source / "dist").glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "installed")
    (entry_points,) = (tmp_path / "installed").glob("*.dist-info/entry_points.txt")
    assert "shoalmark = annotator.__main__:main" in entry_points.read_text()

    (tmp_path / "installed" / "annotator" / "static" / "from-the-wheel.txt").write_text("yes")
    with servers.shoalmark(tmp_path, PYTHONPATH=str(tmp_path / "installed")) as site:
        assert urlopen(f"{site.address}/static/from-the-wheel.txt").read() == b"yes"
        assert len(urlopen(f"{site.address}/static/dist/editor.js").read()) > 10_000
        assert b"Welcome to Shoalmark" in urlopen(site.setup_link).read()


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", check=True, dry_run=True)


def test_the_api_describes_itself_without_warnings(tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=str(tmp_path / "schema.yaml"))
    assert "/api/videos/{video_id}/best/" in (tmp_path / "schema.yaml").read_text()
