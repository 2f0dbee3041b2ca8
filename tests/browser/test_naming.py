"""Species are suggested from an empty project, for boxes, dots and proposals alike."""

import pytest
from playwright.sync_api import expect

from annotator.groundtruth.services import start_ground_truth
from annotator.projects.taxa import get_or_create_taxon
from tests.browser.editing import saved_tracks
from tests.browser.editor import EditorPage
from tests.naming.tank import KINDS, box_of, dot_on, film, propose

pytestmark = pytest.mark.browser


def test_each_name_is_offered_for_the_next_fish_like_it(page_for, project, annotator):
    for kind in KINDS:
        get_or_create_taxon(project, kind)
    propose(tank := film(project), nth=1)
    ground_truth = start_ground_truth(annotator, tank)
    editor = EditorPage(page_for(annotator)).open(ground_truth)
    bar = editor.page.get_by_role("region", name="Suggested species")
    offered = bar.locator("button i")

    editor.draw_box(*box_of("yellow"))
    expect(bar).to_contain_text("Nothing to compare with yet")
    editor.set_species("yellow")
    editor.draw_box(*box_of("barred"))
    expect(bar).to_contain_text("Like nothing named so far")
    editor.set_species("barred")

    editor.press("Escape", "j")
    expect(bar).to_contain_text("Looks like")
    expect(offered).to_have_text(["yellow", "barred"])
    editor.press("Shift+Y")
    expect(offered).to_have_text(["barred", "yellow"])
    editor.press("Shift+Y")

    editor.dot(dot_on("red")[:2])
    expect(offered).to_have_count(2)
    editor.press("Shift+U")
    expect(bar.get_by_role("button", pressed=True)).to_contain_text("⇧U")
    names = [track.taxon for track in saved_tracks(editor, ground_truth)]
    assert names == ["yellow", "yellow", "barred", "barred", offered.last.inner_text()]

    editor.press(*["Control+z"] * 5)
    expect(offered).to_have_text(["yellow"])
