"""Runs axe on the pages in the route tables, each as the highest role that may see it.

All of them take over a minute of CPU, so the default is the main pages. SHOALMARK_AXE=all checks every one.
"""

import os
from functools import cache

import pytest

from annotator.site.navigation import NAVIGATION
from tests.access.world import LISTED, Visitors, highest, make_world, url_of
from tests.paths import ROOT

pytestmark = pytest.mark.browser

EVERY_PAGE = os.environ.get("SHOALMARK_AXE") == "all"
# And every rich screen.
MAIN_PAGES = {link.url_name for link in NAVIGATION} | {
    "accounts:sign-in",
    "projects:list",
    "best:disputes",
    "experts:label",
    "games:landing",
}
AXE = ROOT / "frontend" / "node_modules" / "axe-core" / "axe.min.js"
DRAWN = """() => !document.querySelector(".screen:empty, .sorting-over.muted")"""
GRAVE_FINDINGS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
  return violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}"""


def pages_of(world):
    visitors = Visitors(world)
    for name in LISTED:
        rank, url = highest(name, "GET"), url_of(world, name)
        if rank is None or url.startswith("/api/"):  # the one page there is Swagger UI's
            continue
        with visitors.trying(rank) as client:
            response = client.get(url)
        is_page = response.status_code == 200 and response["Content-Type"].startswith("text/html")
        if is_page and (EVERY_PAGE or name in MAIN_PAGES or 'class="screen"' in response.text):
            yield name, url, rank


def test_no_page_has_a_serious_or_critical_finding(page_for, project, tmp_path):
    world = make_world(project, tmp_path)

    @cache
    def page_of(rank):
        page = page_for(world.users[rank], reduced_motion="reduce")
        page.add_init_script(path=AXE)
        return page

    found = {}
    for name, url, rank in list(pages_of(world)):
        page = page_of(rank)
        page.goto(url)
        page.wait_for_function(DRAWN)
        found[name] = page.evaluate(GRAVE_FINDINGS)
    assert found.keys() >= MAIN_PAGES | {"groundtruth:edit", "flash:play"}
    assert {name: findings for name, findings in found.items() if findings} == {}
