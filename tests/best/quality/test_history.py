import pytest

from annotator.best import inputs, selectors
from annotator.best.quality import dashboard, priors
from annotator.best.services import consolidate_project, consolidate_video
from annotator.core.consensus.fusion import Fusion
from annotator.core.progress import no_progress
from annotator.groundtruth import store
from annotator.projects.services import create_project, get_or_create_member
from tests.best.quality.crowd import FISH, gold_video, junk, open_video
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_video


def result(video):
    tracks = selectors.current_annotation(video).tracks
    return [(track.boxes.tolist(), track.certainty.tolist()) for track in tracks]


def starts(video):
    return [round(boxes[0][0], -2) for boxes, _ in result(video)]


def test_gold_elsewhere_lets_one_careful_person_outvote_two_spammers_once_all_are_consolidated(project):
    video = open_video(project)
    consolidate_video(video)
    assert 200 in starts(video)

    consolidate_video(gold_video(project))
    assert selectors.consolidation_statuses([video])[0].stale and selectors.stale_video_ids(project) == {
        video.pk
    }

    consolidate_project(project)
    assert starts(video) == [0] and not selectors.stale_video_ids(project)


def test_a_submission_uses_the_records_known_by_then(project):
    consolidate_video(gold_video(project))
    video = open_video(project)
    consolidate_video(video)
    assert starts(video) == [0]


def test_order_does_not_matter_and_a_second_run_changes_nothing(db):
    def third(project, name):
        video = make_video(project, name)
        submit(video, "careful", *FISH[:5])
        submit(video, "lazy", swim(x=3), *junk(1))
        submit(video, "spam-1", *FISH[3:6], *junk(3))
        return video

    makers, results = [gold_video, open_video, third], []
    for order, one_by_one in [(makers, False), (makers[::-1], False), (makers[::-1], True)]:
        project = create_project(f"Project {len(results)}")
        videos = {make: make(project, name) for make, name in zip(order, "abc", strict=True)}
        for video in videos.values() if one_by_one else ():
            consolidate_video(video)
        consolidate_project(project)
        results.append([result(videos[make]) for make in makers])
        assert consolidate_project(project).startswith("0 of 3")
    assert results[0] == results[1] == results[2]


def test_a_version_can_be_fused_again_from_what_it_stores_after_the_records_change(project):
    checked, video = gold_video(project), open_video(project)
    consolidate_project(project)
    checked.delete()
    stored = selectors.current_version(video).priors
    again, _ = priors.fuse_with_priors(
        Fusion(inputs.read_opinions(inputs.video_submissions(video))), stored, stored, no_progress
    )
    assert [(t.boxes.tolist(), t.certainty.tolist()) for t in again.annotation.tracks] == result(video)


def test_one_person_alone_is_taken_as_given_unless_they_are_a_known_spammer(project):
    spammed, trusted = make_video(project, "spammed"), make_video(project, "trusted")
    submit(spammed, "spam-1", *junk(2))
    submit(trusted, "lazy", *junk(2))
    consolidate_project(project)
    assert starts(spammed) == starts(trusted) == [200, 200]
    gold_video(project)
    consolidate_project(project)
    assert (selectors.current_version(trusted).version, starts(trusted)) == (1, [200, 200])
    assert (starts(spammed), selectors.current_version(spammed).surveyed) == ([], 0)


def test_each_ground_truth_is_scored_and_withdrawn_work_leaves_no_record(project):
    video = gold_video(project)
    consolidate_video(video)
    scores = dict(video.ground_truths.values_list("author__username", "quality"))
    assert scores == pytest.approx({"reference": None, "careful": 1, "lazy": 0.4, "spam-1": 0, "spam-2": 0})

    store.discard_ground_truths(list(video.ground_truths.exclude(author__username="lazy")))
    consolidate_video(video)
    assert video.ground_truths.get().quality is None
    assert dashboard.own_figures(project, get_or_create_member(project, "lazy")).objects == 0


@pytest.mark.parametrize(
    ("other", "name", "rank"),
    [("Dascyllus aruanus", "Dascyllus", "genus"), ("Chromis chrysura", "Pomacentridae", "family")],
)
def test_a_disputed_species_falls_back_to_a_higher_taxon_in_the_list(video, other, name, rank):
    submit(video, "a", swim(taxon="Dascyllus reticulatus"))
    submit(video, "b", swim(taxon=other))
    track = consolidate_video(video).tracks.get()
    assert (track.taxon.name, track.taxon.rank) == (name, rank)
    assert consolidate_project(video.project).startswith("0 of 1")


def test_a_family_filled_in_later_is_taken_up_by_consolidating_all(video):
    submit(video, "a", swim(taxon="Gadus morhua"))
    submit(video, "b", swim(taxon="Pollachius virens"))
    consolidate_video(video)
    video.project.taxa.filter(genus__in=["Gadus", "Pollachius"]).update(family="Gadidae")
    consolidate_project(video.project)
    assert selectors.current_annotation(video).tracks[0].taxon == "Gadidae"
