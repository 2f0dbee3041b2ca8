"""A stand-in game, so that the lobby is tested apart from any real one."""

from django.test import Client

from annotator.projects.models import User
from games import registry
from games.lobby import start_session
from games.models import Session
from games.scores import add_points


def only_game(monkeypatch, missing=()):
    for name in list(registry.registered_games):
        monkeypatch.delitem(registry.registered_games, name)
    game = registry.Game(
        "tag", "Fish Tag", "Tag the fish.", "games:leave", lambda _: list(missing), "projects:species"
    )
    monkeypatch.setitem(registry.registered_games, "tag", game)


def guest_plays(link, points=0):
    client = Client()
    assert client.post(f"{link.path}start/", {"game": "tag"}).status_code == 302
    session = Session.objects.latest("pk")
    add_points(session, points)
    return client, session


def scored(arcade, username, points, event=None):
    session = start_session(arcade, User.objects.get_or_create(username=username)[0], "tag", event)
    add_points(session, points)
    return session
