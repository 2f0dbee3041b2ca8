"""Scoring an answer, once, and casting it as a vote."""

from typing import Any

from django.db import transaction
from django.http import Http404

from annotator.core.errors import InputError
from annotator.species.models import Answer, Crop, Source, Vote
from annotator.species.votes import cast
from games.match import dealing, judges, selectors, stock
from games.match.models import Query
from games.match.rules import scoring
from games.match.selectors import HandRows
from games.models import Session
from games.scores import add_points, lock


@transaction.atomic
def answer(query: Query, card: int | None) -> tuple[dict[str, Any], HandRows]:
    """Score the choice of a card, or of "others" if `card` is None.

    Returns the verdict, and the hand as it then stands. Only the first answer to a query counts.
    """
    hand, session = query.hand, query.hand.session
    lock(session)
    rows = HandRows.read(hand)
    stored = next((row for row in rows.queries if row.pk == query.pk), None)
    if stored and stored.verdict is not None:
        return stored.verdict, rows
    if not stored or dealing.is_stale(hand, rows):
        raise Http404
    if rows.unanswered[0].pk != query.pk:
        raise InputError("Answer the fish before this one first.")
    if card is not None and card not in query.candidates:
        raise InputError("Choose one of the species on offer, or Others.")
    offered = [rows.cards[pk].label for pk in query.candidates]
    choice = None if card is None else rows.cards[card].label
    cards = {each.label: each for each in rows.cards.values()}
    verdict = {"choice": card, **_judge(session, stored.crop, cards, offered, choice)}
    # Someone who has already been told what this fish is casts no vote on it.
    fish = Crop.objects.filter(pk=stored.crop).values("fish")
    if not dealing.answered_by(session.user_id, session.arcade_id).filter(crop__fish__in=fish).exists():
        vote = Vote(
            crop_id=stored.crop,
            answer=Answer.IS if choice else Answer.NONE,
            label_id=choice,
            source=Source.GAME,
            mode=hand.mode,
            candidates=offered,
        )
        cast(session.user, [vote], f"match-{session.pk}")
    Query.objects.filter(pk=query.pk).update(verdict=verdict)
    rows.record_verdict(query.pk, verdict)
    add_points(session, verdict["points"])
    return verdict, rows


def _judge(
    session: Session, crop: int, cards: dict[int, Any], offered: list[int], choice: int | None
) -> dict[str, Any]:
    meanings = stock.meanings(session.arcade.project, cards)
    experts = judges.experts([crop], meanings)[crop]
    opinions = experts or judges.other_players(crop, session.user, meanings)
    backing = {each: scoring.agreeing(each, offered, opinions) for each in (*offered, None)}
    # Among equally right species, show the player's own choice first, and then those that were on offer.
    right = sorted(scoring.right_answers(opinions), key=lambda pk: (pk != choice, pk not in offered, pk))
    if sum(not opinion for opinion in opinions) > max(scoring.tally(opinions).values(), default=0):
        right = []
    described = [selectors.card_json(cards[pk]) for pk in right]
    return {
        "points": scoring.points(choice, offered, opinions),
        "by_experts": bool(experts),
        "judges": len(opinions),
        "support": [{"card": pk and cards[pk].pk, "judges": count} for pk, count in backing.items() if count],
        "species": described[0] if described else None,
        "also": [each["name"] for each in described[1:]],
    }
