"""Scoring an answer, once, and casting it as a vote."""

from typing import Any

from django.db import transaction
from django.http import Http404

from annotator.core.errors import InputError
from annotator.species.models import Answer, Source, Vote
from annotator.species.votes import cast
from games.match import dealing, judges, selectors, stock
from games.match.models import Query
from games.match.rules import scoring
from games.models import Session
from games.scores import add_points, lock


@transaction.atomic
def answer(query: Query, card: int | None) -> dict[str, Any]:
    """Score the choice of a card, or of "others" if `card` is None.

    Only the first answer to a query counts.
    """
    hand, session = query.hand, query.hand.session
    lock(session)
    stored = Query.objects.filter(pk=query.pk).select_related("crop").only("verdict", "crop__fish").first()
    if stored and stored.verdict is not None:
        return dict(stored.verdict)
    if not stored or not stored.crop or dealing.is_stale(hand):
        raise Http404
    if dealing.coming(hand.pk)[0] != query.pk:
        raise InputError("Answer the fish before this one first.")
    if card is not None and card not in query.candidates:
        raise InputError("Choose one of the species on offer, or Others.")
    cards = {each.label: each for each in selectors.cards_of(hand.pk) if each.label}
    label_of: dict[int | None, int] = {each.pk: label for label, each in cards.items()}
    offered, choice = [label_of[pk] for pk in query.candidates], label_of.get(card)
    query.verdict = {"choice": card, **_judge(session, stored.crop.pk, cards, offered, choice)}
    # Someone who has already been told what this fish is casts no vote on it.
    if (
        not dealing.answered_by(session.user_id, session.arcade_id)
        .filter(crop__fish=stored.crop.fish)
        .exists()
    ):
        vote = Vote(
            crop=stored.crop,
            answer=Answer.IS if choice else Answer.NONE,
            label_id=choice,
            source=Source.GAME,
            mode=hand.mode,
            candidates=offered,
        )
        cast(session.user, [vote], f"match-{session.pk}")
    query.save(update_fields=["verdict"])
    add_points(session, query.verdict["points"])
    return dict(query.verdict)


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
