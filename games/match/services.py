"""Deals a session its queries, and scores each answer once and casts it as a vote.

A query's candidates are the species that its crop is near, by cluster and by appearance. If the game's stock
changes during a session, the rest is dealt again.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import partial
from random import Random
from typing import Any

import numpy as np
from django.core.cache import cache
from django.db import transaction
from django.db.models import Count, F, QuerySet, Window
from django.db.models.functions import RowNumber
from django.http import Http404
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from annotator.core.annotation import Ints
from annotator.core.errors import InputError
from annotator.projects.models import Project, Rank
from annotator.species.models import Crop, GameMode, Vote, VoteAnswer, VoteSource
from annotator.species.selectors import unpack_points
from annotator.species.votes import cast_votes
from games.match import rules, selectors, stock
from games.match.models import Card, Hand, Query
from games.match.rules import right_answers
from games.match.selectors import QUERIES_AHEAD, HandRows
from games.match.stock import MIN_SPECIES
from games.models import Session
from games.scores import add_points, lock_session


def unanswered_queries(hand: Hand | int) -> QuerySet[Query]:
    return Query.objects.filter(hand=hand, verdict__isnull=True)


def sent_query_ids(hand: int) -> QuerySet[Query, int]:
    """The ids of the open queries that the player has been sent."""
    return unanswered_queries(hand).values_list("pk", flat=True)[:QUERIES_AHEAD]


def queries_answered_by(user: int, arcade: int) -> QuerySet[Query]:
    """In any of their sessions."""
    theirs = Query.objects.filter(hand__session__user=user, hand__session__arcade=arcade)
    return theirs.filter(verdict__isnull=False)


def is_hand_stale(hand: Hand, rows: HandRows) -> bool:
    """Whether what is left to play has a picture that may not be shown, or a species that has gone."""
    if not rows.unanswered:
        return False
    if any(card.rank != Rank.SPECIES or card.label__merged_into for card in rows.cards.values()):
        return True
    crops = {each.crop for each in (*rows.unanswered, *rows.cards.values())}
    return stock.showable_crops(hand.session.arcade.project_id).filter(pk__in=crops).count() < len(crops)


def deal_hand(session: Session, rng: Random) -> Hand:
    """The session's hand, dealt now if it is missing or stale. Repeating this is harmless."""
    project = session.arcade.project
    hand = Hand.objects.filter(session=session).first()
    if hand and not is_hand_stale(hand, HandRows.read(hand)):
        return hand
    mode = hand.mode if hand else stock.project_showing(project).mode or rng.choice(GameMode.values)
    pictured = stock.species_portraits(project)
    offers = _plan_queries(session, pictured, mode, rng) if len(pictured) >= MIN_SPECIES else {}
    with transaction.atomic():
        lock_session(session)
        hand, is_new = Hand.objects.get_or_create(session=session, defaults={"mode": mode})
        if is_new or is_hand_stale(hand, HandRows.read(hand)):
            _store_hand(hand, pictured, offers, rng)
    return hand


def _plan_queries(session: Session, pictured: dict[int, int], mode: str, rng: Random) -> dict[int, list[int]]:
    """The crops still to be asked, in order, each with its candidate species."""
    project = session.arcade.project
    crops = _choose_crops(session, pictured, rng)
    opinions = stock.expert_opinions(crops, stock.species_by_label(project, pictured))
    right = {crop: right_answers(opinions[crop]) for crop in crops}
    removing = mode == GameMode.REMOVED
    count = rules.candidate_count(len(pictured), removing=removing)
    gold = [crop for crop in crops if right[crop]]
    removable = [crop for crop in gold if len(pictured) - len(right[crop]) >= count]
    removed = rules.choose_removals(removable, len(gold), rng) if removing else set()
    shares, rankings = (
        cluster_shares(crops, pictured),
        rank_species(project, crops, pictured, rng),
    )
    return {
        crop: rules.choose_candidates(
            rankings[crop], shares[crop], count, rng, right[crop], removed=crop in removed
        )
        for crop in crops
    }


def _choose_crops(session: Session, pictured: dict[int, int], rng: Random) -> list[int]:
    project = session.arcade.project
    earlier = list(
        queries_answered_by(session.user_id, session.arcade_id).values_list("hand__session", "crop__fish")
    )
    done = [fish for played_in, fish in earlier if played_in == session.pk]
    played = Vote.objects.filter(crop__project=project, source=VoteSource.GAME)
    votes = dict(played.values_list("crop").annotate(Count("pk")))
    rows = stock.askable_crops(project, pictured).values_list("pk", "fish", "label", "cluster", "gold")
    prospects = [
        rules.AskableCrop(pk, fish, (label, None if label else cluster), gold, votes.get(pk, 0))
        for pk, fish, label, cluster, gold in rows
        if fish not in done
    ]
    chosen = rules.choose_queries(
        prospects, {fish for _, fish in earlier}, rules.QUERIES_PER_SESSION - len(done), rng
    )
    return [each.crop for each in chosen]


def _store_hand(hand: Hand, pictured: dict[int, int], offers: dict[int, list[int]], rng: Random) -> None:
    unanswered_queries(hand).delete()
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
                list(offers.items())[: rules.QUERIES_PER_SESSION + 1 - first], first
            )
        ]
    )


EXEMPLARS = 40  # of each species, so that a common one is not nearest to everything
EXEMPLAR_CACHE_SECONDS = 30


def cluster_shares(crops: Collection[int], species: Collection[int]) -> dict[int, Counter[int]]:
    """For each crop, how many of its cluster's crops each species has."""
    cluster_of = dict(Crop.objects.filter(pk__in=crops).values_list("pk", "cluster"))
    mates = Crop.objects.filter(cluster__in=cluster_of.values(), label__in=species, bad=False)
    shares: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for cluster, label, count in mates.values_list("cluster", "label").annotate(Count("pk")):
        shares[cluster][label] = count
    return {crop: shares[cluster] for crop, cluster in cluster_of.items()}


def _clustered_crops(project: Project) -> QuerySet[Crop]:
    return project.crops.filter(cluster__isnull=False, bad=False)


def _exemplars(project: Project, species: Collection[int]) -> tuple[Ints, NDArray[np.float32]]:
    """The species and the points of a sample of each species' crops."""
    # Ordering by digest is as good as random, and spreads the exemplars over many fish.
    place = Window(RowNumber(), partition_by=F("label"), order_by=["-gold", "digest"])
    named = _clustered_crops(project).filter(label__in=species)
    ids = list(named.annotate(place=place).filter(place__lte=EXEMPLARS).values_list("pk", flat=True))
    rows = list(named.filter(pk__in=ids).values_list("label", "point"))
    return np.array([label for label, _ in rows], np.int64), unpack_points(point for _, point in rows)


def rank_species(
    project: Project, crops: Collection[int], species: Collection[int], rng: Random
) -> dict[int, list[int]]:
    """For each crop, all the species in order of their nearest exemplar.

    The order is random for a crop or a species that has no point yet.
    """
    key = f"match-exemplars:{project.pk}:{hash(frozenset(species))}"
    exemplars: Any = cache.get_or_set(key, partial(_exemplars, project, species), EXEMPLAR_CACHE_SECONDS)
    labels, points = exemplars
    asked = (
        dict(_clustered_crops(project).filter(pk__in=crops).values_list("pk", "point")) if len(labels) else {}
    )
    distances = dict(zip(asked, cdist(unpack_points(asked.values()), points), strict=True)) if asked else {}
    found = {}
    for crop in crops:
        nearest = labels[distances[crop].argsort()].tolist() if crop in asked else []
        found[crop] = list(dict.fromkeys(nearest + rng.sample(sorted(species), len(species))))
    return found


@transaction.atomic
def answer_query(query: Query, card: int | None) -> tuple[dict[str, Any], HandRows]:
    """Score the choice of a card, or of "others" if `card` is None.

    Returns the verdict, and the hand as it then stands. Only the first answer to a query counts.
    """
    hand, session = query.hand, query.hand.session
    lock_session(session)
    rows = HandRows.read(hand)
    stored = next((row for row in rows.queries if row.pk == query.pk), None)
    if stored and stored.verdict is not None:
        return stored.verdict, rows
    if not stored or is_hand_stale(hand, rows):
        raise Http404
    if rows.unanswered[0].pk != query.pk:
        raise InputError("Answer the fish before this one first.")
    if card is not None and card not in query.candidates:
        raise InputError("Choose one of the species on offer, or Others.")
    offered = [rows.cards[pk].label for pk in query.candidates]
    choice = None if card is None else rows.cards[card].label
    cards = {each.label: each for each in rows.cards.values()}
    verdict = {"choice": card, **_judge_choice(session, stored.crop, cards, offered, choice)}
    # Someone who has already been told what this fish is casts no vote on it.
    fish = Crop.with_deleted.filter(pk=stored.crop).values("fish")
    if not queries_answered_by(session.user_id, session.arcade_id).filter(crop__fish__in=fish).exists():
        vote = Vote(
            crop_id=stored.crop,
            answer=VoteAnswer.IS if choice else VoteAnswer.NONE,
            label_id=choice,
            source=VoteSource.GAME,
            mode=hand.mode,
            candidates=offered,
        )
        cast_votes(session.user, [vote], f"match-{session.pk}")
    Query.objects.filter(pk=query.pk).update(verdict=verdict)
    rows.record_verdict(query.pk, verdict)
    add_points(session, verdict["points"])
    return verdict, rows


def _judge_choice(
    session: Session, crop: int, cards: dict[int, Any], offered: list[int], choice: int | None
) -> dict[str, Any]:
    meanings = stock.species_by_label(session.arcade.project, cards)
    experts = stock.expert_opinions([crop], meanings)[crop]
    opinions = experts or stock.player_opinions(crop, session.user, meanings)
    backing = {each: rules.count_agreeing(each, offered, opinions) for each in (*offered, None)}
    # Among equally right species, show the player's own choice first, and then those that were on offer.
    right = sorted(rules.right_answers(opinions), key=lambda pk: (pk != choice, pk not in offered, pk))
    if sum(not opinion for opinion in opinions) > max(rules.count_opinions(opinions).values(), default=0):
        right = []
    described = [selectors.card_json(cards[pk]) for pk in right]
    return {
        "points": rules.choice_points(choice, offered, opinions),
        "by_experts": bool(experts),
        "judges": len(opinions),
        "support": [{"card": pk and cards[pk].pk, "judges": count} for pk, count in backing.items() if count],
        "species": described[0] if described else None,
        "also": [each["name"] for each in described[1:]],
    }
