"""Fixtures and readers shared by the tests of the player and the editor."""

from fractions import Fraction

import numpy as np

from annotator.groundtruth import services, store
from tests.browser.editor import EditorPage
from tests.core.video.clips import make_clip
from tests.factories import ingest_file

NTSC = Fraction(30000, 1001)


def open_clip(page, user, project, folder, pictures=40, **options):
    """The editor on a new generated clip of 160x96, and the ground truth behind it."""
    video = ingest_file(project, make_clip(folder / "clip.mp4", pictures, **options))
    ground_truth = services.start_ground_truth(user, video)
    return EditorPage(page).open(ground_truth), ground_truth


def saved_tracks(editor, ground_truth):
    editor.wait_until_saved()
    ground_truth.refresh_from_db()
    return sorted(
        store.read_ground_truth(ground_truth).tracks, key=lambda track: (track.frames[0], track.boxes[0, 0])
    )


def rounded(numbers):
    """A mouse lands on whole screen pixels, about a fifth of a pixel of these clips."""
    return np.rint(numbers).astype(int).tolist()


def boxes_of(track):
    return dict(zip(track.frames.tolist(), rounded(track.boxes), strict=True))
