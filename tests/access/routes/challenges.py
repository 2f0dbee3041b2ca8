from django.core.files.base import ContentFile
from django.utils import timezone

from tests.access.table import ADMIN, ANYONE, PLAYER, SITE_ADMIN, Only

TAKING_PART = Only(PLAYER, ADMIN, SITE_ADMIN)  # the player has joined

ROUTES = {
    "challenges:list": {"GET": ADMIN},
    "challenges:new-ranked": {"GET": ADMIN, "POST": ADMIN},
    "challenges:new-fish": {"GET": ADMIN, "POST": ADMIN},
    "challenges:manage": {"GET": ADMIN},
    "challenges:edit": {"GET": ADMIN, "POST": ADMIN},
    "challenges:act": {"POST": ADMIN},
    "challenges:participants": {"GET": ADMIN},
    "challenges:bar": {"POST": ADMIN},
    "challenges:join": {"GET": ANYONE, "POST": ANYONE},
    "challenges:detail": {"GET": TAKING_PART},
    "challenges:download": {"GET": TAKING_PART},
    "challenges:run": {"GET": TAKING_PART},
    "challenges:submit": {"POST": Only(PLAYER)},
}


def populate(world):
    challenge = world.project.challenges.create(
        task="fish", title="Count", deadline=timezone.now(), run_limit=3, published=True
    )
    challenge.test.save("test.zip", ContentFile(b"PK"))
    participant = challenge.participants.create(user=world.users[PLAYER])
    world.arguments |= {
        "challenge_id": challenge.pk,
        "participant_id": participant.pk,
        ("challenges:run", "run_id"): participant.runs.create(name="First").pk,
        ("challenges:join", "token"): challenge.token,
        ("challenges:new-ranked", "task"): "birds",
        ("challenges:download", "side"): "test",
    }
