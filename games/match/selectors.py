"""What a player's browser is told. Nothing here names a crop, or depends on an open query's answer."""

from dataclasses import dataclass
from typing import Any

from django.db.models import F
from django.urls import reverse

from games.match.models import Hand
from games.match.rules import MAX_POINTS

QUERIES_AHEAD = 2  # the query in play, and the next for preloading


@dataclass
class HandRows:
    """A hand's queries in order, and its cards by id. They are read once for a whole request."""

    queries: list[Any]
    cards: dict[int, Any]

    @classmethod
    def read(cls, hand: Hand) -> "HandRows":
        queries = hand.queries.values_list("pk", "number", "crop", "candidates", "verdict", named=True)
        taxon = {field: F(f"label__taxon__{field}") for field in ("name", "common_name", "family", "rank")}
        columns = "pk", "label", "crop", "label__merged_into", *taxon
        cards = hand.cards.annotate(**taxon).values_list(*columns, named=True)
        return cls([*queries], {card.pk: card for card in cards})

    @property
    def unanswered(self) -> list[Any]:
        return [query for query in self.queries if query.verdict is None]

    def record_verdict(self, query_id: int, verdict: dict[str, Any]) -> None:
        self.queries = [row._replace(verdict=verdict) if row.pk == query_id else row for row in self.queries]


def card_json(card: Any) -> dict[str, Any]:
    """Serialize a row with a card's id and its species' names."""
    return {
        "id": card.pk,
        "picture": reverse("match:api-card-picture", args=[card.pk]),
        "name": card.name,
        "common_name": card.common_name,
        "family": card.family,
    }


def hand_state(rows: HandRows) -> dict[str, Any]:
    verdicts = [query.verdict for query in rows.queries if query.verdict is not None]
    known = [each for each in verdicts if each["by_experts"] and each["choice"] and each["species"]]
    return {
        "total": len(rows.queries),
        "answered": len(verdicts),
        "score": sum(each["points"] for each in verdicts),
        "recognised": len({each["species"]["name"] for each in known if each["points"] == MAX_POINTS}),
        "helped": sum(not each["by_experts"] for each in verdicts),
        "queries": [
            {
                "id": query.pk,
                "number": query.number,
                "picture": reverse("match:api-query-picture", args=[query.pk]),
                "candidates": [card_json(rows.cards[pk]) for pk in query.candidates],
            }
            for query in rows.unanswered[:QUERIES_AHEAD]
        ],
    }
