from datetime import timedelta

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.db.models import F
from django.utils import timezone

from annotator.best import selectors
from annotator.best.models import BestGroundTruth, BestObject
from annotator.best.services import consolidate_video
from annotator.core.annotation import Origin, Track
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruthKind
from annotator.groundtruth.signals import ground_truth_submitted
from annotator.jobs.models import Job
from annotator.jobs.runner import JobInterrupted
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_video


def versions(video):
    return [best.version for best in BestGroundTruth.with_hidden.filter(video=video)]


def move_in_editor(ground_truth, dx):
    ground_truth.keyframes.update(x=F("x") + dx)
    ground_truth.revision += 1
    ground_truth.save()


def once_saving(act):
    """A progress function that does something when the first objects have been written."""
    waiting = [act]
    return lambda fraction, message="": message == "Saving" and waiting and waiting.pop()()


def test_drafts_and_the_detector_are_not_inputs(video):
    submit(video, "a", swim(), submitted=False)
    submit(video, None, swim(), kind=GroundTruthKind.DETECTED)
    assert (consolidate_video(video), selectors.current_annotation(video)) == (None, None)


def test_one_person_comes_back_as_given_with_support_and_confidence(video):
    ring = np.array([[-1.1, 2.2], [30.3, 2.2], [9.9, 40.4]])
    given = Track.of(
        [3, 9],
        [[-1.1, 2.2, 31.4, 38.2], [0.1, 0.2, 0.3, 0.7]],
        [ring, None],
        origins=[Origin.DRAWN, Origin.ACCEPTED],
        occluded=[False, True],
        counts=[1, 4],
        object_attributes=[{"sex": "f"}, None],
        taxon="Chromis viridis",
        key="k",
        attributes={"note": "shy"},
    )
    submit(video, "a", given, looked=[(0, 20)])
    consolidate_video(video)
    annotation = selectors.current_annotation(video)
    (track,) = annotation.tracks
    for column in ("frames", "boxes", "origins", "occluded", "counts"):
        assert getattr(track, column).tolist() == getattr(given, column).tolist()
    assert (track.contours[0].tolist(), track.contours[1]) == (ring.tolist(), None)
    assert (track.key, track.taxon, track.attributes) == ("k", "Chromis viridis", {"note": "shy"})
    assert track.object_attributes == ({"sex": "f", "support": 1}, {"support": 1})
    assert (track.certainty.tolist(), annotation.watched.as_lists()) == ([1, 1], [[0, 20]])
    assert not annotation.coverage  # accepting a proposal says nothing of the other fish on its frames


def test_only_a_change_of_inputs_makes_a_version(video):
    ground_truth = submit(video, "a", swim())
    first = consolidate_video(video)
    move_in_editor(ground_truth, 5)
    assert consolidate_video(video) == first

    store.store_submission(ground_truth)
    assert selectors.consolidation_statuses([video])[0].stale
    assert [each["revision"] for each in consolidate_video(video).inputs] == [1]
    assert selectors.current_annotation(video).tracks[0].boxes[0, 0] == 5

    video.ground_truths.update(gold=True)
    assert consolidate_video(video).version == 3


def test_a_new_method_makes_a_version(video):
    submit(video, "a", swim())
    consolidate_video(video)
    video.best_ground_truths.update(method="older")
    assert consolidate_video(video).version == 2


def test_a_person_with_two_ground_truths_is_one_vote_and_the_later_counts(video):
    submit(video, "a", swim(y=100))
    submit(video, "a", swim())
    submit(video, "b", swim())
    assert consolidate_video(video).people == 2
    assert set(BestObject.objects.values_list("y", "support", "looked")) == {(0, 2, 2)}


def test_the_current_previous_and_frozen_versions_are_kept(video):
    for name in "abcde":
        submit(video, name, swim())
        consolidate_video(video)
        video.best_ground_truths.filter(version=1).update(frozen=True)
    assert (versions(video), BestObject.objects.count()) == ([5, 4, 1], 60)


def test_deleting_the_last_ground_truth_leaves_the_video_unsurveyed(video):
    ground_truth = submit(video, "a", swim())
    consolidate_video(video)
    store.discard_ground_truths([ground_truth])
    assert (consolidate_video(video).coverage, selectors.current_annotation(video)) == ([], None)


def test_a_version_is_invisible_until_complete_and_an_interrupted_one_leaves_nothing(video):
    def interrupt():
        assert BestObject.objects.exists() and selectors.current_version(video) is None
        raise JobInterrupted

    submit(video, "a", swim())
    with pytest.raises(JobInterrupted):
        consolidate_video(video, once_saving(interrupt))
    assert (versions(video), BestObject.objects.count()) == ([], 0)


def test_two_runs_at_once_make_one_version(video):
    submit(video, "a", swim())
    consolidate_video(video, once_saving(lambda: consolidate_video(video)))
    assert (versions(video), BestObject.objects.count()) == ([1], 20)


def test_a_slow_run_does_not_replace_newer_work(video):
    submit(video, "a", swim())
    best = consolidate_video(
        video, once_saving(lambda: (submit(video, "b", swim()), consolidate_video(video)))
    )
    assert (versions(video), best.people) == ([1], 2)


def test_what_a_dead_worker_left_is_cleared_later(video):
    old, _recent = (BestGroundTruth.with_hidden.create(video=video) for _ in range(2))
    BestGroundTruth.with_hidden.filter(pk=old.pk).update(created_at=timezone.now() - timedelta(days=1))
    submit(video, "a", swim())
    consolidate_video(video)
    assert sorted(versions(video), key=str) == [1, None]


def test_a_submission_consolidates_its_own_video_once(video, run_jobs):
    other = make_video(video.project, "other")
    submit(other, "a", swim())
    for name in "ab":
        ground_truth_submitted.send(submit(video, name, swim()))
    run_jobs()
    assert (versions(video), versions(other), Job.objects.get().state) == ([1], [], "done")


def test_the_command_builds_every_video_and_queues_nothing(video, capsys):
    submit(video, "a", swim())
    submit(make_video(video.project, "other"), "a")
    make_video(video.project, "untouched")
    for _ in range(2):
        call_command("consolidate", video.project.name)
    assert capsys.readouterr().out == "2 of 2 videos got a new version.\n0 of 2 videos got a new version.\n"
    assert not Job.objects.exists()


def test_a_pile_of_copies_is_refused_by_name_and_the_other_videos_are_built(video):
    for name in "ab":
        submit(video, name, *[swim(7, 8)] * 600)
    other = make_video(video.project, "other")
    submit(other, "a", swim())
    with pytest.raises(CommandError, match="clip: Objects near frame 7 each touch more than 500"):
        call_command("consolidate", video.project.name)
    assert (versions(video), versions(other)) == ([], [1])


def test_two_real_annotations_of_one_clip_merge_with_no_box_lost_or_doubled(project, samples):
    video = make_video(project, frame_count=289)
    files = sorted((samples / "lifeclef" / "train" / "truth").glob("07baf8*.xml"))
    for name, file in zip(("first", "second"), files, strict=True):
        call_command("import_annotations", project.name, str(file), "--user", name, "--video", video.name)
    best = consolidate_video(video)
    assert sum(best.best_objects.values_list("support", flat=True)) == 247 + 339
    assert best.best_objects.filter(support=2).count() > 0.85 * 247


def test_an_input_that_goes_while_it_is_being_read_is_left_out(video):
    kept, going = submit(video, "a", swim()), [submit(video, "b", swim())]
    best = consolidate_video(video, lambda *_: going and store.discard_ground_truths([going.pop()]))
    assert (best.people, versions(video)) == (1, [1])
    assert store.submitted_ground_truths(video).get() == kept
