"""What a participant can learn of the test labels: their scores, and nothing else."""

import re
from datetime import timedelta

from django.test import Client
from django.urls import reverse
from django.utils import timezone
from django.utils.html import escape
from rest_framework.authtoken.models import Token

from annotator.best.models import ReleasedVideo
from annotator.challenges.models import Challenge, Participant
from annotator.projects.models import Role
from annotator.species.models import Crop
from games.flash.models import Clip, Opening
from games.match.models import Showing
from games.match.stock import showable_crops
from tests.access.table import SIGNED_IN
from tests.access.test_routes import is_refusal
from tests.access.world import LISTED, make_world, url_of
from tests.challenges.hosting import COMMON, HIDDEN_X, SECRET, client_of, downloaded, enter, joined, xml
from tests.factories import make_member


def test_no_page_or_download_of_a_participants_holds_a_test_label_or_the_project(challenge, admin):
    client = joined(challenge)
    scored, refused = (
        enter(client, challenge, xml([1], x=5)),
        enter(client, challenge, xml([500], "Zebra", 5)),
    )
    urls = [each.get_absolute_url() for each in (challenge, scored, refused)] + [reverse("projects:list")]
    texts = [client.get(url).text for url in urls]
    texts.append(Client().get(reverse("challenges:join", args=[challenge.token])).text)
    assert not any(
        "Reef" in text or f"/projects/{challenge.project_id}" in text or "Survey" in text for text in texts
    )
    for side in ("training", "test"):
        files = downloaded(client, challenge, side)
        assert len(files.pop("species.csv").splitlines()) == 1 + challenge.project.taxa.count()
        texts += files.values()
    assert not any(SECRET in text or str(HIDDEN_X) in text for text in texts)
    assert SECRET in client_of(admin).get(scored.get_absolute_url()).text
    assert joined(challenge, "rival").get(scored.get_absolute_url()).status_code == 404


def test_faults_are_the_same_for_a_video_with_fish_and_one_without(challenge):
    client = joined(challenge)
    faulty = "\n".join([xml([0, 99, 100], name)[8:-8] for name in (COMMON, SECRET, "Zebrasoma x")])
    run = enter(client, challenge, *[f"<video>{faulty}</video>"] * 2)
    of = {
        name: [line.removeprefix(name) for line in run.faults if name in line] for name in ("hidden", "empty")
    }
    assert of["hidden"] == of["empty"] != []


def test_a_failure_while_scoring_tells_a_participant_nothing(challenge):
    ReleasedVideo.objects.update(checksum="spoiled")
    client = joined(challenge)
    run = enter(client, challenge)
    assert "no longer matches its checksum" in run.job.error
    page = client.get(run.get_absolute_url()).text
    assert "Scoring stopped" in page
    assert escape(run.job.error) not in page
    assert "2 of 2 left" in client.get(challenge.get_absolute_url()).text


def test_taking_part_opens_no_other_route(project, tmp_path):
    """The access tests prove what an outsider gets. A participant gets no more, by cookie or by token."""
    world = make_world(project, tmp_path)
    user = world.users[SIGNED_IN]
    Participant.objects.create(challenge_id=world.arguments["challenge_id"], user=user)
    client = client_of(user)
    client.defaults["HTTP_AUTHORIZATION"] = f"Token {Token.objects.create(user=user).key}"
    opened = {
        name
        for name, methods in LISTED.items()
        if "GET" in methods and not (isinstance(methods["GET"], int) and methods["GET"] <= SIGNED_IN)
        if not is_refusal(client.get(url_of(world, name)))
    }
    assert opened == {"challenges:detail", "challenges:download"}


def test_the_admin_is_told_whose_role_shows_the_labels(challenge, admin, expert, annotator):
    make_member(challenge.project, "gamer", Role.PLAYER)
    page = client_of(admin).get(reverse("challenges:manage", args=[challenge.pk])).text
    assert re.findall(r'<li class="wrap">(\w+) ', page) == ["admin", "annotator", "expert", "labeller"]


def test_the_games_leave_out_test_videos_until_the_deadline(challenge, project):
    Showing.objects.create(project=project, videos=True)
    for video in project.videos.all():
        Opening.objects.create(video=video)
        Clip.objects.create(video=video, start=0, step=1, count=1, width=1, height=1, pack="pack")
        Crop.objects.create(project=project, video=video)

    def shown():
        return [
            set(rows.values_list("video__name", flat=True))
            for rows in (Clip.servable.all(), showable_crops(project))
        ]

    assert shown() == [{"seen"}] * 2
    Challenge.objects.update(deadline=timezone.now() - timedelta(days=1))
    assert shown() == [{"seen", "hidden", "empty"}] * 2
