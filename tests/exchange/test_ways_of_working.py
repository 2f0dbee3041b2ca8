"""Files of people who did a part of the job, and of detectors."""

import pytest
from django.core.management import CommandError

from annotator.assist.selectors import latest_detector_run
from annotator.best import inputs
from annotator.best.review.selectors import current_disputes
from annotator.core.annotation import Marking
from annotator.surveys.selectors import best_samples
from tests.exchange.files import biigle, exported, imported, run
from tests.factories import make_video
from tests.surveys.bay import table

DAMSEL, TANG = "Dascyllus reticulatus", "Zebrasoma scopas"


def fish_file(path, *rows):
    """Rows are (frame, x, score)."""
    lines = [f"clip,{frame},{n},{TANG},{x},10,20,10,{score}" for n, (frame, x, score) in enumerate(rows)]
    path.write_text("\n".join(["video,frame,track_id,species,x,y,w,h,score", *lines]))
    return path


def maxns(project):
    run("consolidate")
    return best_samples(project)[0].maxns


def test_analysts_who_each_count_on_their_own_frame(samples, project, tmp_path):
    video = make_video(project, "reef", frame_count=120)
    first, second, third = sorted((samples / "reports/analysts").iterdir())
    imported(first, user="one"), imported(second, user="two")
    assert (maxns(project), current_disputes(video).count()) == ({DAMSEL: 8}, 0)
    imported(third, user="three")
    exported(tmp_path, "maxn")
    assert table(tmp_path / "maxn.csv", "species", "maxn") == [(DAMSEL, "8")]


def test_biigle_users_who_saw_each_others_marks_add_up(samples, project):
    video = make_video(project, "drop", width=1920, height=1080)
    imported(samples / "reports/biigle-shared/report.csv")
    assert maxns(project) == {"Coris julis": 10, "Diplodus sargus": 1, "Mola mola": 1}
    assert not current_disputes(video)


def test_biigle_users_who_marked_the_same_fish_vote(project, video, tmp_path):
    def box(user, x):
        corners = [x, 10, x + 20, 10, x + 20, 20, x, 20]
        return {"user_id": user, "points": [corners] * 2, "frames": [0, 2]}

    shared = [box(user, x) for user in (1, 2, 3) for x in (10, 60, 110)]
    imported(biigle(tmp_path / "report.csv", *shared, box(3, 200)))
    assert (maxns(project), current_disputes(video).count()) == ({TANG: 3}, 1)


def test_an_import_may_state_how_its_author_worked(video, tmp_path):
    imported(fish_file(tmp_path / "a.csv", (5, 10, "")), "--marking", "every")
    [opinion] = inputs.read_opinions(inputs.video_submissions(video))
    assert (opinion.annotation.marking, opinion.annotation.coverage_is_guess) == (Marking.EVERY_FISH, False)


def test_a_detectors_file_is_asked_about_and_as_proposals_is_nobodys_vote(project, video, tmp_path):
    scored = fish_file(tmp_path / "scored.csv", (5, 10, 0.4), (5, 60, 0.8), (5, 110, 1))
    with pytest.raises(CommandError, match=r"scored\.csv: 2 of its 3 objects have an uncertain score"):
        imported(scored)
    assert not video.ground_truths.exists()

    imported(fish_file(tmp_path / "ana.csv", (5, 10, 1)))
    run("import_annotations", scored, "--proposals")
    assert (maxns(project), len(inputs.video_submissions(video)), latest_detector_run(video).author) == (
        {TANG: 1},
        1,
        None,
    )
    assert "Exported 2 objects" in exported(tmp_path / "out", "csv", "--source", "detector")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [([], "Say whose work it is"), (["--proposals", "--gold"], "cannot be gold")],
)
def test_a_file_is_either_somebodys_or_a_detectors(video, tmp_path, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        run("import_annotations", fish_file(tmp_path / "a.csv", (5, 10, "")), *arguments)
