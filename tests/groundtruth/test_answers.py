from annotator.best.models import BestGroundTruth
from annotator.best.store import read_version
from annotator.core.annotation import Coverage, Origin, Track
from annotator.groundtruth import store
from annotator.groundtruth.answers import record_answer, whole_track_change
from annotator.groundtruth.edits import apply_edits
from annotator.groundtruth.services import start_ground_truth, submit_ground_truth


def fish(key, frames, x=10, origin=Origin.ACCEPTED):
    track = Track.of(frames, [(x, 10, 30, 20)] * len(frames), origins=origin, key=key)
    return whole_track_change(track, None)


def draw(truth, sequence, **edit):
    truth.refresh_from_db()
    apply_edits(truth, "editor", [{"sequence": sequence, "base_revision": truth.revision, **edit}])
    truth.refresh_from_db()


def counting(truth):
    submitted = store.read_submission(truth)
    return {track.key: track.frames.tolist() for track in submitted.tracks}, submitted.coverage.as_lists()


def test_an_answer_counts_at_once_and_claims_no_frames(annotator, video, run_jobs):
    truth = start_ground_truth(annotator, video)
    record_answer(truth, {"tracks": [fish("a", [3, 4, 5, 6, 9])]}, "gallery")
    run_jobs()
    best = read_version(BestGroundTruth.objects.current().get(video=video))
    assert truth.state == "submitted"
    assert counting(truth) == ({"a": [3, 4, 5, 6, 9]}, [])
    assert (len(best.tracks), best.watched) == (1, Coverage())


def test_draft_edits_stay_out_until_they_are_submitted(annotator, video):
    truth = start_ground_truth(annotator, video)
    draw(truth, 1, tracks=[fish("old", [1, 2], 100, Origin.DRAWN)], cover=[[0, 3]])
    submit_ground_truth(truth)
    draw(truth, 2, tracks=[fish("draft", [5, 6], 200), {"key": "old", "delete": True}], watched=[[3, 50]])
    record_answer(truth, {"tracks": [fish("a", [7, 8])]}, "gallery")
    assert (truth.state, counting(truth)) == ("draft", ({"old": [1, 2], "a": [7, 8]}, [[0, 3]]))
    submit_ground_truth(truth)
    assert counting(truth) == ({"draft": [5, 6], "a": [7, 8]}, [[0, 50]])


def test_frames_that_were_only_played_are_left_for_the_next_submission(annotator, video):
    truth = start_ground_truth(annotator, video)
    draw(truth, 1, watched=[[0, 50]])
    record_answer(truth, {"tracks": [fish("a", [7, 8])]}, "gallery")
    assert (truth.state, counting(truth)[1]) == ("submitted", [])
    submit_ground_truth(truth)
    assert counting(truth)[1] == [[0, 50]]


def test_a_covered_frame_counts_with_every_fish_on_it(annotator, video):
    truth = start_ground_truth(annotator, video)
    draw(truth, 1, tracks=[fish("draft", [4, 5, 6], 200)])
    record_answer(truth, {"tracks": [fish("dot", [5])], "cover": [[5, 6]]}, "guided")
    assert counting(truth) == ({"draft": [5], "dot": [5]}, [[5, 6]])


def test_taking_back_the_only_answer_leaves_no_vote(annotator, video, run_jobs):
    truth = start_ground_truth(annotator, video)
    record_answer(truth, {"tracks": [fish("a", [3, 4])]}, "gallery")
    run_jobs()
    record_answer(truth, {"tracks": [{"key": "a", "delete": True}]}, "gallery")
    run_jobs()
    assert truth.submitted_revision is None
    assert not BestGroundTruth.objects.current().filter(video=video, track_count__gt=0).exists()
    record_answer(truth, {"tracks": [fish("a", [3, 4])]}, "gallery")
    assert truth.state == "submitted"


def test_confirming_tracks_does_not_make_a_count_of_peaks_into_a_full_annotation(annotator, video, run_jobs):
    truth = start_ground_truth(annotator, video)
    draw(truth, 1, tracks=[fish("dot", [50], 200, Origin.DRAWN)], watched=[[0, 100]])
    submit_ground_truth(truth)
    record_answer(truth, {"tracks": [fish("a", range(30))]}, "gallery")
    run_jobs()
    best = read_version(BestGroundTruth.objects.current().get(video=video))
    assert (len(best.tracks), best.coverage, best.watched) == (2, Coverage.span(50, 51), Coverage.whole(100))
