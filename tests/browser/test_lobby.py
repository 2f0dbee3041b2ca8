import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from games.models import Event, Session
from games.scores import add_points
from tests.games.lobby import only_game

pytestmark = pytest.mark.browser
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


def test_an_open_day(page_for, new_page, live_server, admin, project, monkeypatch, settings):
    only_game(monkeypatch)
    settings.PUBLIC_URL = live_server.url
    desk = page_for(admin)
    desk.goto(f"/projects/{project.pk}/")
    desk.get_by_role("link", name="Games").click()
    desk.get_by_label("The event's name").fill("Science night")
    desk.get_by_role("button", name="Start an event").click()
    desk.get_by_role("link", name="Big screen").click()
    expect(desk.get_by_role("heading", name="No scores yet")).to_be_visible()
    picture = cv2.imdecode(np.frombuffer(desk.screenshot(), np.uint8), cv2.IMREAD_GRAYSCALE)
    scanned = cv2.QRCodeDetectorAruco().detectAndDecode(picture)[0]
    assert scanned == live_server.url + Event.objects.get().path

    phone = new_page(live_server.url, **PHONE)
    phone.goto(scanned)
    for points in (120, 80):
        phone.get_by_role("button", name="Play Fish Tag").tap()
        expect(phone.get_by_role("heading", name="Hello,")).to_be_visible()
        session = Session.objects.latest("pk")
        add_points(session, points)
        nickname = session.arcade.players.get(user=session.user).nickname
        expect(desk.get_by_role("listitem").filter(has_text=nickname).first).to_contain_text(str(points))
        phone.get_by_role("button", name="Next player").tap()
        expect(phone.get_by_role("heading", name="Dive in!")).to_be_visible()
    expect(desk.get_by_text("2 divers")).to_be_visible()
