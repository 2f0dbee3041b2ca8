from io import BytesIO

import pytest
from django.urls import reverse
from PIL import Image

from annotator.projects.models import Rank, Role
from annotator.species.labels import label_for_taxon, merge_labels
from annotator.species.models import CropKind, Reference, Vote, VoteAnswer, VoteSource
from games.flash.models import Opening
from games.match.models import Card, Hand, Query, Showing
from games.match.overview import missing_requirements
from tests.factories import make_member
from tests.games.match.stocking import Guest, add_fish, name_crops, stock_game

pytestmark = pytest.mark.django_db


def game_votes():
    return Vote.objects.filter(source=VoteSource.GAME).order_by("pk")


def offered(query):
    return set(Card.objects.filter(pk__in=query.candidates).values_list("label", flat=True))


def test_a_perfect_session_with_answers_removed_scores_150_and_is_50_votes(project, expert):
    stock_game(project, expert, views=2, mode="removed")
    guest = Guest(project)
    while guest.state["queries"]:
        query = guest.query
        assert len(offered(query)) == 7
        verdict = guest.choose(query.crop.label)
        assert (verdict["points"], verdict["species"]["name"]) == (3, query.crop.label.title)
        vote = game_votes().last()
        assert (vote.crop, vote.mode, vote.expert) == (query.crop, "removed", False)
        assert set(vote.candidates) == offered(query)
    guest.session.refresh_from_db()
    assert guest.session.score == guest.state["score"] == 150
    assert (game_votes().count(), len({vote.screen for vote in game_votes()})) == (50, 1)
    assert game_votes().filter(answer=VoteAnswer.NONE).count() in (12, 13)


def test_the_answer_is_always_there_and_never_pictured_by_the_same_fish(project, expert):
    stock_game(project, expert, fish=3, views=3)
    Guest(project)
    assert Query.objects.count() == 20
    assert all(query.crop.label_id in offered(query) for query in Query.objects.all())
    assert not Query.objects.filter(crop__fish__in=Card.objects.values("crop__fish")).exists()


def test_sessions_draw_both_modes(project, expert):
    stock_game(project, expert, species=2, fish=2, mode="")
    guest = Guest(project)
    for _ in range(25):
        guest.start()
    assert {hand.mode for hand in Hand.objects.all()} == {"present", "removed"}


def test_pictures_tell_nothing_and_only_the_next_query_can_be_fetched(project, expert):
    stock_game(project, expert)
    guest = Guest(project)
    first, second = guest.state["queries"]
    assert set(first) == {"id", "number", "picture", "candidates"}
    for shown in (first, second, *first["candidates"]):
        reply = guest.client.get(shown["picture"])
        assert Image.open(BytesIO(reply.content)).size == (320, 320)
        assert b"Genus" not in reply.content + reply.serialize_headers() + shown["picture"].encode()
    third = Query.objects.get(number=3)
    assert guest.client.get(reverse("match:api-query-picture", args=[third.pk])).status_code == 404
    assert guest.client.get(reverse("species:picture", args=[third.crop_id])).status_code == 302


def test_the_first_answer_stands_and_a_reload_resumes(project, expert):
    stock_game(project, expert)
    guest = Guest(project)
    query, second = guest.query, guest.state["queries"][1]
    verdict = guest.choose(query.crop.label)
    for card in (verdict["choice"], None):
        assert guest.send(query.pk, card).json()["verdict"] == verdict
    guest.session.refresh_from_db()
    assert (guest.session.score, game_votes().count()) == (3, 1)
    assert (guest.deal()["answered"], guest.state["queries"][0]) == (1, second)


def test_bad_answers_are_refused_and_cost_nothing(project, expert):
    stock_game(project, expert)
    guest = Guest(project)
    first, second = (query["id"] for query in guest.state["queries"])
    elsewhere = Card.objects.exclude(pk__in=guest.query.candidates).first().pk
    for query, card in [(first, elsewhere), (first, "cod"), (first, 10**30), (second, None)]:
        assert guest.send(query, card).status_code == 400
    assert guest.deal()["answered"] == game_votes().count() == 0


def test_experts_may_disagree_hedge_or_give_a_family(project, expert):
    labels = stock_game(project, expert, species=4, fish=1)
    crops = add_fish(project, 0, 1, tag="hard")
    family = label_for_taxon(project.taxa.create(name="Family0", rank=Rank.FAMILY))
    name_crops(expert, crops, labels[0])
    name_crops(make_member(project, "second", Role.EXPERT), crops, labels[2], labels[0])
    name_crops(make_member(project, "third", Role.EXPERT), crops, family)
    assert [Guest(project).choose(label)["points"] for label in labels] == [3, 1, 1, 0]


def test_players_label_a_crop_that_no_expert_has_seen(project, expert, run_jobs):
    labels = stock_game(project, expert, species=20, fish=1)
    [crop] = add_fish(project, 12, 1, tag="new")
    first = Guest(project)
    assert {label.pk for label in labels[10:15]} < offered(first.query)
    verdict = first.choose(labels[12])
    assert (verdict["points"], verdict["judges"], verdict["species"]) == (1, 0, None)
    assert [Guest(project).choose(labels[number])["points"] for number in (12, 12, 12)] == [3, 3, 3]
    verdict = Guest(project).choose(labels[11])
    assert (verdict["points"], verdict["by_experts"], verdict["species"]["name"]) == (
        0,
        False,
        labels[12].title,
    )
    first.start()
    first.choose(labels[12])
    assert game_votes().count() == 5, "a second go at a fish is not evidence"
    run_jobs()
    crop.refresh_from_db()
    assert (crop.label, crop.gold) == (labels[12], False)


def test_only_open_videos_are_shown_and_closing_one_takes_effect_at_once(project, expert, video):
    labels = stock_game(project, expert, species=3, fish=2)
    private = add_fish(project, 0, 9, tag="filmed", kind=CropKind.BEST, video=video)
    name_crops(expert, private, labels[0])
    Reference.objects.create(label=labels[0], crop=private[0])
    Showing.objects.update(videos=True)
    assert Guest(project).state["total"] == 3
    assert not Card.objects.filter(crop__video=video).exists()

    Opening.objects.create(video=video)
    guest = Guest(project)
    assert guest.state["total"] == 12
    guest.choose(guest.query.crop.label)
    query, card = guest.query, Card.objects.get(crop=private[0])
    Opening.objects.all().delete()
    assert guest.client.get(reverse("match:api-card-picture", args=[card.pk])).status_code == 404
    assert guest.send(query.pk, None).status_code == 404
    assert (guest.deal()["score"], guest.state["answered"]) == (3, 1)
    assert guest.state["queries"]
    assert not Query.objects.filter(verdict__isnull=True, crop__video=video).exists()

    video.delete()
    assert Guest(project).state["total"] == 3, "crops whose video has gone are not uploads"


def test_a_game_carries_on_when_its_species_are_merged(project, expert):
    labels = stock_game(project, expert, species=3, fish=3)
    guest = Guest(project)
    merge_labels(labels[0], labels[1])
    assert len(guest.deal()["queries"][0]["candidates"]) == 2
    assert guest.choose(guest.query.crop.label)["points"] == 3


def test_the_admin_is_told_what_is_missing_at_each_step(project, admin, expert, client):
    client.force_login(admin)
    setup = reverse("match:setup", args=[project.pk])

    def told(words):
        return words in missing_requirements(project)[0] and words in client.get(setup).text

    assert told("no crops yet")
    crops = add_fish(project, 0, 1) + add_fish(project, 1, 1)
    assert told("No crops may be shown")
    client.post(setup, {"videos": "on"})
    assert told("None of the crops")
    client.post(setup, {"uploads": "on"})
    assert told("pictures of 2 species")
    for number, crop in enumerate(crops):
        name_crops(expert, [crop], label_for_taxon(project.taxa.create(name=f"Piscis {number}")))
    assert told("no fish to ask about")
    add_fish(project, 0, 1, tag="new")
    assert missing_requirements(project) == []
    assert "shorter than the usual 50" in client.get(setup).text
    assert "valid choice" in client.post(setup, {"mode": "easy"}).text
    client.post(setup, {})
    assert told("No crops may be shown")
