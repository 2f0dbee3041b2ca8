"""Rate limits, and what becomes of guests."""

from dataclasses import replace
from datetime import timedelta
from threading import Thread

import pytest
from django.contrib.sessions.models import Session as SignIn
from django.core.cache import cache
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from annotator.challenges import runs
from annotator.common.rate_limits import RateLimitExceeded
from annotator.core.annotation import Annotation
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruthKind
from annotator.projects import rate_limits
from annotator.projects.models import Role, Tally, User
from annotator.projects.rate_limits import RateLimit
from annotator.projects.services import create_invitation
from annotator.species.models import Vote, VoteAnswer, VoteSource
from games import guests
from games.models import Arcade, Session
from tests.factories import PASSWORD
from tests.games.lobby import guest_plays, only_game
from tests.species.crops import make_crop

ELSEWHERE = "192.0.2.7"


@pytest.fixture
def arcade(project, monkeypatch):
    only_game(monkeypatch)
    return Arcade.objects.create(project=project, open=True)


@pytest.fixture
def lowered(monkeypatch):
    def lower(name, requests):
        monkeypatch.setattr(rate_limits, name, replace(getattr(rate_limits, name), requests=requests))

    return lower


def sign_in(name, password, path="/sign-in/", **sender):
    return Client(**sender).post(path, {"username": name, "password": password})


def test_guessing_a_password_stops_at_every_door_but_locks_nobody_else_out(arcade, annotator, expert):
    doors = ["/sign-in/", f"{arcade.path}sign-in/"]
    for n in range(rate_limits.WRONG_HERE.requests):
        assert sign_in(["annotator", "ANNOTATOR"][n % 2], "wrong", doors[n % 2]).status_code == 200
        sign_in("annotator", "")
    for door in doors:
        refused = sign_in("annotator", PASSWORD, door, HTTP_X_FORWARDED_FOR=ELSEWHERE)
        assert refused.status_code == 429 and "Try again in 10 minutes" in refused.text
        assert 0 < int(refused["Retry-After"]) <= 600
    assert sign_in("expert", PASSWORD).status_code == 302
    assert sign_in("annotator", PASSWORD, REMOTE_ADDR=ELSEWHERE).status_code == 302
    Tally.objects.update(expires_at=timezone.now())
    assert sign_in("annotator", PASSWORD).status_code == 302


def test_right_passwords_are_not_held_against_a_name(annotator):
    assert {sign_in("annotator", PASSWORD).status_code for _ in range(12)} == {302}


def test_many_addresses_cannot_guess_one_name_nor_one_address_many(annotator, lowered):
    lowered("WRONG_ANYWHERE", 2)
    lowered("PASSWORD_FORMS", 2)
    assert [sign_in("a", "b", REMOTE_ADDR=f"192.0.2.{n}").status_code for n in range(3)] == [200, 200, 429]
    assert [sign_in(f"name{n}", "b").status_code for n in range(3)] == [200, 200, 429]


@pytest.mark.parametrize("name", ["accounts:password", "site:remove-own-account"])
def test_a_password_cannot_be_guessed_from_a_borrowed_session(client, annotator, lowered, name):
    lowered("WRONG_HERE", 1)
    client.force_login(annotator)
    guesses = [{"old_password": guess, "password": guess} for guess in "ab"]
    assert [client.post(reverse(name), guess).status_code for guess in guesses] == [200, 429]


def test_resets_flood_no_mailbox(client, annotator, settings, mailoutbox, lowered):
    settings.EMAIL_HOST, settings.PUBLIC_URL = "localhost", "https://fish.example"
    User.objects.update(email="a@fish.example")
    lowered("RESETS_ASKED", 5)
    statuses = [client.post("/reset/", {"email": f"{name}@fish.example"}).status_code for name in "aAaAbc"]
    assert statuses == [302, 302, 302, 429, 302, 429] and len(mailoutbox) == 3


@pytest.mark.parametrize("wrong", ["/join/x/", "/setup/x/", "/reset/MQ/x/", "/challenges/join/x/"])
def test_guessing_links_stops(client, project, lowered, wrong):
    lowered("WRONG_LINKS", 2)
    right = f"/join/{create_invitation(project, Role.PLAYER, uses=1, days=1).token}/"
    statuses = [client.get(path).status_code for path in (right, right, right, wrong, wrong, right)]
    assert statuses == [200, 200, 200, 404, 404, 429]


def test_guessing_tokens_stops(client, db, lowered):
    lowered("WRONG_TOKENS", 2)
    answers = [client.get("/api/projects/", headers={"Authorization": f"Token {n}"}) for n in range(3)]
    assert [each.status_code for each in answers] == [401, 401, 429]


def test_a_participant_cannot_keep_the_workers_busy(client, project, annotator, monkeypatch):
    monkeypatch.setattr(runs, "RUNS_SENT", replace(runs.RUNS_SENT, requests=1))
    deadline = timezone.now() + timedelta(days=1)
    challenge = project.challenges.create(task="fish", title="Count", deadline=deadline, run_limit=3)
    challenge.participants.create(user=annotator)
    client.force_login(annotator)
    url = reverse("challenges:submit", args=[challenge.pk])
    sent = [client.post(url, {"uploads": SimpleUploadedFile("a.xml", b"<video/>")}) for _ in range(2)]
    assert [each.status_code for each in sent] == [302, 429]


def test_requests_at_once_on_many_connections_share_one_count(transactional_db):
    rate, passed = RateLimit("test", 25, 60), []

    def ask():
        for _ in range(10):
            try:
                rate.count("one address")
                passed.append(True)
            except RateLimitExceeded:
                passed.append(False)
        connection.close()

    threads = [Thread(target=ask) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (passed.count(True), passed.count(False)) == (25, 35)


def test_200_people_behind_one_address_all_play_and_have_two_tries_at_signing_up(arcade, client, rf):
    for _ in range(200):
        client.cookies.clear()
        assert client.post(f"{arcade.path}start/", {"game": "tag"}).status_code == 302
    assert User.objects.count() == 200
    for _ in range(399):
        rate_limits.count_password_form(rf.post("/"))
    account = {"username": "last", "password1": PASSWORD, "password2": PASSWORD}
    assert client.post(f"{arcade.path}sign-up/", account).status_code == 302


def test_old_guests_go_but_not_what_they_gave(arcade, video):
    idle, scorer, voter, player, back = (guest_plays(arcade, points)[1].user for points in (0, 5, 0, 0, 0))
    crop = make_crop(arcade.project)
    vote = Vote.objects.create(crop=crop, user=voter, answer=VoteAnswer.NONE, source=VoteSource.GAME)
    store.write_ground_truth(
        video, Annotation([]), author=player, kind=GroundTruthKind.PLAYED, submitted=True
    )
    long_ago = timezone.now() - timedelta(days=guests.IDLE_DAYS + 1)
    User.objects.update(date_joined=long_ago)
    Session.objects.exclude(user=back).update(created_at=long_ago)
    SignIn.objects.update(expire_date=long_ago)
    cache.clear()  # where the last sweep is noted
    new = guest_plays(arcade)[1].user
    left = dict(User.objects.values_list("pk", "is_active"))
    assert left == {scorer.pk: False, voter.pk: False, player.pk: False, back.pk: True, new.pk: True}
    assert idle.pk not in left and Vote.objects.get(user=voter) == vote and SignIn.objects.count() == 1
