"""A YOLO that Ultralytics itself trains and exports, on generated photographs, proposes fish on stills."""

import json

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from annotator.best.services import consolidate_video
from annotator.core.onnx.detector import load_network
from annotator.groundtruth.services import start_ground_truth
from tests.best.work import submit
from tests.factories import make_stills
from tests.learning.shoal import BLUE, YELLOW, photograph

pytestmark = pytest.mark.browser
UNSEEN = [photograph(100 + n, n) for n in range(4)]


@pytest.fixture
def exported(independent, tmp_path):
    """Writes the files, and gives Ultralytics' own predictions for each."""
    pytest.importorskip("torch", reason="the ai extra is not installed")
    truth = {}
    for seed in range(32):
        picture, tracks = photograph(seed, 0)
        Image.fromarray(picture).save(tmp_path / f"{seed}.png")
        truth[f"{seed}.png"] = [[label, *track.boxes[0].tolist()] for label, track in enumerate(tracks)]
    for n, (picture, _) in enumerate(UNSEEN):
        Image.fromarray(picture).save(tmp_path / f"unseen-{n}.png")
    (tmp_path / "truth.json").write_text(json.dumps([["butterflyfish", "chromis_chrysura"], truth]))
    return independent("with_ultralytics.py", tmp_path)


def assert_boxes_are_those_of_ultralytics(exported, folder):
    for name, predictions in exported.items():
        network = load_network(folder / f"{name}.onnx", name)
        for (picture, _), theirs in zip(UNSEEN, predictions.values(), strict=True):
            found = network.find(picture, 0.25)
            low, sides = np.hsplit(found.boxes, 2)
            assert theirs
            ours = np.column_stack([low, low + sides, found.scores, found.classes])
            np.testing.assert_allclose(ours, theirs, atol=0.01, err_msg=name)


def test_a_real_export_is_mapped_scored_promoted_and_proposes_fish_on_stills(
    exported, page_for, admin, project, tmp_path, worker
):
    assert_boxes_are_those_of_ultralytics(exported, tmp_path)
    labelled = make_stills(project, "labelled", frames=[picture for picture, _ in UNSEEN])
    submit(labelled, "ana", *(track for _, tracks in UNSEEN for track in tracks), looked=[(0, len(UNSEEN))])
    consolidate_video(labelled)
    fresh = make_stills(project, "fresh", frames=[photograph(200, 0)[0]])

    page = page_for(admin)
    page.goto(f"/projects/{project.pk}/")
    page.get_by_role("link", name="Models").click()
    page.get_by_label("Model file").set_input_files(tmp_path / "tiny.pt")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("Export it as ONNX")).to_be_visible()
    page.get_by_label("Model file").set_input_files(tmp_path / "raw.onnx")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_label("Species of chromis_chrysura")).to_have_value(BLUE)
    page.get_by_label("Species of butterflyfish").fill(YELLOW)
    page.get_by_role("button", name="Save and score").click()
    named_f1 = page.locator("#scores tr", has_text="F1 with species").locator(".score")
    assert float(named_f1.inner_text()) > 0.7
    page.get_by_role("button", name="Promote").click()
    page.get_by_role("button", name="Pre-annotate 2 videos").click()
    expect(page.locator("#in-use")).to_contain_text("pre-annotated 2 of 2 videos")

    page.goto(f"/videos/{fresh.pk}/")
    for species in (YELLOW, BLUE):
        expect(page.locator("#proposed-species")).to_contain_text(species)
    page.goto(f"/ground-truths/{start_ground_truth(admin, fresh).pk}/")
    expect(page.locator("[data-panel=proposals] h2")).to_have_text("Proposals 2 left")
