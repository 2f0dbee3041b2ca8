from datetime import timedelta

import numpy as np
import pytest
from django.test import Client
from django.urls import reverse

from annotator.projects.models import Role
from annotator.species import labels
from annotator.species.models import Crop, Label, Vote, VoteAnswer
from tests.factories import make_member
from tests.species.crops import make_cluster

SIZES = (12, 8, 5)


class Cleaner:
    def __init__(self, project, user):
        self.project, self.client = project, Client()
        self.client.force_login(user)

    def ask(self, **wish):
        return self.client.post(
            reverse("cleaning:api-screens", args=[self.project.pk]), wish, "application/json"
        )

    def take(self, **wish):
        return self.ask(**wish).json()["screen"]

    def send(self, screen, **answer):
        url = reverse("cleaning:api-answer", args=[screen["id"]])
        return self.client.put(url, {"clicks": 3, "seconds": 4.5, **answer}, "application/json")

    def undo(self, screen):
        return self.client.delete(reverse("cleaning:api-answer", args=[screen["id"]])).json()

    def clean_truly(self, screen):
        """Clusters are the true species here."""
        cluster = Crop.objects.get(pk=screen["representative"]["id"]).cluster_id
        wrong = Crop.objects.filter(pk__in=ids(screen)).exclude(cluster=cluster).values_list("pk", flat=True)
        return self.send(screen, different=list(wrong), new_label=f"Kind {cluster}").json()


def ids(screen):
    return [crop["id"] for crop in (screen["representative"], *screen["crops"])]


def said(answer):
    return set(Vote.objects.filter(answer=answer).values_list("crop", flat=True))


@pytest.fixture
def clusters(project):
    chance = np.random.default_rng(0)
    return [
        make_cluster(project, np.eye(3)[n] + chance.normal(0, 0.05, (size, 3)))
        for n, size in enumerate(SIZES)
    ]


@pytest.fixture
def ann(project, annotator, clusters):
    return Cleaner(project, annotator)


@pytest.fixture
def ben(project):
    return Cleaner(project, make_member(project, "ben", Role.ANNOTATOR))


def test_a_project_without_crops_has_no_screen(ben):
    assert ben.ask().json() == {"screen": None, "progress": {"total": 0, "covered": 0, "mine": 0}}


def test_marks_become_votes_and_removed_crops_come_back(ann, project, clusters):
    screen = ann.take(mode="cluster", cluster=clusters[0].pk)
    first, red, black, kept, *yellow = ids(screen)
    saved = ann.send(
        screen, different=[red], bad=[black, yellow[1]], ignore_from=yellow[0], new_label=""
    ).json()
    assert (said(VoteAnswer.IS), said(VoteAnswer.IS_NOT), said(VoteAnswer.BAD)) == (
        {first, kept},
        {red},
        {black},
    )
    assert Crop.objects.get(pk=kept).label_id == saved["label"]["id"]
    assert saved["label"]["pictures"][0] == screen["representative"]["url"]
    assert saved["progress"] == {"total": 25, "covered": 3, "mine": 3}
    assert project.cleaning_screens.values_list("clicks", "seconds").get() == (3, 4.5)
    assert set(ids(ann.take(mode="cluster", cluster=clusters[0].pk))) == {red, *yellow}


@pytest.mark.parametrize("mode", ["groups", "rare"])
def test_one_screen_for_each_species_finishes_the_work(ann, clusters, mode):
    for _ in clusters:
        ann.clean_truly(ann.take(mode=mode))
    assert ann.take(mode=mode) is None
    assert set(Crop.objects.values_list("cluster", "label__name")) == {
        (c.pk, f"Kind {c.pk}") for c in clusters
    }


def test_repeating_an_answer_changes_nothing_and_another_replaces_it(ann):
    screen = ann.take()
    assert ann.send(screen, new_label="").json() == ann.send(screen, new_label="").json()
    assert (Label.objects.count(), Vote.objects.count()) == (1, len(ids(screen)))
    ann.send(screen, new_label="Striped", ignore_from=ids(screen)[1])
    assert (Label.objects.get().name, Vote.objects.count()) == ("Striped", 1)


def test_undo_gives_the_screen_back_and_removes_its_label(ann):
    screen = ann.take()
    ann.send(screen, new_label="Striped")
    for _ in range(2):
        assert ann.undo(screen) == {"screen": screen, "progress": {"total": 25, "covered": 0, "mine": 0}}
    assert not Vote.objects.exists()


def test_undo_keeps_a_label_that_someone_else_has_used(ann, ben):
    screen = ann.take()
    label = ann.clean_truly(screen)["label"]["id"]
    ben.send(ben.take(), label=label)
    ann.undo(screen)
    assert Label.objects.get().votes.exists()


def test_a_screen_of_bad_images_needs_no_label(ann):
    screen = ann.take()
    assert ann.send(screen, bad=ids(screen)).json()["label"] is None
    assert set(Crop.objects.filter(bad=True).values_list("pk", flat=True)) == set(ids(screen))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({}, "Choose a label"),
        ({"label": 999}, "no longer in this project"),
        ({"new_label": "Other", "different": [999_999]}, "not on this screen"),
    ],
)
def test_a_refused_answer_leaves_the_earlier_one(ann, answer, cause):
    screen = ann.take()
    ann.send(screen, new_label="Striped")
    assert cause in ann.send(screen, **answer).json()["detail"]
    assert Label.objects.get().votes.count() == len(ids(screen))


@pytest.mark.parametrize(
    "wish",
    [{"mode": "neighbours"}, {"mode": "neighbours", "crop": 999_999}, {"mode": "cluster", "cluster": 999}],
)
def test_an_unknown_starting_point_is_refused(ann, wish):
    assert ann.ask(**wish).status_code == 400


def test_a_label_merged_meanwhile_stands_for_its_successor(ann, project):
    screen, old, new = ann.take(), labels.create_label(project, None), labels.create_label(project, None)
    labels.merge_labels(old, new)
    assert ann.send(screen, label=old.pk).json()["label"]["id"] == new.pk


def test_a_crop_deleted_meanwhile_is_passed_over(ann):
    screen = ann.take()
    Crop.objects.filter(pk=ids(screen)[1]).delete()
    assert ann.send(screen, new_label="").json()["progress"]["mine"] == len(ids(screen)) - 1


def test_a_preloaded_screen_shares_no_crop_and_learns_of_new_labels(ann, clusters):
    present = ann.take(mode="cluster", cluster=clusters[0].pk)
    ahead = ann.take(holding=[present["id"]])
    assert not set(ids(present)) & set(ids(ahead))
    label = ann.clean_truly(present)["label"]
    fresh = ann.client.get(reverse("cleaning:api-screen", args=[ahead["id"]])).json()
    assert (ahead["labels"], fresh["labels"], ids(fresh)) == ([], [label], ids(ahead))


def test_people_share_out_unseen_crops_until_a_screen_is_abandoned(ann, ben, project):
    hers = ann.take()
    assert not set(ids(hers)) & set(ids(ben.take()))
    opened = project.cleaning_screens.get(pk=hers["id"]).opened_at
    project.cleaning_screens.update(opened_at=opened - timedelta(hours=1))
    assert ids(ben.take()) == ids(hers)


def test_second_opinions_come_after_unseen_crops_and_spare_gold(ann, ben, clusters):
    for cluster in clusters[:2]:
        ann.clean_truly(ann.take(mode="cluster", cluster=cluster.pk))
    clusters[0].crops.update(gold=True)
    for cluster, second_opinion in ((clusters[2], False), (clusters[1], True)):
        screen = ben.take()
        assert set(ids(screen)) == set(cluster.crops.values_list("pk", flat=True))
        assert screen["second_opinion"] == second_opinion
        ben.clean_truly(screen)
    assert ben.take() is None


def test_the_label_of_a_crops_neighbours_is_proposed(ann, clusters):
    made = {}
    for cluster in clusters:
        screen = ann.take(mode="cluster", cluster=cluster.pk)
        made[cluster] = ann.send(screen, new_label="", ignore_from=ids(screen)[3]).json()["label"]["id"]
    for cluster in clusters:
        left = list(cluster.crops.filter(label=None).values_list("pk", flat=True))
        screen = ann.take(mode="neighbours", crop=left[0])
        assert screen["proposed"] == screen["labels"][0]["id"] == made[cluster]
        assert ids(screen)[0] == left[0]
        assert set(ids(screen)[: len(left)]) == set(left)


@pytest.mark.parametrize(
    ("query", "mode"), [("", "groups"), ("mode=rare", "rare"), ("crop=7", "neighbours"), ("crop=x", "groups")]
)
def test_the_page_opens_where_its_address_says(ann, project, query, mode):
    page = ann.client.get(f"{reverse('cleaning:clean', args=[project.pk])}?{query}")
    assert page.context["props"]["mode"] == mode
