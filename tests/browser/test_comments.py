import pytest
from django.urls import reverse

from annotator.comments.models import Comment
from tests.best.work import submit
from tests.browser.editing import open_clip, rounded, saved_tracks
from tests.browser.editor import EditorPage
from tests.browser.engines import expect
from tests.browser.test_editor_chapters import chapters, wait_for_place  # noqa: F401
from tests.core.consensus.scenes import swim


@pytest.fixture
def opened(page_for, annotator, project, tmp_path):
    editor, work = open_clip(page_for(annotator), annotator, project, tmp_path, 10)
    editor.page.on("dialog", lambda question: question.accept())  # "Leave this page?"
    return editor, work


def pin(editor, at, text):
    editor.press(";")
    editor.click(at)
    expect(editor.page.get_by_label("Your comment")).to_be_focused()
    editor.page.keyboard.type(text)
    editor.press("Enter")


def test_work_is_sent_back_with_comments_corrected_and_submitted_again(opened, page_for, expert, project):
    author, work = opened
    overview = reverse("projects:home", args=[project.pk])
    author.go_to(4)
    author.draw_box(10, 50, 30, 20)
    author.submit(whole_video=True)

    checker = EditorPage(page_for(expert)).open(work, frame=4)
    pin(checker, (20, 60), "Is this a <b>wrasse</b>?")
    checker.go_to(7)
    pin(checker, (100, 30), "You missed one here")
    checker.button("Send back…").click()
    checker.button("Send back").click()
    expect(checker.page.locator(".editor-header")).to_contain_text("Sent back")
    on_fish, on_place = Comment.objects.all()
    assert (on_fish.track, rounded(on_fish.box)) == (work.tracks.get().key, [10, 50, 30, 20])
    assert (on_place.track, on_place.frame, rounded(on_place.box)) == ("", 7, [100, 30, 0, 0])

    author.page.goto(overview)
    author.page.get_by_role("link", name="Open your work").click()
    author.wait_until_ready().wait_for_frame(4)
    card = author.page.locator(".comment-card")
    expect(card).to_contain_text("Fish 1, frame 4")
    expect(card).to_contain_text("Is this a <b>wrasse</b>?")
    author.page.get_by_label("Your reply").fill("It is")
    author.button("Resolve").click()
    author.press(":")
    author.wait_for_frame(7)
    author.draw_box(90, 20, 20, 20)
    author.submit()
    expect(author.page.locator(".editor-header")).not_to_contain_text("Sent back")
    author.page.goto(overview)
    expect(author.page.locator("main")).not_to_contain_text("Sent back")

    checker.page.goto(overview)
    waiting = checker.page.get_by_label("Comments for you").locator("article")
    expect(waiting).to_contain_text(["Submitted again"])
    assert [(each.resolved, each.replies.last().text) for each in Comment.objects.all()] == [
        (True, "It is"),
        (False, ""),
    ]


def test_a_comment_outlives_a_cut_network_and_a_lost_reply_and_draws_no_fish(opened):
    editor, work = opened
    editor.page.route("**/comments/", lambda route: route.abort())
    editor.press("b")
    pin(editor, (80, 40), "Too murky")
    editor.wait_for_status("offline")
    editor.page.goto("about:blank")
    editor.page.unroute_all(behavior="ignoreErrors")
    editor.page.route("**/comments/", lambda route: (route.fetch(), route.abort()))
    editor.open(work)
    expect(editor.notices).to_contain_text("1 comment is not sent yet")
    editor.page.unroute_all(behavior="ignoreErrors")
    assert saved_tracks(editor, work) == []
    assert [each.text for each in Comment.objects.all()] == ["Too murky"]

    [(x, y)] = editor.on_screen((80, 40))
    editor.page.mouse.click(x - 22, y)  # the bubble
    editor.page.locator(".comment-card").get_by_role("button", name="Delete").click()
    editor.wait_until_saved()
    assert Comment.objects.get().deleted


def test_a_waiting_comment_is_never_stored_as_the_next_person_to_sign_in(opened, page_for, expert):
    editor, work = opened
    browser = editor.page.context
    own_cookies = browser.cookies()
    browser.add_cookies(page_for(expert).context.cookies())
    pin(editor, (80, 40), "Too murky")
    editor.draw_box(10, 50, 30, 20)
    expect(editor.notices).to_contain_text("you must sign in again")
    browser.add_cookies(own_cookies)
    assert len(saved_tracks(editor, work)) == 1
    assert Comment.objects.get().author == work.author


def test_all_chapters_go_back_at_once_and_their_comments_are_one_list(
    chapters,  # noqa: F811
    page_for,
    annotator,
    expert,
):
    first, second, _ = chapters
    works = [
        submit(video, annotator.username, swim(0, 10), looked=[(0, 30)], kind="drawn")
        for video in (first, second)
    ]
    editor = EditorPage(page_for(expert)).open(works[0], frame=25)
    pin(editor, (100, 30), "In the first")
    editor.press("Shift+V")
    wait_for_place(editor, second, 5)
    pin(editor, (100, 30), "In the second")
    editor.button("Send back…").click()
    editor.press("Enter")
    editor.page.get_by_role("button", name="Comments 2 open").click()
    editor.page.get_by_role("button", name="In the first").click()
    wait_for_place(editor, first, 25)
    expect(editor.page.locator(".comment-card")).to_contain_text("sent the work back")
    editor.press(":")
    wait_for_place(editor, second, 5)
    expect(editor.page.locator(".comment-card")).to_contain_text("sent the work back")
    expect(editor.page.locator(".editor-header")).to_contain_text("Sent back")
