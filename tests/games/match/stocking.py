"""Generated crops for the matching game, and a scripted player of its API."""

from io import BytesIO

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.test import Client
from django.urls import reverse
from PIL import Image

from annotator.species.labels import label_for_taxon
from annotator.species.models import Crop, Vote, VoteSource
from annotator.species.votes import cast_votes
from games.access import get_or_create_arcade
from games.match.models import Card, Query, Showing
from games.models import Session


def add_fish(project, number, count, views=1, tag="known", **fields):
    """Fish of one species: a plain colour, and points near `number` on a line."""
    Image.new("RGB", (40 + number, 30), (20 * number % 256, 90, 200)).save(
        body := BytesIO(), "JPEG", comment=f"Genus{number}"
    )
    image = default_storage.save(f"crops/Genus{number}.jpg", ContentFile(body.getvalue()))
    cluster = project.clusters.create()
    return Crop.objects.bulk_create(
        Crop(
            project=project,
            fish=f"{tag}-{number}-{fish}",
            name=f"Genus{number}/{fish}-{view}.jpg",
            image=image,
            cluster=cluster,
            point=np.array([number, fish / 100], "<f4").tobytes(),
            **fields,
        )
        for fish in range(count)
        for view in range(views)
    )


def name_crops(expert, crops, label, alternative=None):
    votes = [
        Vote(crop=crop, label=label, alternative=alternative, source=VoteSource.EXPERT) for crop in crops
    ]
    cast_votes(expert, votes, "test")


def stock_game(project, expert, species=10, fish=7, views=1, mode="present", **fields):
    labels = []
    for number in range(species):
        taxon = project.taxa.create(name=f"Genus{number} piscis", family=f"Family{number // 2}")
        labels.append(label_for_taxon(taxon))
        name_crops(expert, add_fish(project, number, fish, views, **fields), labels[-1])
    Showing.objects.update_or_create(project=project, defaults={"uploads": True, "mode": mode})
    return labels


class Guest:
    def __init__(self, project):
        self.arcade, self.client = get_or_create_arcade(project), Client()
        self.arcade.open = True
        self.arcade.save()
        self.start()

    def start(self):
        assert self.client.post(f"{self.arcade.path}start/", {"game": "match"}).status_code == 302
        self.session = Session.objects.latest("pk")
        self.deal()

    def deal(self):
        self.state = self.client.post(reverse("match:api-deal", args=[self.session.pk])).json()
        return self.state

    @property
    def query(self):
        return Query.objects.get(pk=self.state["queries"][0]["id"])

    def send(self, query_id, card):
        return self.client.post(
            reverse("match:api-answer", args=[query_id]), {"card": card}, "application/json"
        )

    def choose(self, label):
        """That species if it is on offer, and else "others"."""
        query = self.query
        card = Card.objects.filter(pk__in=query.candidates, label=label).first()
        reply = self.send(query.pk, card and card.pk).json()
        self.state = reply["state"]
        return reply["verdict"]
