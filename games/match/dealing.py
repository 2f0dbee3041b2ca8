"""Dealing a session its queries, and dealing the rest again if the game's stock changes under it."""

from random import Random

from django.db import transaction
from django.db.models import Count, QuerySet

from annotator.projects.models import Rank
from annotator.species.models import GameMode, Source, Vote
from games.match import judges, likeness, stock
from games.match.models import Card, Hand, Query
from games.match.rules import candidates, queries
from games.match.rules.scoring import right_answers
from games.match.selectors import AHEAD, HandRows
from games.models import Session
from games.scores import lock

LEAST_SPECIES = 2


def unanswered(hand: Hand | int) -> QuerySet[Query]:
    return Query.objects.filter(hand=hand, verdict__isnull=True)


def coming(hand: int) -> QuerySet[Query, int]:
    """The ids of the open queries that the player has been sent."""
    return unanswered(hand).values_list("pk", flat=True)[:AHEAD]


def answered_by(user: int, arcade: int) -> QuerySet[Query]:
    """In any of their sessions."""
    theirs = Query.objects.filter(hand__session__user=user, hand__session__arcade=arcade)
    return theirs.filter(verdict__isnull=False)


def is_stale(hand: Hand, rows: HandRows) -> bool:
    """Whether what is left to play has a picture that may not be shown, or a species that has gone."""
    if not rows.unanswered:
        return False
    if any(card.rank != Rank.SPECIES or card.label__merged_into for card in rows.cards.values()):
        return True
    crops = {each.crop for each in (*rows.unanswered, *rows.cards.values())}
    return stock.showable(hand.session.arcade.project_id).filter(pk__in=crops).count() < len(crops)


def deal(session: Session, rng: Random) -> Hand:
    """The session's hand, dealt now if it is missing or stale. Repeating this is harmless."""
    project = session.arcade.project
    hand = Hand.objects.filter(session=session).first()
    if hand and not is_stale(hand, HandRows.read(hand)):
        return hand
    mode = hand.mode if hand else stock.showing_of(project).mode or rng.choice(GameMode.values)
    pictured = stock.portraits(project)
    offers = _offers(session, pictured, mode, rng) if len(pictured) >= LEAST_SPECIES else {}
    with transaction.atomic():
        lock(session)
        hand, is_new = Hand.objects.get_or_create(session=session, defaults={"mode": mode})
        if is_new or is_stale(hand, HandRows.read(hand)):
            _store(hand, pictured, offers, rng)
    return hand


def _offers(session: Session, pictured: dict[int, int], mode: str, rng: Random) -> dict[int, list[int]]:
    """The crops still to be asked, in order, each with its candidate species."""
    project = session.arcade.project
    crops = _crops(session, pictured, rng)
    opinions = judges.experts(crops, stock.meanings(project, pictured))
    right = {crop: right_answers(opinions[crop]) for crop in crops}
    removing = mode == GameMode.REMOVED
    count = candidates.places(len(pictured), removing=removing)
    gold = [crop for crop in crops if right[crop]]
    removable = [crop for crop in gold if len(pictured) - len(right[crop]) >= count]
    removed = candidates.removals(removable, len(gold), rng) if removing else set()
    shares, rankings = (
        likeness.cluster_shares(crops, pictured),
        likeness.rankings(project, crops, pictured, rng),
    )
    return {
        crop: candidates.offer(rankings[crop], shares[crop], count, rng, right[crop], removed=crop in removed)
        for crop in crops
    }


def _crops(session: Session, pictured: dict[int, int], rng: Random) -> list[int]:
    project = session.arcade.project
    earlier = list(answered_by(session.user_id, session.arcade_id).values_list("hand__session", "crop__fish"))
    done = [fish for played_in, fish in earlier if played_in == session.pk]
    played = Vote.objects.filter(crop__project=project, source=Source.GAME)
    votes = dict(played.values_list("crop").annotate(Count("pk")))
    rows = stock.askable(project, pictured).values_list("pk", "fish", "label", "cluster", "gold")
    prospects = [
        queries.Prospect(pk, fish, (label, None if label else cluster), gold, votes.get(pk, 0))
        for pk, fish, label, cluster, gold in rows
        if fish not in done
    ]
    chosen = queries.choose(prospects, {fish for _, fish in earlier}, queries.QUERIES - len(done), rng)
    return [each.crop for each in chosen]


def _store(hand: Hand, pictured: dict[int, int], offers: dict[int, list[int]], rng: Random) -> None:
    unanswered(hand).delete()
    hand.cards.all().delete()
    # Shuffled, so that a card's id says nothing of how early or often its species was named.
    labels = rng.sample(sorted(pictured), len(pictured))
    cards = Card.objects.bulk_create(Card(hand=hand, label_id=pk, crop_id=pictured[pk]) for pk in labels)
    card_of = {card.label_id: card.pk for card in cards}
    first = hand.queries.count() + 1
    Query.objects.bulk_create(
        [
            Query(hand=hand, number=number, crop_id=crop, candidates=[card_of[pk] for pk in offered])
            for number, (crop, offered) in enumerate(
                list(offers.items())[: queries.QUERIES + 1 - first], first
            )
        ]
    )
