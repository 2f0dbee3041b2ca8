"""A drop in two chapters is counted by dots, checked, sent back, mended, checked again and exported."""

import zipfile
from io import BytesIO

import numpy as np
import pytest
from django.urls import reverse

from annotator.projects.taxa import get_or_create_taxa
from annotator.videos.metadata import edit_video, get_or_create_deployment
from tests.browser.editor import EditorPage
from tests.browser.engines import expect, in_browsers
from tests.browser.test_checking import CheckPage
from tests.browser.test_editor_chapters import wait_for_place
from tests.core.video.clips import make_clip
from tests.factories import ingest_file
from tests.paths import SAMPLES
from tests.surveys.bay import table

pytestmark = pytest.mark.browser

REAL_RECORDING = "sub_a0eeffe39a2c341c6899839ee91fb59f#201103100600"
DASCYLLUS, DAMSEL = "Dascyllus reticulatus", "Neoglyphidodon nigroris"
ADULT, JUVENILE = "Shift+Digit1", "Shift+Digit2"


@pytest.fixture
def chapters(transactional_db, project, tmp_path):
    """Two of LifeCLEF's clips from one camera where that data is at hand, and generated ones where not."""
    drop, videos = get_or_create_deployment(project, "Drop 1"), []
    get_or_create_taxa(project, [DASCYLLUS, DAMSEL])
    for part in (4, 5):
        path = SAMPLES / "lifeclef" / "test" / "videos" / f"{REAL_RECORDING}_{part}.flv"
        if not SAMPLES.is_dir():
            path = make_clip(tmp_path / f"GX0{part}0042.mp4", [np.full((240, 320, 3), part, np.uint8)] * 130)
        videos.append(ingest_file(project, path))
        edit_video(videos[-1], deployment=drop)
    return videos


def wait_for_merges(page, project):
    page.goto(reverse("projects:home", args=[project.pk]))
    page.get_by_role("link", name="Best ground truth", exact=True).click()
    expect(page.get_by_text("Up to date")).to_have_count(2)


@in_browsers("firefox")
def test_a_drop_is_counted_checked_sent_back_and_exported_by_stage(
    page_for, chapters, worker, project, annotator, admin, tmp_path
):
    """The dots are where LifeCLEF's annotators saw these species. The life stages are made up.

                              adults   juveniles   all
    chapter 1, frame 3          3          1        4     Dascyllus
    chapter 1, frame 38         1          0        1     Neoglyphidodon
    chapter 2, frame 121        2          2        4     Dascyllus, as first counted
                                1          3        4     and as mended
    """
    first, second = chapters
    overview = reverse("projects:home", args=[project.pk])
    checker = page_for(admin)
    checker.goto(overview)
    checker.get_by_role("link", name="Attributes").click()
    checker.get_by_role("button", name="Add life stage").click()
    expect(checker.get_by_role("link", name="Edit")).to_be_visible()

    author = page_for(annotator)
    author.goto(reverse("videos:detail", args=[first.pk]))
    author.get_by_role("button", name="Annotate").click()
    editor = EditorPage(author).wait_until_ready()
    editor.press("Shift+A")
    editor.button("Counting peaks").click()
    editor.go_to(38)
    editor.set_species(DAMSEL)
    editor.press(ADULT)
    editor.click((297, 76))
    editor.go_to(3)
    editor.set_species(DASCYLLUS)
    editor.click((29, 73), (51, 36), (130, 131))
    editor.press(JUVENILE)
    editor.click((244, 43))

    # The tool, the species and the stage go along into the next chapter.
    editor.press("End")
    wait_for_place(editor, second, second.frame_count - 1)
    editor.go_to(121)
    editor.click((246, 94), (306, 84))
    editor.press(ADULT)
    editor.click((133, 57), (153, 121))
    expect(author.locator(".editor-to-beat")).to_contain_text("4 to beat · 4 now")
    editor.button("Submit…").click()
    editor.button("I looked at the whole recording").click()
    expect(author.locator(".editor-figures")).to_contain_text("100%")
    editor.button("Submit").click()
    editor.button("Stay here").click()

    wait_for_merges(checker, project)
    checker.get_by_role("link", name="Survey", exact=True).click()
    checker.get_by_role("link", name="Check Drop 1: 0 of 2 checked").click()
    check = CheckPage(checker)
    check.wait_for(f"4 {DASCYLLUS}", 3)
    check.press("y")
    check.wait_for(f"1 {DAMSEL}", 38)
    check.press("y")
    check.wait_for(f"4 {DASCYLLUS}", 121)
    check.click((133, 57))
    check.press(";")
    check.enter("Note", "Too small for an adult")
    checker.get_by_role("link", name="See the results").click()
    expect(checker.locator("main")).to_contain_text(f"Sent back by {admin.username}")

    author.goto(overview)
    expect(author.locator("main")).to_contain_text("Too small for an adult")
    author.get_by_role("link", name="Open your work").click()
    wait_for_place(editor.wait_until_ready(), second, 121)
    expect(author.locator(".comment-card")).to_contain_text("Fish 3, frame 121")
    editor.press(JUVENILE)
    editor.button("Resolve").click()
    editor.submit()
    author.goto(overview)
    expect(author.locator("main")).not_to_contain_text("Sent back")

    wait_for_merges(checker, project)
    checker.goto(overview)
    checker.get_by_role("link", name="Check Drop 1 again").click()
    check.wait_for(f"4 {DASCYLLUS}", 121)
    expect(checker.locator(".check-said")).to_contain_text("Too small for an adult")
    expect(checker.locator(".check-stages")).to_contain_text("3 juvenile")
    check.press("y")
    expect(checker.locator(".check-progress")).to_contain_text("3 of 3 frames checked")
    expect(check.saved).to_have_text("Saved")

    checker.goto(reverse("surveys:table", args=[project.pk]))
    checker.get_by_role("button", name="Export MaxN tables").click()
    address = checker.get_by_role("link", name="Download").get_attribute("href")
    zipfile.ZipFile(BytesIO(checker.request.get(address).body())).extractall(tmp_path)
    columns = ("species", "stage", "maxn", "video", "frame", "checked", "checked_by")
    assert sorted(table(tmp_path / "maxn_by_stage.csv", *columns)) == [
        (DASCYLLUS, "adult", "3", first.name, "3", "confirmed", admin.username),
        (DASCYLLUS, "juvenile", "3", second.name, "121", "confirmed", admin.username),
        (DAMSEL, "adult", "1", first.name, "38", "confirmed", admin.username),
    ]
    # The stages peak on different frames, so the species' MaxN is not their sum.
    assert table(tmp_path / "maxn.csv", "species", "maxn") == [(DASCYLLUS, "4"), (DAMSEL, "1")]
