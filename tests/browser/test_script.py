"""The script in the manual, run as it is printed there."""

import os
import re
import subprocess
import sys

import pytest
from pycocotools.coco import COCO
from rest_framework.authtoken.models import Token

from tests.exchange.files import lifeclef, zipped
from tests.exchange.footage import grey_ramp
from tests.paths import ROOT

pytestmark = pytest.mark.browser
TANG = "Zebrasoma scopas"


def test_it_uploads_waits_consolidates_and_downloads(live_server, worker, project, admin, tmp_path):
    (script,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/use/scripting.md").read_text(), re.DOTALL)
    (tmp_path / "consolidate.py").write_text(script)
    grey_ramp(tmp_path / "north-01.mp4")
    lifeclef(tmp_path / "ana.xml", (3, 10, TANG), (4, 10, TANG))
    second = lifeclef(tmp_path / "second.xml", (3, 12, TANG), (4, 12, TANG))
    zipped(tmp_path / "ben.zip", {"second.xml": second.read_bytes()})
    settings = {"SHOALMARK_URL": live_server.url, "SHOALMARK_TOKEN": Token.objects.create(user=admin).key}
    done = subprocess.run(
        [sys.executable, "consolidate.py", str(project.pk), "north-01.mp4", "ana.xml", "ben.zip"],
        cwd=tmp_path,
        env={**os.environ, **settings},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    fish = COCO(tmp_path / "north-01-best-coco.json").anns.values()
    assert [(round(each["bbox"][0]), each["attributes"]["support"]) for each in fish] == [(11, 2)] * 2
