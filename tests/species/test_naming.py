from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from annotator.projects.models import Role
from annotator.species.labels import resolve_typed_name
from annotator.species.models import Crop, Sheet, Vote, VoteAnswer, VoteSource
from annotator.species.votes import cast_votes
from tests.factories import make_member
from tests.species.shoals import BUTTERFLY, CHROMIS, CLOWN, DAMSEL, shoal, species


class Desk:
    """One expert at the naming screen's API."""

    def __init__(self, project, username):
        self.project, self.client = project, Client()
        self.client.force_login(make_member(project, username, Role.EXPERT))

    def ask(self, **body):
        url = reverse("experts:api-sheets", args=[self.project.pk])
        return self.client.post(url, body, "application/json").json()

    def sheet(self, **body):
        return self.ask(**body)["sheet"]

    def answer(self, sheet, names, exceptions=()):
        body = {
            "answer": None if names is None else {"names": names},
            "exceptions": [{"crop": crop, "names": each} for crop, each in dict(exceptions).items()],
        }
        return self.client.put(reverse("experts:api-sheet", args=[sheet["id"]]), body, "application/json")

    def undo(self, sheet):
        return self.client.delete(reverse("experts:api-sheet", args=[sheet["id"]])).json()


def ids(sheet):
    return [crop["id"] for crop in sheet["crops"]]


@pytest.fixture
def labels(project):
    return species(project)


@pytest.fixture
def desk(project, labels):
    return Desk(project, "first")


def test_those_shown_become_gold_and_the_rest_inherit(project, desk, labels, annotator):
    different, *_ = crops = shoal(project, 41)
    cast_votes(
        annotator, [Vote(crop=different, answer=VoteAnswer.IS_NOT, source=VoteSource.CLEANING)], "cleaning-1"
    )
    sheet = desk.sheet()
    assert (len(ids(sheet)), sheet["others"]) == (30, 10)
    assert ids(sheet) != [crop.pk for crop in crops[1:31]]
    odd, unsure, bad = ids(sheet)[:3]
    state = desk.answer(sheet, [CLOWN], {odd: [BUTTERFLY], unsure: [CHROMIS, DAMSEL], bad: []}).json()

    now = Crop.objects.in_bulk()
    assert {pk for pk, crop in now.items() if crop.gold} - {bad} == set(ids(sheet)) - {bad}
    assert now[odd].label == labels[BUTTERFLY]
    assert {now[unsure].label, now[unsure].alternative} == {labels[CHROMIS], labels[DAMSEL]}
    assert now[bad].bad
    assert now[different.pk].label is None
    inherited = Crop.objects.filter(label=labels[CLOWN], gold=False)
    assert len(inherited) == 10
    assert all(crop.confidence < now[ids(sheet)[-1]].confidence for crop in inherited)
    assert (state["done"], state["left"]["clusters"]) == (1, 0)


def test_a_name_that_fits_under_half_of_the_sample_is_not_inherited(project, desk):
    shoal(project, 35)
    sheet = desk.sheet()
    desk.answer(sheet, [CLOWN], dict.fromkeys(ids(sheet)[:15], (BUTTERFLY,)))
    assert not Vote.objects.filter(source=VoteSource.INHERITED).exists()
    assert len(set(ids(desk.sheet())) - set(ids(sheet))) == 5


def test_answers_can_be_repeated_changed_and_undone(project, desk, labels):
    shoal(project, 33)
    sheet = desk.sheet()
    assert desk.sheet() == sheet
    for names in ([CLOWN], [CLOWN], [DAMSEL]):
        desk.answer(sheet, names)
        assert list(Vote.objects.values_list("label", flat=True)) == [labels[names[0]].pk] * 33
    assert desk.undo(sheet)["sheet"] == sheet == desk.sheet()
    assert not Vote.objects.exists()
    assert not Crop.objects.exclude(label=None).exists()


def test_images_left_unanswered_go_to_another_expert_only(project, desk):
    shoal(project, 3)
    sheet = desk.sheet()
    desk.answer(sheet, None, {ids(sheet)[0]: [CLOWN]})
    assert desk.sheet() is None
    assert ids(Desk(project, "second").sheet(pile="clusters")) == ids(sheet)[1:]


def test_only_the_newcomers_to_a_named_cluster_are_asked_about(project, desk):
    old = shoal(project, 32)
    desk.answer(desk.sheet(), [CLOWN])
    new = Crop.objects.create(project=project, cluster=old[0].cluster)
    assert ids(desk.sheet()) == [new.pk]


def test_two_experts_get_different_clusters_until_one_walks_away(project, desk):
    shoal(project, 40), shoal(project, 2)
    second = Desk(project, "second")
    mine, theirs = desk.sheet(), second.sheet()
    assert (len(ids(mine)), len(ids(theirs))) == (30, 2)
    assert desk.sheet(skip=[mine["id"]]) is None
    Sheet.objects.filter(pk=theirs["id"]).update(dealt_at=timezone.now() - timedelta(hours=1))
    taken = desk.sheet(skip=[mine["id"]])
    assert ids(taken) == ids(theirs)
    desk.answer(taken, [CLOWN])
    assert second.sheet() is None


def test_the_blind_sample_goes_to_three_experts_with_no_suggestions(project, desk, labels, annotator):
    for size in range(2, 7):
        seen = [
            Vote(crop=crop, label=labels[CLOWN], source=VoteSource.CLEANING) for crop in shoal(project, size)
        ]
        cast_votes(annotator, seen, f"cleaning-{size}")
    dealt = []
    while sheet := desk.sheet():
        dealt.append(sheet)
        desk.answer(sheet, [DAMSEL])
    assert [sheet["suggestions"] for sheet in dealt] == [[], [CLOWN], [CLOWN], [CLOWN], []]
    for name, expected in {"second": dealt[::4], "third": dealt[::4], "fourth": []}.items():
        other, copies = Desk(project, name), []
        assert other.ask()["left"]["blind"] == len(expected)
        while sheet := other.sheet(pile="blind"):
            copies.append((ids(sheet), sheet["suggestions"]))
            other.answer(sheet, [DAMSEL])
        assert copies == [(ids(sheet), []) for sheet in expected]


def test_doubtful_crops_come_by_their_likeliest_label(project, desk, labels):
    crops = [crop.pk for crop in shoal(project, 5)]
    Crop.objects.filter(pk__in=crops[:3]).update(doubtful=True, label=labels[CLOWN])
    Crop.objects.filter(pk=crops[3]).update(doubtful=True, label=labels[DAMSEL])
    asked = desk.ask(pile="doubtful")
    assert (ids(asked["sheet"]), asked["left"]["doubtful"]) == (crops[:3], 2)
    assert desk.answer(asked["sheet"], [CHROMIS]).json()["left"]["doubtful"] == 1
    assert Vote.objects.count() == 3


@pytest.mark.parametrize(
    ("typed", "name", "rank", "family"),
    [
        ("  amphiprion  CLARKII ", CLOWN, "species", "Pomacentridae"),
        ("chromis", "Chromis", "genus", "Pomacentridae"),
        ("Chromis sp.", "Chromis", "genus", "Pomacentridae"),
        ("pomacentridae", "Pomacentridae", "family", "Pomacentridae"),
        ("Pomacentridae spp.", "Pomacentridae", "family", "Pomacentridae"),
        ("labridae", "Labridae", "family", "Labridae"),
        ("scarus spp", "Scarus", "genus", ""),
        ("zanclus cornutus", "Zanclus cornutus", "species", ""),
    ],
)
def test_a_typed_name_finds_or_adds_its_taxon(project, labels, typed, name, rank, family):
    taxon = resolve_typed_name(project, typed)
    assert (taxon.name, taxon.rank, taxon.family) == (name, rank, family)
    assert resolve_typed_name(project, typed) == taxon


def test_a_refused_answer_loses_and_adds_nothing(project, desk):
    shoal(project, 2)
    sheet = desk.sheet()
    desk.answer(sheet, [CLOWN])
    for names, exceptions in [(["Zanclus cornutus"], {0: [CLOWN]}), ([" "], {}), ([CLOWN] * 3, {})]:
        assert desk.answer(sheet, names, exceptions).status_code == 400
    assert (Vote.objects.count(), project.taxa.count()) == (2, 4)


def test_only_admins_see_the_questionnaires_answers(project, desk, admin, client):
    url = reverse("experts:questionnaire", args=[project.pk])
    assert "This field is required" in desk.client.post(url, {}).text
    for comment in ("First thoughts", "<b>Too dark</b>"):
        desk.client.post(url, {"difficulty": 4, "obstacles": ["alike"], "comment": comment})
    assert "Too dark" not in Desk(project, "second").client.get(url).text
    client.force_login(admin)
    page = client.get(url).text
    assert "&lt;b&gt;Too dark" in page
    assert "1 of 1" in page
