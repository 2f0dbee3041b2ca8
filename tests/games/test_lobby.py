from datetime import timedelta

import pytest
from django.core.cache import cache
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from annotator.best.quality.dashboard import quality_by_person
from annotator.common.rate_limits import LocalRateLimit
from annotator.core.annotation import Annotation
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruthKind
from annotator.projects.models import Role, Tally, User
from annotator.projects.rate_limits import RateLimit
from games import guests, registry
from games.lobby import CREATURES, MOODS, random_nickname
from games.models import Arcade, Session
from games.scores import game_leaderboard
from tests.factories import make_member
from tests.games.lobby import guest_plays, only_game, scored

PASSWORD = "tide-pool-77"


@pytest.fixture
def arcade(project, monkeypatch):
    only_game(monkeypatch)
    return Arcade.objects.create(project=project, open=True)


def board_status(client, session):
    return client.get(reverse("games:api-board", args=[session.pk])).status_code


def played(video, user):
    work = store.write_ground_truth(
        video, Annotation([]), author=user, kind=GroundTruthKind.PLAYED, submitted=True
    )
    store.publish_ground_truths([work])
    return work


def test_looking_creates_nothing_and_one_tap_makes_one_guest(arcade, client):
    for page in ("", "sign-up/", "sign-in/", "screen/"):
        assert client.get(arcade.path + page, follow=True).status_code == 200
    assert not User.objects.exists()
    for _ in range(2):
        client.post(f"{arcade.path}start/", {"game": "tag"})
    guest = User.objects.get()
    assert guest.is_guest and not guest.has_usable_password()
    assert guest.game_sessions.count() == 2


@pytest.mark.parametrize(("game", "missing"), [("nothing", []), ("tag", ["Open a video."])])
def test_a_game_that_cannot_be_played_makes_no_guest(arcade, client, monkeypatch, game, missing):
    only_game(monkeypatch, missing)
    assert client.post(f"{arcade.path}start/", {"game": game}).status_code == 400
    assert not User.objects.exists()
    assert "Open a video." not in client.get(arcade.path).text


def test_a_guest_reaches_only_their_own_game(arcade, video):
    (client, mine), (_, other) = guest_plays(arcade), guest_plays(arcade)
    assert (board_status(client, mine), board_status(client, other)) == (200, 404)
    assert client.get(reverse("games:index", args=[arcade.project_id])).status_code == 404
    assert client.get("/api/projects/").status_code == 401
    for response in (client.get("/"), client.get("/account/"), client.post("/account/token/")):
        assert response.url.startswith("/sign-in/")
    played(video, mine.user)
    assert not arcade.project.memberships.exists() and not quality_by_person(arcade.project)


@pytest.mark.parametrize("action", ["close", "renew"])
def test_closing_or_renewing_the_link_ends_guests_games_but_not_members(arcade, admin, client, action):
    visitor, session = guest_plays(arcade)
    own = scored(arcade, admin.username, 5)
    client.force_login(admin)
    client.post(reverse("games:change-link", args=[arcade.project_id]), {"action": action})
    assert visitor.get(arcade.path).status_code == 404
    assert visitor.get(session.lobby_path).status_code == 403
    assert board_status(client, own) == 200


def test_signing_up_keeps_the_scores_and_gives_no_role(arcade):
    client, session = guest_plays(arcade, 40)
    form = {"username": "ana", "password1": PASSWORD, "password2": "mistyped"}
    assert client.post(f"{arcade.path}sign-up/", form).status_code == 200
    assert User.objects.get().is_guest
    client.post(f"{arcade.path}sign-up/", form | {"password2": PASSWORD})
    assert [(place.name, place.score) for place in game_leaderboard(arcade, "tag").by_total.top] == [
        ("ana", 40)
    ]
    assert board_status(client, session) == 200
    assert Client().login(username="ana", password=PASSWORD)
    assert arcade.path in client.get("/").text
    assert not arcade.project.memberships.exists()


def test_signing_in_moves_scores_and_plays_to_the_account(arcade, video):
    account = User.objects.create_user("ana", password=PASSWORD)
    scored(arcade, "ana", 10)
    client, session = guest_plays(arcade, 40)
    work = played(video, session.user)
    client.post(f"{arcade.path}sign-in/", {"username": "Ana", "password": "wrong"})
    assert account.game_sessions.count() == 1
    client.post(f"{arcade.path}sign-in/", {"username": "Ana", "password": PASSWORD})
    work.refresh_from_db()
    assert work.author == account
    assert [(place.name, place.score) for place in game_leaderboard(arcade, "tag").by_total.top] == [
        ("ana", 50)
    ]
    assert board_status(client, session) == 200


def test_boards_rank_best_sessions_and_totals_with_ties_and_own_place(arcade):
    for number in range(11):
        scored(arcade, f"p{number}", 100 - number // 2)
    scored(arcade, "idle", 0)
    scored(arcade, "steady", 60)
    user = scored(arcade, "steady", 60).user
    found = game_leaderboard(arcade, "tag", user=user)
    assert [place.rank for place in found.by_session.top] == [1, 1, 3, 3, 5, 5, 7, 7, 9, 9]
    assert (found.by_session.own.rank, found.by_session.own.score, found.players) == (12, 60, 12)
    assert found.by_total.own == found.by_total.top[0] and found.by_total.own.score == 120


def test_a_hidden_name_becomes_a_nickname(arcade, admin, client):
    scored(arcade, "rude", 10)
    assert ">rude<" in Client().get(arcade.path).text
    client.force_login(admin)
    client.post(reverse("games:hide-name", args=[arcade.players.get().pk]))
    page = Client().get(arcade.path).text
    assert ">rude<" not in page and arcade.players.get().nickname in page


def test_nicknames_never_run_out():
    taken = {f"{mood} {creature}" for mood in MOODS.split() for creature in CREATURES.split()}
    assert random_nickname(taken).removesuffix(" 2") in taken and random_nickname(taken) not in taken


def test_a_crowd_shares_an_address_up_to_the_limit_which_then_lapses(arcade, monkeypatch):
    monkeypatch.setattr(guests, "NEW_GUESTS", RateLimit("guests", 3, 600))
    monkeypatch.setattr(guests, "IN_GAME", LocalRateLimit("in game", 2, 60))
    crowd = [guest_plays(arcade) for _ in range(3)]
    assert Client().post(f"{arcade.path}start/", {"game": "tag"}).status_code == 429
    assert Session.objects.count() == User.objects.count() == 3
    for client, session in crowd:
        assert [board_status(client, session) for _ in range(3)] == [200, 200, 429]
    Tally.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    guest_plays(arcade)


def test_a_player_lands_on_the_games_and_needs_no_public_link(arcade, client):
    Arcade.objects.update(open=False)
    client.force_login(make_member(arcade.project, "pia", Role.PLAYER))
    page = client.get(reverse("projects:home", args=[arcade.project_id]), follow=True)
    assert "Play Fish Tag" in page.text and arcade.token not in page.text
    client.post(reverse("games:start", args=[arcade.project_id]), {"game": "tag"})
    assert board_status(client, Session.objects.get()) == 200


def test_queries_do_not_grow_with_players_or_events(arcade, admin, client):
    client.force_login(admin)
    counts = []
    for batch in (1, 5):
        for number in range(batch):
            scored(arcade, f"p{batch}-{number}", 10, arcade.events.create(name="Day"))
        with CaptureQueriesContext(connection) as queries:
            client.get(reverse("games:index", args=[arcade.project_id]))
            client.get(arcade.path)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_game_is_checked_each_time_until_it_is_ready_and_then_trusted_for_a_while(project, monkeypatch):
    missing = ["Open a video."]
    only_game(monkeypatch, missing)
    game = registry.registered_games["tag"]
    assert game.recently_missing(project) == ["Open a video."]
    missing.clear()
    assert game.recently_missing(project) == []
    missing.append("Open another.")
    assert game.recently_missing(project) == []
    cache.clear()
    assert game.recently_missing(project) == ["Open another."]
