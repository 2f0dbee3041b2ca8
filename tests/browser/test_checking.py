"""A second person checks a chaptered drop in the browser."""

import pytest
from django.urls import reverse

from annotator.best.services import consolidate_video
from annotator.comments.models import Comment
from annotator.core.attributes import AttributeRole
from annotator.projects.attributes import add_preset
from annotator.surveys.models import Check
from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.placement import move_videos
from tests.best.work import submit
from tests.browser.editor import EditorPage
from tests.browser.engines import expect
from tests.core.video.clips import make_clip
from tests.factories import give_password, ingest_file, make_stills
from tests.surveys.test_checking import CARANX, CORIS, by_stage, dot

pytestmark = pytest.mark.browser


class CheckPage(EditorPage):
    """It has the editor's stage, keys and frame field."""

    def __init__(self, page):
        super().__init__(page)
        self.question = page.locator(".check-question h2")
        self.saved = page.locator(".ruling-state")

    def wait_for(self, question, frame):
        expect(self.question).to_have_text(question)
        self.page.wait_for_selector(f".check[data-at] .stage[data-frame='{frame}']")

    def point_at(self, x):
        self.page.mouse.move(*self.on_screen((x, 50))[0])


@pytest.fixture
def drop(transactional_db, project, tmp_path):
    add_preset(project, AttributeRole.LIFE_STAGE)
    deployment, videos = get_or_create_deployment(project, "D1"), []
    for name in ("GX010042.mp4", "GX020042.mp4"):
        make_clip(tmp_path / name)
        videos.append(ingest_file(project, tmp_path / name))
    move_videos(videos, deployment)
    first, second = deployment.videos.order_by("name")
    adults = [dot(10, x, "adult") for x in (20, 50, 80)]
    submit(first, "ana", *adults, dot(10, 110, "juvenile"), looked=[(0, 25)])
    submit(second, "ana", dot(5, 20, "juvenile", count=2), dot(15, 60, taxon=CARANX), looked=[(0, 25)])
    for video in (first, second):
        consolidate_video(video)
    return deployment


def test_a_drop_is_corrected_confirmed_and_sent_back(page_for, worker, drop, expert, tmp_path):
    give_password("ana")
    page = page_for(expert)
    check = CheckPage(page)
    page.goto(reverse("surveys:table", args=[drop.project_id]))
    page.get_by_role("link", name="Check D1: 0 of 2 checked").click()
    check.wait_for(f"4 {CORIS}", 10)
    check.point_at(20)
    check.press("x")
    check.click((130, 80), (130, 20))
    check.press("1")
    expect(check.saved).to_have_text("Corrections not confirmed")
    page.reload()
    check.wait_for(f"5 {CORIS} (was 4)", 10)
    check.press("y")

    check.wait_for(f"2 {CORIS}", 5)
    check.press("y")
    check.wait_for(f"1 {CARANX}", 15)
    check.press("Control+z")
    check.wait_for(f"2 {CORIS}", 5)
    check.press("a", "ArrowUp", "y")

    check.wait_for(f"1 {CARANX}", 15)
    check.click((60, 50))
    check.press(";")
    expect(page.get_by_role("dialog")).to_contain_text("ana’s fish 2")
    check.enter("Note", "Is this not a snapper?")
    page.get_by_role("link", name="See the results").click()
    expect(page.locator("#checked")).to_have_text(f"1 of 2 MaxN values, by {expert.username}")
    expect(page.get_by_role("row", name=CARANX)).to_contain_text("Sent back by")
    assert Comment.objects.get().text == "Is this not a snapper?"
    assert [row[1:] for row in by_stage(tmp_path, "checked")] == [
        ("adult", "3", "corrected"),
        ("juvenile", "3", "corrected"),
        ("not recorded", "1", "sent back"),
        ("not recorded", "1", "corrected"),
    ]


def test_a_checker_is_told_that_imported_work_has_nobody_to_go_back_to(page_for, drop, expert):
    check = CheckPage(page_for(expert))
    check.page.goto(reverse("surveys:check", args=[drop.pk]))
    check.wait_for(f"4 {CORIS}", 10)
    check.press(";")
    check.enter("Note", "Is one a juvenile?")
    expect(check.page.get_by_role("alert")).to_contain_text("ana cannot sign in")
    check.page.get_by_role("button", name="Look again").click()
    check.wait_for(f"4 {CORIS}", 10)

    editor = EditorPage(check.page).open(drop.videos.earliest("name").ground_truths.get(), frame=10)
    editor.button("Send back…").click()
    expect(editor.page.get_by_text("Correct the fish yourself")).to_be_visible()
    assert not Comment.objects.exists()


def test_a_long_video_name_stays_within_the_sidebar(page_for, drop, expert):
    name = "NingalooReef_2024_StereoBRUV_Site12_LeftCamera_" * 2
    drop.videos.filter(pk=drop.videos.earliest("name").pk).update(name=name)
    check = CheckPage(page_for(expert))
    check.page.goto(reverse("surveys:check", args=[drop.pk]))
    sidebar = check.page.locator(".check-sidebar")
    expect(sidebar).to_contain_text(name)
    for width, height in ((1366, 768), (390, 844)):
        check.page.set_viewport_size({"width": width, "height": height})
        assert sidebar.evaluate(
            "bar => bar.scrollWidth <= bar.clientWidth && bar.getBoundingClientRect().right <= innerWidth"
        )


def test_an_answer_outlives_a_cut_network_and_is_stored_once(page_for, drop, expert):
    page = page_for(expert)
    check = CheckPage(page)
    page.on("dialog", lambda dialog: dialog.accept())
    page.route("**/checks/", lambda route: route.abort())
    page.goto(reverse("surveys:check", args=[drop.pk]))
    check.wait_for(f"4 {CORIS}", 10)
    check.press("y")
    expect(check.saved).to_have_text("Not saved")
    page.reload()
    check.wait_for(f"2 {CORIS}", 5)
    assert not Check.objects.exists()
    page.unroute("**/checks/")
    expect(check.saved).to_have_text("Saved", timeout=10_000)
    assert list(Check.objects.values_list("frame", "verdict")) == [(10, "confirmed")]


def test_a_double_click_confirms_one_frame_of_an_image_sequence(page_for, project, expert):
    stills = make_stills(project, kind="sequence", deployment=get_or_create_deployment(project, "D1"))
    submit(stills, "ana", dot(2, 20), dot(2, 50), dot(2, 80, taxon=CARANX), looked=[(0, 4)])
    consolidate_video(stills)
    check = CheckPage(page_for(expert))
    check.page.goto(reverse("surveys:check", args=[stills.deployment_id]))
    check.wait_for(f"1 {CARANX}", 2)
    check.page.get_by_role("button", name="Confirm").dblclick(delay=40)
    check.wait_for(f"2 {CORIS}", 2)
    expect(check.saved).to_have_text("Saved")
    assert list(Check.objects.values_list("taxon__name", "frame")) == [(CARANX, 2)]


def test_a_waiting_answer_is_never_stored_as_the_next_person_to_sign_in(page_for, drop, expert, admin):
    page = page_for(expert)
    check, own_cookies = CheckPage(page), page.context.cookies()
    page.route("**/checks/", lambda route: route.abort())
    page.goto(reverse("surveys:check", args=[drop.pk]))
    check.wait_for(f"4 {CORIS}", 10)
    check.press("y")
    expect(check.saved).to_have_text("Not saved")
    page.context.add_cookies(page_for(admin).context.cookies())
    page.unroute("**/checks/")
    expect(page.get_by_role("alert")).to_contain_text("Somebody else has signed in")
    page.context.add_cookies(own_cookies)
    expect(check.saved).to_have_text("Saved")
    assert Check.objects.get().checker == expert
