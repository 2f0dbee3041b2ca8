from playwright.sync_api import expect

from annotator.learning import store
from tests.learning.shoal import write_blank_model


def test_promoting_a_worse_model_asks_first(page_for, admin, project, tmp_path):
    scores = {"precision": 0.5, "recall": 0.5, "named_f1": None, "ncs": None}
    sides = [{"name": "Model 1", "f1": 0.41, **scores}, {"name": "Motion detector", "f1": 0.56, **scores}]
    report = {"at": "2024-06-08T12:00:00+00:00", "sides": sides, "objects": 90, "frames": 30, "videos": []}
    model = store.add_model(project, write_blank_model(tmp_path / "blank"), report=report)
    verdict = "worse than the motion detector, which is in use, at finding fish (F1 0.41 against 0.56)."
    page, asked = page_for(admin), []
    page.goto(model.get_absolute_url())
    expect(page.locator("#verdict")).to_contain_text(verdict)
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    page.get_by_role("button", name="Promote").click()
    assert verdict in asked[0] and store.promoted_model(project) is None
    page.goto(f"/projects/{project.pk}/models/")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Promote Model 1").click()
    expect(page.get_by_text("which was in use")).to_be_visible()
    assert store.promoted_model(project) == model
