"""Screens and labels as the browser gets them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from annotator.core.cleaning import rank_labels
from annotator.core.errors import InputError
from annotator.species import selectors
from annotator.species.cleaning.models import CleaningScreen
from annotator.species.cleaning.state import State
from annotator.species.models import Crop, Label


def labels_json(labels: Sequence[Label]) -> list[dict[str, Any]]:
    pictures = selectors.pictures_of(labels)
    return [
        {
            "id": label.pk,
            "name": label.title,
            "pictures": [selectors.picture_url(crop.pk) for crop in pictures[label.pk]],
        }
        for label in labels
    ]


def screen_json(screen: CleaningScreen, state: State) -> dict[str, Any]:
    crops = Crop.objects.only("video").in_bulk(screen.crops)
    first = screen.crops[0]
    if first not in crops or first not in state.ids:
        raise InputError("This screen's crops have been removed or are being regrouped. Reload the page.")
    likeliest = rank_labels(state.known, int(np.searchsorted(state.ids, first))).tolist()
    place = {label: number for number, label in enumerate(likeliest)}
    labels = sorted(selectors.labels(screen.project), key=lambda label: place.get(label.pk, len(place)))
    return {
        "id": screen.pk,
        "mode": screen.mode,
        "representative": selectors.crop_json(crops[first]),
        "crops": [selectors.crop_json(crops[pk]) for pk in screen.crops[1:] if pk in crops],
        "labels": labels_json(labels),
        "proposed": likeliest[0] if likeliest else None,
        "second_opinion": screen.second_opinion,
    }
