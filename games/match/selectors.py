"""What a player's browser is told. Nothing here names a crop, or depends on an open query's answer."""

from typing import Any

from django.db.models import F, QuerySet
from django.urls import reverse

from games.match.models import Card, Hand
from games.match.rules.scoring import MOST_POINTS

AHEAD = 2  # the query in play, and the next for preloading


def cards_of(hand: int) -> QuerySet[Card, Any]:
    taxon = {field: F(f"label__taxon__{field}") for field in ("name", "common_name", "family")}
    return Card.objects.filter(hand=hand).annotate(**taxon).values_list("pk", "label", *taxon, named=True)


def card_json(card: Any) -> dict[str, Any]:
    """Serialize a row with a card's id and its species' names."""
    return {
        "id": card.pk,
        "picture": reverse("match:api-card-picture", args=[card.pk]),
        "name": card.name,
        "common_name": card.common_name,
        "family": card.family,
    }


def state(hand: Hand) -> dict[str, Any]:
    queries = [*hand.queries.values_list("pk", "number", "candidates", "verdict", named=True)]
    verdicts = [query.verdict for query in queries if query.verdict is not None]
    coming = queries[len(verdicts) :][:AHEAD]
    cards = {card.pk: card for card in cards_of(hand.pk)}
    known = [each for each in verdicts if each["by_experts"] and each["choice"] and each["species"]]
    return {
        "total": len(queries),
        "answered": len(verdicts),
        "score": sum(each["points"] for each in verdicts),
        "recognised": len({each["species"]["name"] for each in known if each["points"] == MOST_POINTS}),
        "helped": sum(not each["by_experts"] for each in verdicts),
        "queries": [
            {
                "id": query.pk,
                "number": query.number,
                "picture": reverse("match:api-query-picture", args=[query.pk]),
                "candidates": [card_json(cards[pk]) for pk in query.candidates],
            }
            for query in coming
        ],
    }
