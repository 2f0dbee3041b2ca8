from functools import partial

import numpy as np
import pytest

from annotator.assist.signals import detection_job_finished
from annotator.core.appearance.naming import choose_examples
from annotator.groundtruth.services import delete_ground_truth, fork_ground_truth, start_ground_truth
from annotator.jobs.models import Job
from annotator.naming import examples
from annotator.naming.models import Example, ProposalFeatures
from annotator.naming.services import suggest_for_proposals
from annotator.projects.taxa import get_or_create_taxon
from annotator.site.deletion import delete_video
from annotator.videos.models import Video
from tests.best.work import submit
from tests.challenges import hosting
from tests.groundtruth.tab import Tab
from tests.naming.tank import FRAMES, KINDS, box_of, film, fish, propose
from tests.work.doing import make_plan, take


@pytest.fixture
def tank(project):
    return film(project)


@pytest.fixture
def taxa(project):
    return {kind: get_or_create_taxon(project, kind).pk for kind in KINDS}


@pytest.fixture
def tab(tank, annotator):
    return Tab(start_ground_truth(annotator, tank))


def mark(kind, nth=0, taxon=None):
    return {"key": f"{kind}{nth}", "frame": 0, "box": box_of(kind, nth), "taxon": taxon}


def ask(tab, kind, *recent):
    response = tab.post(
        "name-suggestions/", {"fish": mark(kind, 1), "recent": recent, "skip_unlisted_taxa": True}
    )
    assert response.status_code == 200, response.json()
    return response.json()


def names(tab, kind, *recent):
    return [each["name"] for each in ask(tab, kind, *recent)["names"]]


def draw(tab, kind, taxon, **fields):
    tab.edit(f"{kind}0", taxon=taxon, put=[{"frame": 0, "box": box_of(kind)}], **fields)


def labelled(video, username, **fields):
    return submit(
        video, username, *(fish(kind, taxon=kind) for kind in KINDS), looked=[(0, FRAMES)], **fields
    )


@pytest.fixture
def prepare(run_jobs):
    def prepare(tab):
        assert tab.post("name-suggestions/prepare/").status_code == 200
        run_jobs()
        return tab

    return prepare


def test_a_name_counts_before_it_is_saved_and_with_no_job(tab, taxa):
    assert ask(tab, "red") == {"allowed": True, "names": [], "unfamiliar": True}
    given = [mark(kind, taxon=taxa[kind]) for kind in ("yellow", "red")]
    assert names(tab, "red", *given) == ["red", "yellow"]
    assert [ask(tab, kind, *given)["unfamiliar"] for kind in KINDS] == [False, True, False]
    assert not Job.objects.filter(kind__startswith="naming")


def test_a_saved_name_teaches_on_other_videos_and_follows_every_edit(project, tab, taxa, expert):
    draw(tab, "red", taxa["red"])
    tab.post("name-suggestions/", {"fish": None, "recent": [mark("red", taxon=taxa["red"])]})
    other = Tab(start_ground_truth(expert, film(project, "other")))
    assert names(other, "red") == ["red"]
    project.taxa.filter(pk=taxa["red"]).update(name="crimson")
    assert names(other, "red") == ["crimson"]
    assert names(tab, "red", mark("red", taxon=None)) == []  # undone, and not yet saved
    tab.edit("red0", taxon=taxa["yellow"])
    assert names(other, "red") == ["yellow"]
    tab.edit("red0", taxon=None)
    assert names(other, "red") == []
    tab.edit("red0", delete=True)
    assert not Example.objects.exists()


def test_a_fish_is_not_compared_with_itself(tab, taxa, prepare):
    draw(tab, "red", taxa["red"])
    assert prepare(tab).post("name-suggestions/", {"fish": mark("red")}).json()["names"] == []


def test_a_deleted_or_foreign_species_is_never_suggested(project, tab, taxa):
    project.taxa.filter(pk=taxa["red"]).delete()
    assert names(tab, "red", mark("red", taxon=taxa["red"]), mark("yellow", taxon=taxa["yellow"])) == [
        "yellow"
    ]


def test_earlier_work_is_learnt_once_and_forgotten_with_its_video(project, tab, admin, prepare):
    other, third = film(project, "other"), film(project, "third")
    labelled(other, "importer")
    withdrawn = labelled(third, "importer")
    assert names(prepare(tab), "barred")[0] == "barred"
    prepare(tab)
    assert Job.objects.filter(kind="naming.examples").count() == 1
    delete_video(other, admin)
    delete_ground_truth(withdrawn)
    assert names(tab, "barred") == []


def test_others_names_on_this_video_count_only_if_their_work_can_be_opened(tank, tab, expert, prepare):
    theirs = labelled(tank, "colleague")
    assert ask(prepare(tab), "red") == {"allowed": True, "names": [], "unfamiliar": True}
    assert names(Tab(start_ground_truth(expert, tank)), "red")[0] == "red"
    theirs.shared = True
    theirs.save()
    assert names(tab, "red")[0] == "red"


def test_gold_and_its_copies_teach_nobody(project, tab, expert, prepare):
    gold = labelled(film(project, "other"), expert.username)
    fork_ground_truth(gold, expert)
    assert names(prepare(tab), "red")
    gold.gold = True
    gold.save()
    assert names(tab, "red") == []


def test_an_open_challenges_test_videos_teach_nobody(project, tab, admin, prepare):
    labelled(other := film(project, "other"), "importer")
    assert names(prepare(tab), "red")
    hosting.fish_challenge(project, admin)
    Video.objects.filter(name__in=["hidden", other.name]).update(fingerprint="the same footage")
    assert names(tab, "red") == []


@pytest.mark.parametrize("is_gold", [False, True])
def test_blind_and_gold_tasks_get_nothing_and_give_nothing_away(project, tab, annotator, prepare, is_gold):
    other = film(project, "other")
    labelled(other, "colleague", shared=True)
    propose(other)
    assert names(prepare(tab), "red")
    if is_gold:
        labelled(other, "judge", gold=True)
    make_plan(film(project, "planned") if is_gold else other, blind_percent=0 if is_gold else 100)
    task = take(annotator, project, throw=0).ground_truth
    assert task.video == other
    for work in (task, start_ground_truth(annotator, other)):
        assert Tab(work).post("name-suggestions/prepare/").json() == {"allowed": False}
        assert ask(Tab(work), "red") == {"allowed": False, "names": [], "unfamiliar": True}
        assert Tab(work).get("proposals/").json()["ground_truth"] is None
    assert names(tab, "red") == []
    found = suggest_for_proposals(annotator, project, [other])
    assert not found.by_proposal and not found.waiting


def test_proposals_are_described_ahead_and_an_accepted_one_teaches_at_once(
    project, tank, tab, taxa, annotator, run_jobs
):
    other = film(project, "other")
    here, there = propose(tank), propose(other)
    detection_job_finished.send(project, tank.pk)
    run_jobs()
    suggest = partial(suggest_for_proposals, annotator, project, [tank, other])
    assert suggest().waiting == suggest().waiting == {other.pk}
    run_jobs()
    draw(tab, "red", taxa["red"], lineage=here["red"])
    draw(tab, "yellow", taxa["yellow"], lineage=f"{here['yellow']}@0")
    found = suggest({(tank.pk, here["barred"]): taxa["barred"]})
    assert {kind: found.by_proposal[other.pk, there[kind]].names[0] for kind in KINDS} == taxa
    assert Job.objects.filter(kind__startswith="naming").count() == 2
    assert ProposalFeatures.objects.count() == 6


def test_a_video_whose_pictures_have_gone_is_not_waited_for_again(project, tank, annotator, run_jobs):
    propose(tank)
    tank.pictures.update(size=1)
    suggest_for_proposals(annotator, project, [tank])
    run_jobs()
    assert not suggest_for_proposals(annotator, project, [tank]).waiting


def test_only_so_many_examples_are_kept(project, tab, prepare, monkeypatch):
    monkeypatch.setattr(examples, "choose_examples", partial(choose_examples, most=3))
    for name in ("first", "second"):
        newest = labelled(film(project, name), "importer")
        prepare(tab)
    assert list(Example.objects.values_list("track__ground_truth", flat=True)) == [newest.pk] * 3


def test_another_embedders_examples_serve_until_they_are_described_again(project, tab, prepare):
    labelled(film(project, "other"), "importer")
    prepare(tab)
    example = Example.objects.earliest("pk")
    wider = bytes(example.features) + examples.pack_features(np.ones(384))
    Example.objects.filter(pk=example.pk).update(embedder="a network", features=wider)
    assert names(tab, "yellow")[0] == "yellow"
    prepare(tab)
    assert not Example.objects.filter(embedder="a network")


def test_a_track_that_no_detector_proposed_is_named_and_teaches_like_a_proposal(
    project, tank, tab, taxa, annotator
):
    followed = [(tank, fish("red", nth, lineage=f"drawn:{nth}")) for nth in range(2)]
    suggest = partial(suggest_for_proposals, annotator, project, [tank], also_asked=followed)
    assert suggest().by_proposal[tank.pk, "drawn:1"].names == ()
    draw(tab, "red", taxa["red"], lineage="drawn:0")
    assert suggest().by_proposal[tank.pk, "drawn:1"].names == (taxa["red"],)


def test_proposals_are_described_again_once_the_embedder_has_changed(project, tank, run_jobs):
    for video in (film(project, "earlier"), tank):
        ProposalFeatures.objects.update(embedder="an earlier one")
        propose(video)
        detection_job_finished.send(project, video.pk)
        run_jobs()
    assert list(ProposalFeatures.objects.values_list("embedder", flat=True)) == ["colour and texture"] * 6
