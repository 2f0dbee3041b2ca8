import csv
from datetime import timedelta

import numpy as np
import pytest
from django.db.models import F
from django.urls import reverse

from annotator.clicks.models import Showing
from annotator.groundtruth import store
from games.access import get_or_create_arcade
from games.flash.bonus import match
from games.flash.bonus.models import Round
from games.flash.bonus.selectors import same_species_votes
from games.flash.models import Opening
from tests.games.bonus import COLOURS, COUNT, STEP, centre, open_clip, pass_level

LINE = [centre(0, position) for position in range(COUNT)]


class Diver:
    def __init__(self, client, session):
        self.client, self.session = client, session

    def post(self, name, **body):
        url = reverse(f"bonus:api-{name}", args=[self.session.pk])
        return self.client.post(url, body, content_type="application/json").json()

    def deal(self, kind, seconds_ago=10):
        offer = self.post(kind)
        Round.objects.update(dealt_at=F("dealt_at") - timedelta(seconds=seconds_ago))
        return offer

    def answer(self, kind, offer, **body):
        return self.post(f"{kind}-answer", round=offer["round"], **body)

    @property
    def score(self):
        self.session.refresh_from_db()
        return self.session.score


@pytest.fixture
def diver(client, project, admin):
    client.force_login(admin)
    return Diver(client, get_or_create_arcade(project).sessions.create(user=admin, game="flash"))


@pytest.fixture
def clip(project, diver):
    """The diver has passed level 6, and photographed every fish but the second red one."""
    clip = open_clip(project)
    pass_level(diver.session, 6, clip, range(5))
    return clip


def red_place(offer):
    return next(
        i for i, each in enumerate(Round.objects.get(pk=offer["round"]).key["photos"]) if each["y"] < 200
    )


def test_a_followed_fish_scores_and_is_stored_in_the_videos_pixels(diver, clip):
    offer = diver.deal("follow")
    assert set(offer) == {"round", "generated", "pictures", "rate", "width", "height", "ring"}
    assert (offer["ring"]["x"], offer["ring"]["y"]) == LINE[0]
    verdict = diver.answer("follow", offer, line=[*LINE[:-2], None, [-5, 9999]])
    assert 400 < verdict["points"] == diver.score
    assert verdict["near"] == [True] * (COUNT - 2) + [False] * 2
    (trail,) = store.read_ground_truth(Showing.objects.get(trail=True).ground_truth).tracks
    assert trail.frames.tolist() == list(range(0, STEP * (COUNT - 2), STEP))
    assert np.allclose(trail.boxes[:, :2], 2 * np.array(LINE[:-2]))


@pytest.mark.parametrize(
    ("line", "seconds"),
    [(LINE, 0), ([LINE[5]] * COUNT, 10), ([None] * COUNT, 10)],
)
def test_haste_or_idleness_earns_and_stores_nothing(diver, clip, line, seconds):
    assert diver.answer("follow", diver.deal("follow", seconds), line=line)["points"] == 0
    assert not Showing.objects.exists()


def test_each_offer_scores_once(diver, project):
    open_clip(project)
    pass_level(diver.session, 2)
    assert "pass level 3" in diver.post("follow")["detail"]
    pass_level(diver.session, 3)
    for total in 500, 1000:
        stale, offer = diver.deal("follow"), diver.deal("follow")
        assert "round is over" in diver.answer("follow", stale, line=LINE)["detail"]
        assert diver.answer("follow", offer, line=LINE) == diver.answer("follow", offer, line=LINE[::-1])
        assert (diver.score, Showing.objects.count()) == (total, total / 500)
    assert "already played" in diver.post("follow")["detail"]


def test_a_malformed_answer_does_not_use_up_the_round(diver, clip):
    following, matching = diver.deal("follow"), diver.deal("match")
    assert "14 pictures" in diver.answer("follow", following, line=LINE[1:])["detail"]
    assert "points" not in diver.answer("follow", following, line=[["NaN", 1]] * COUNT)
    assert "only 5 photos" in diver.answer("match", matching, choice=5)["detail"]
    assert diver.answer("follow", following, line=LINE)["points"] == 500
    assert diver.answer("match", matching, choice=red_place(matching))["points"] == 500


def test_a_closed_video_is_neither_shown_nor_scored(diver, clip):
    offer = diver.deal("follow")
    Opening.objects.all().delete()
    assert "taken out" in diver.answer("follow", offer, line=LINE)["detail"]
    assert "No fish" in diver.post("follow")["detail"]
    assert "too few" in diver.post("match")["detail"]


def test_a_match_stores_one_vote_that_an_admin_can_download(diver, clip, project):
    clip.video.name = "=clip"
    clip.video.save()
    offer = diver.deal("match")
    assert set(offer) == {"round", "generated", "reference", "photos", "borrowed"}
    assert (len(offer["photos"]), offer["borrowed"]) == (5, 0)
    for _ in range(2):
        diver.answer("match", offer, choice=red_place(offer))
    (vote,) = same_species_votes(project)
    assert (diver.score, vote.match, vote.chosen.frame) == (500, 1, 0)
    assert (vote.chosen.box, vote.reference.box) == ((36, 76, 48, 48), (526, 316, 48, 48))
    download = diver.client.get(reverse("bonus:votes", args=[project.pk]))
    (row,) = csv.DictReader(download.content.decode().splitlines())
    assert (row["player"], row["chosen_video"], row["reference_x"]) == ("admin", "'=clip", "526")


def test_the_order_of_the_photos_says_nothing(diver, clip):
    assert len({red_place(diver.deal("match")) for _ in range(12)}) > 1


def test_a_crowd_shares_one_album_until_a_video_in_it_is_closed(diver, project):
    for number in range(8):
        open_clip(project, name=f"clip {number}")
    first, second = (match.shared_album(diver.session) for _ in range(2))
    assert len(first) == match.ALBUM_PHOTOS
    assert {each.subject for each in first} == {each.subject for each in second}
    closed = first[0].clip
    Opening.objects.filter(video=closed.video).delete()
    third = match.shared_album(diver.session)
    assert len(third) == match.ALBUM_PHOTOS and closed not in {each.clip for each in third}


def test_an_instant_choice_is_no_vote(diver, clip, project):
    offer = diver.deal("match", seconds_ago=-5)
    assert diver.answer("match", offer, choice=red_place(offer))["points"] == 0
    assert not same_species_votes(project).exists()


@pytest.mark.parametrize(
    ("fish", "photographed", "photos", "borrowed"),
    [(6, [], 5, 5), (6, [1, 1, 1, 2], 5, 3), (4, [1], 3, 2), (3, [0, 1, 2], 2, 0)],
)
def test_too_few_photos_are_made_up_from_other_fish(diver, project, fish, photographed, photos, borrowed):
    pass_level(diver.session, 6, open_clip(project, COLOURS[:fish]), photographed)
    offer = diver.deal("match")
    assert (len(offer["photos"]), offer["borrowed"]) == (photos, borrowed)
