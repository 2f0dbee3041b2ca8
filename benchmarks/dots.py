"""Counting by dots, in Chromium: a scripted analyst enters a real drop, and a click is timed in a crowd.

The dots are those of a published EventMeasure campaign. Its footage is not published, so they go on generated
frames, one for each frame that has dots. An argument names another drop.
"""

import csv
import statistics
import sys
from collections import Counter
from itertools import groupby
from typing import NamedTuple

import numpy as np

from benchmarks.editor import measure_on_a_server
from tests.core.video.clips import make_clip, numbered
from tests.paths import SAMPLES

ACTIONS_PER_DOT = 1.2
DROP, SIZE, CROWD, TIMED_CLICKS = "10", (1920, 1080), 300, 40
ROWS_READ = 8  # the analyst types until the species is among so many rows, and then clicks it
LEAST_TYPED = 2
TOO_CLOSE = 8  # pixels from another dot, where the analyst holds Shift

# Holding Ctrl or Shift is part of a key press, and F steps through the video.
COUNT_ACTIONS = """() => {
    window.actions = { clicks: 0, keys: 0, scrolls: 0 };
    addEventListener("pointerdown", () => actions.clicks++, true);
    addEventListener("keydown", ({ key, target }) => {
        const moves = key === "f" && !target.matches("input");
        if (!moves && key !== "Control" && key !== "Shift") actions.keys++;
    }, true);
}"""
IS_IN_VIEW = """(row) => {
    const { x, y, height } = row.getBoundingClientRect();
    return document.elementFromPoint(x + 1, y + height / 2) === row;
}"""
# Rendering runs between the two listeners. Reading a pixel makes the browser finish drawing.
TIME_CLICKS = """() => {
    window.timed = [];
    const canvas = document.querySelector(".stage-overlay");
    let started;
    addEventListener("pointerdown", () => { started = performance.now() }, true);
    addEventListener("pointerdown", ({ offsetX, offsetY }) => {
        document.body.getBoundingClientRect();
        const shown = canvas.getContext("2d").getImageData(offsetX, offsetY, 1, 1).data[3] > 0;
        timed.push([performance.now() - started, shown]);
    });
}"""
REFRESH_MS = """async () => {
    const times = [];
    while (times.length < 31) times.push(await new Promise(requestAnimationFrame));
    return times.slice(1).map((time, i) => time - times[i]).sort((a, b) => a - b)[15];
}"""


class Dot(NamedTuple):
    drop: str
    picture: tuple[str, str]
    species: str
    at: tuple[float, float]
    count: int


def read_dots():
    """The campaign's dots in the order that they were made, less those with no family or number."""
    [path] = (SAMPLES / "formats/eventmeasure").glob("*_Points.txt")
    with path.open(encoding="latin-1", newline="") as file:
        return [
            Dot(
                row["OpCode"],
                (row["Filename"], row["Frame"]),
                f"{row['Genus'] or row['Family']} {row['Species']}".strip(),
                (float(row["ImageCol"]), float(row["ImageRow"])),
                int(row["Number"]),
            )
            for row in csv.DictReader(file, delimiter="\t")
            if row["Family"] and row["Number"]
        ]


def choose_species(editor, name):
    """One click if the sidebar lists it, and otherwise a search."""
    page = editor.page
    listed = page.locator("[data-panel=species]").get_by_text(name, exact=True)
    if listed.count():
        if not listed.evaluate(IS_IN_VIEW):
            page.evaluate("actions.scrolls++")
        listed.click()
    else:
        search_species(editor, name)


def search_species(editor, name):
    page = editor.page
    editor.press("Control+k")
    page.get_by_label("Search species").wait_for()
    found = page.locator(".species-results i")
    for typed, letter in enumerate(name.lower(), 1):
        page.keyboard.type(letter)
        if typed >= LEAST_TYPED and name in found.all_inner_texts()[:ROWS_READ]:
            break
    page.locator(".species-results").get_by_text(name, exact=True).click()


def enter_dots(editor, dots):
    """Returns each dot's frame. The analyst starts with no keys set up, and calls every fish an adult."""
    frames, in_hand = [], None
    editor.press("Shift+A", "Shift+Digit1")
    editor.button("Counting peaks").click()
    for frame, (_, on_picture) in enumerate(groupby(dots, lambda dot: dot.picture)):
        editor.wait_for_frame(frame)
        made = []
        for dot in on_picture:
            if dot.species != in_hand:
                choose_species(editor, in_hand := dot.species)
            if any(np.hypot(*np.subtract(dot.at, other)) < TOO_CLOSE for other in made):
                editor.page.keyboard.down("Shift")
            editor.click(dot.at)
            editor.page.keyboard.up("Shift")
            if dot.count != 1:
                editor.press("ArrowUp")
                editor.page.get_by_label("Count", exact=True).click(click_count=3)
                editor.page.keyboard.type(f"{dot.count}\n")
                editor.press("Escape")
            made.append(dot.at)
            frames.append(frame)
        editor.press("f")
    return frames


def check_saved(editor, ground_truth, dots, frames):
    from tests.browser.editing import saved_tracks

    tracks = saved_tracks(editor, ground_truth)
    saved = Counter((int(t.frames[0]), t.taxon, int(t.counts[0]), t.attributes["stage"]) for t in tracks)
    wanted = Counter(
        (frame, dot.species, dot.count, "adult") for frame, dot in zip(frames, dots, strict=True)
    )
    assert saved == wanted, (saved - wanted, wanted - saved)
    places = np.array([[1000 * track.frames[0], *track.boxes[0, :2]] for track in tracks])
    return max(
        np.linalg.norm(places - (1000 * frame, *dot.at), axis=1).min()
        for frame, dot in zip(frames, dots, strict=True)
    )


def time_clicks(editor):
    """On the frame after the drop's, so that the drop's dots are in the lists and on the timeline."""
    places = [(60 + 90 * column, 60 + 55 * row) for row in range(18) for column in range(20)]
    editor.click(*places[:CROWD])
    editor.wait_until_saved()
    refresh = editor.page.evaluate(REFRESH_MS)
    editor.page.evaluate(TIME_CLICKS)
    for place in places[CROWD : CROWD + TIMED_CLICKS]:
        editor.click(place)
        editor.page.wait_for_timeout(200)
    times, shown = zip(*editor.page.evaluate("timed"), strict=True)
    print(
        f"a click with {CROWD} fish on the frame: {sum(shown)} of {len(shown)} drawn at once, "
        f"in {statistics.median(times):.1f} ms (95%: {np.percentile(times, 95):.1f} ms); "
        f"{statistics.median(times) / refresh:.2f} of a {refresh:.1f} ms refresh (target 1)"
    )


def measure_dots(context, folder, project, user):
    from annotator.core.attributes import AttributeRole
    from annotator.groundtruth.services import start_ground_truth
    from annotator.projects.attributes import add_preset
    from annotator.projects.taxa import get_or_create_taxa
    from tests.browser.editor import EditorPage
    from tests.factories import ingest_file

    campaign, drop = read_dots(), "".join(sys.argv[1:]) or DROP
    taxa = get_or_create_taxa(project, sorted({dot.species for dot in campaign}))
    add_preset(project, AttributeRole.LIFE_STAGE)
    dots = [dot._replace(species=taxa[dot.species].name) for dot in campaign if dot.drop == drop]
    pictures = [numbered(0, *SIZE)] * (len(list(groupby(dot.picture for dot in dots))) + 1)
    video = ingest_file(project, make_clip(folder / "drop.mp4", pictures, options={"preset": "ultrafast"}))
    ground_truth = start_ground_truth(user, video)
    editor = EditorPage(context.new_page()).open(ground_truth)

    editor.page.evaluate(COUNT_ACTIONS)
    frames = enter_dots(editor, dots)
    actions = editor.page.evaluate("actions")
    farthest = check_saved(editor, ground_truth, dots, frames)
    print(
        f"drop {drop}: {len(dots)} dots of {len({dot.species for dot in dots})} species, from a list of "
        f"{len(taxa)}, all saved within {farthest:.1f} pixels\n"
        f"{actions['clicks']} clicks, {actions['keys']} keys and {actions['scrolls']} scrolls: "
        f"{sum(actions.values()) / len(dots):.2f} actions a dot (target {ACTIONS_PER_DOT})"
    )
    time_clicks(editor)


if __name__ == "__main__":
    measure_on_a_server(measure_dots)
