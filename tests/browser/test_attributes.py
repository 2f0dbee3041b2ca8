import pytest

from annotator.best.selectors import current_version
from annotator.best.services import consolidate_video
from annotator.groundtruth.models import GroundTruthKind
from annotator.groundtruth.services import start_ground_truth
from annotator.projects.attributes import add_preset
from tests.best.work import submit
from tests.browser.editing import open_clip, saved_tracks
from tests.browser.editor import EditorPage
from tests.browser.engines import expect, in_browsers
from tests.browser.test_review import ReviewPage
from tests.core.consensus.scenes import swim
from tests.core.video.clips import make_clip
from tests.factories import ingest_file

pytestmark = pytest.mark.browser


@in_browsers("firefox")
def test_attributes_are_defined_set_by_key_and_filtered_by(page_for, expert, project, tmp_path):
    page = page_for(expert)
    page.goto(f"/projects/{project.pk}/")
    page.get_by_role("link", name="Attributes").click()
    page.get_by_role("button", name="Add life stage").click()
    for name, kind in [("Tagged", "Yes or no"), ("Length", "A number")]:
        page.get_by_role("link", name="Add your own").click()
        page.get_by_label("Name").fill(name)
        page.get_by_label("Kind").select_option(kind)
        page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Edit").first.click()
    page.get_by_label("Choice 2").fill("young")
    page.get_by_role("button", name="Save").click()

    editor, ground_truth = open_clip(page, expert, project, tmp_path, 5)
    editor.draw_box(10, 10, 20, 20)
    editor.press("Shift+Digit1", "Shift+Digit3", "Shift+Digit4", "1", "2", ",", "5", "Enter")
    editor.press("Escape", "Escape", "Shift+Digit2")
    expect(editor.message).to_have_text("New fish get Life stage: young.")
    editor.press("Shift+A")
    editor.click((50, 60), (90, 60), (130, 60))
    editor.press("Control+z")
    described = [track.attributes for track in saved_tracks(editor, ground_truth)]
    assert described == [{"stage": "adult", "Tagged": True, "Length": 12.5}, *[{"stage": "juvenile"}] * 2]

    page.reload()
    editor.wait_until_ready()
    page.get_by_label("Filter the fish by attribute").select_option("Only Life stage: young")
    expect(editor.fish).to_have_count(2)
    editor.press("ArrowDown")
    expect(page.get_by_label("Life stage", exact=True)).to_have_value("young")
    editor.press("Shift+Digit1", "ArrowDown")
    expect(editor.fish).to_have_count(1)


def test_an_expert_settles_a_life_stage_by_its_present_name(page_for, expert, project, tmp_path, worker):
    stage = add_preset(project, "stage")
    stage.choices[1][1] = "young"
    stage.save()
    video = ingest_file(project, make_clip(tmp_path / "clip.mp4"))
    for name, value in [("ann", "adult"), ("bob", "juvenile")]:
        submit(video, name, swim(0, 20, x=10, y=20, attributes={"stage": value}), looked=[(0, 25)])
    consolidate_video(video)
    page = page_for(expert)
    page.goto(f"/videos/{video.pk}/review/")
    review = ReviewPage(page).wait_for_dispute()
    expect(review.question).to_contain_text("ann said Life stage: adult; bob said Life stage: young")
    review.press("q")
    page.get_by_role("dialog").get_by_label("Life stage").select_option("young")
    review.button("Save").click()
    review.wait_until_merged()
    assert current_version(video).tracks.get().attributes == {"stage": "juvenile"}


def test_the_stage_in_hand_goes_to_an_accepted_proposal(page_for, expert, project, tmp_path):
    add_preset(project, "stage")
    video = ingest_file(project, make_clip(tmp_path / "clip.mp4"))
    submit(video, None, swim(0, 20, x=10, y=20), kind=GroundTruthKind.DETECTED, submitted=False)
    ground_truth = start_ground_truth(expert, video)
    editor = EditorPage(page_for(expert)).open(ground_truth)
    expect(editor.proposals.locator("h2")).to_have_text("Proposals 1 left")
    editor.press("Shift+Digit2", "j", "y")
    expect(editor.fish).to_have_count(1)
    assert [track.attributes for track in saved_tracks(editor, ground_truth)] == [{"stage": "juvenile"}]
