import socket
from types import SimpleNamespace

import psutil
import pytest
from django.db.models import F
from django.urls import reverse

from annotator.jobs import runner
from annotator.jobs.models import Pulse
from games import readiness
from games.models import Arcade, Session
from games.scores import game_leaderboard
from tests.games.lobby import guest_plays, only_game, scored

OFFICE = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "wlan0": "192.168.1.20", "down0": "10.0.0.9"}


@pytest.fixture
def event(project, monkeypatch):
    only_game(monkeypatch)
    return Arcade.objects.create(project=project).events.create(name="Science night")


def interfaces(monkeypatch, named):
    addresses = {name: [SimpleNamespace(family=socket.AF_INET, address=ip)] for name, ip in named.items()}
    stats = {name: SimpleNamespace(isup=name != "down0") for name in named}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: addresses)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: stats)


@pytest.mark.parametrize(
    ("public", "listening", "host", "picked", "address", "problem"),
    [
        ("", "0.0.0.0", "localhost:8000", "", "http://192.168.1.20:8000", ""),
        ("", "0.0.0.0", "laptop:8000", "", "http://192.168.1.20:8000", ""),
        ("", "0.0.0.0", "10.1.1.1:9000", "", "http://10.1.1.1:9000", ""),
        ("", "0.0.0.0", "localhost", "http://172.17.0.1:8000", "http://172.17.0.1:8000", ""),
        ("", "0.0.0.0", "localhost", "http://10.0.0.9:8000", "http://192.168.1.20:8000", ""),
        ("", "172.17.0.1", "localhost", "", "http://172.17.0.1:8000", ""),
        ("", "127.0.0.1", "127.0.0.1:8000", "", "http://127.0.0.1:8000", "--host 0.0.0.0"),
        ("", "[::1]", "localhost:8000", "", "http://localhost:8000", "--host 0.0.0.0"),
        ("https://fish.example", "127.0.0.1", "localhost", "", "https://fish.example", ""),
        ("http://localhost:8000", "0.0.0.0", "localhost", "", "http://localhost:8000", "SHOALMARK_URL"),
    ],
)
def test_the_address_for_phones(rf, settings, monkeypatch, public, listening, host, picked, address, problem):
    interfaces(monkeypatch, OFFICE)
    settings.PUBLIC_URL, settings.LISTENING = public, f"http://{listening}:8000"
    reach = readiness.choose_phone_address(rf.get("/", HTTP_HOST=host), picked)
    assert reach.address == address
    assert problem in reach.problem and bool(problem) == bool(reach.problem)


@pytest.mark.parametrize(("named", "problem"), [({"lo": "127.0.0.1"}, "no network"), (OFFICE, "_HOSTS")])
def test_no_network_or_a_refused_host_is_said(rf, settings, monkeypatch, named, problem):
    interfaces(monkeypatch, named)
    settings.ALLOWED_HOSTS = ["localhost"]
    assert problem in readiness.choose_phone_address(rf.get("/", HTTP_HOST="localhost")).problem


def test_each_readiness_check_can_pass_and_fail(project, monkeypatch):
    only_game(monkeypatch)
    monkeypatch.setattr(readiness, "LEAST_FREE_BYTES", 1)
    runner.record_pulse()
    assert [check.ready for check in readiness.readiness_checks(project, readiness.PhoneAddress("x"))] == [
        True
    ] * 4
    only_game(monkeypatch, ["Open a video."])
    monkeypatch.setattr(readiness, "LEAST_FREE_BYTES", 2**70)
    Pulse.objects.update(beat_at=F("beat_at") - runner.PULSE_TIMEOUT)
    assert [
        check.ready for check in readiness.readiness_checks(project, readiness.PhoneAddress("x", "No."))
    ] == [False] * 4


def test_an_event_has_its_own_board_of_nicknames(event):
    scored(event.arcade, "elsewhere", 99)
    scored(event.arcade, "ana", 10, event)
    nickname = event.arcade.players.get(user__username="ana").nickname
    assert [place.name for place in game_leaderboard(event.arcade, "tag", event).by_session.top] == [nickname]


def test_ending_an_event_closes_its_link(event, admin, client):
    visitor, session = guest_plays(event)
    assert visitor.get(session.lobby_path).url == event.path
    client.force_login(admin)
    client.post(reverse("games:change-event", args=[event.pk]), {"action": "close"})
    assert (visitor.get(event.path).status_code, visitor.get(session.lobby_path).status_code) == (404, 403)


@pytest.mark.parametrize("button", ["next/", "start/"])
def test_no_admin_stays_signed_in_on_a_shared_tablet(event, admin, client, button):
    client.force_login(admin)
    client.post(event.path + button, {"game": "tag"})
    assert client.get(reverse("projects:people", args=[event.arcade.project_id])).url.startswith("/sign-in/")
    assert not Session.objects.filter(user=admin).exists()


@pytest.mark.parametrize("name", ["", "  ", "x" * 81])
def test_an_event_needs_a_short_name(project, admin, client, name):
    client.force_login(admin)
    assert client.post(reverse("games:new-event", args=[project.pk]), {"name": name}).status_code == 400
