import math
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from annotator.challenges import runs, selectors
from annotator.challenges.models import Challenge, Participant, Run
from annotator.core.errors import InputError
from annotator.jobs import services as jobs
from tests.challenges.hosting import SECRET, act, client_of, enter, fish_challenge, joined, send, xml
from tests.factories import PASSWORD

BLANK = {"hidden.xml": xml(), "empty.xml": xml()}


def test_a_newcomer_joins_by_the_link_until_it_is_replaced(challenge, admin):
    client, link = Client(), reverse("challenges:join", args=[challenge.token])
    page = client.post(link, {"username": "new", "password1": PASSWORD, "password2": PASSWORD}, follow=True)
    assert "2 of 2 left" in page.text
    assert not Participant.objects.get().user.memberships.exists()
    act(admin, challenge, "renew")
    assert Client().get(link).status_code == 404
    assert challenge.get_absolute_url() in client.get(reverse("projects:list")).text


def test_a_run_gets_lifeclefs_scores(challenge):
    run = enter(joined(challenge), challenge, hidden=xml(range(15)), empty=xml(range(5)))
    cs, precision = math.exp(-5 / 10), 10 / 15  # of one species; the other was missed, and has e^-1 and 0
    expected = {"ncs": cs * precision / 2, "cs": (cs + math.exp(-1)) / 2, "precision": precision / 2}
    assert run.figures == pytest.approx({**expected, "f1": 0.5, "false_species": 5 / 20})


def test_a_refused_run_lists_its_faults_and_uses_no_attempt(challenge):
    client = joined(challenge)
    for _ in range(3):
        refused = enter(client, challenge, hidden=xml([0, 100]))
    assert "hidden.xml, line 3: there is no frame 100" in client.get(refused.get_absolute_url()).text
    assert not default_storage.exists(refused.files[0][1])
    assert [enter(client, challenge).attempt for _ in range(2)] == [1, 2]
    assert "no runs left" in send(client, challenge, BLANK).text


def test_the_deadline_is_judged_when_a_run_is_sent(challenge, run_jobs):
    client = joined(challenge)
    send(client, challenge, BLANK)
    Challenge.objects.update(deadline=timezone.now())
    run_jobs()
    assert "deadline has passed" in send(client, challenge, BLANK).text
    assert Run.objects.get().attempt == 1


def test_runs_sent_at_once_cannot_pass_the_limit(transactional_db, project, admin, monkeypatch):
    challenge = fish_challenge(project, admin)
    joined(challenge)
    barrier, save = threading.Barrier(4), default_storage.save

    def save_together(*args):  # so that all four are past the early check
        barrier.wait(30)
        return save(*args)

    def one(n):
        try:
            return bool(
                runs.submit_run(Participant.objects.get(), "", [SimpleUploadedFile("a.xml", b"<video/>")])
            )
        except InputError:
            return False
        finally:
            connection.close()

    monkeypatch.setattr(default_storage, "save", save_together)
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(one, range(4))) == Run.objects.count() == 2


def test_a_stopped_job_frees_its_attempt_and_cannot_take_it_back(challenge, run_jobs):
    client = joined(challenge)
    send(client, challenge, BLANK)
    stopped = Run.objects.get()
    jobs.apply_job_action(stopped.job, "cancel")
    assert [enter(client, challenge).attempt for _ in range(2)] == [1, 2]
    jobs.apply_job_action(stopped.job, "retry")
    run_jobs()
    stopped.refresh_from_db()
    assert (stopped.score, stopped.figures) == (None, {})
    assert "no runs left" in stopped.faults[0]


def test_the_leaderboard_has_each_participants_best_and_marks_insiders(challenge, admin, expert):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert "&lt;b&gt;best" in first.get(challenge.get_absolute_url()).text
        return len(captured)

    first = joined(challenge, "first")
    enter(first, challenge, xml(range(10)), name="<b>best")
    enter(first, challenge, xml(range(10), SECRET))
    alone = queries()
    enter(joined(challenge, "last"), challenge)
    enter(joined(challenge, "expert"), challenge, xml(range(10)))
    assert queries() == alone

    def board():
        return [
            (s.place, s.run.participant.user.username, s.runs, s.insider)
            for s in selectors.challenge_leaderboard(challenge)
        ]

    assert board() == [(1, "first", 2, False), (1, "expert", 1, True), (3, "last", 1, False)]
    barred = challenge.participants.get(user__username="first")
    client_of(admin).post(reverse("challenges:bar", args=[barred.pk]), {"barred": 1})
    assert [row[1] for row in board()] == ["expert", "last"]
    assert joined(challenge, "first").get(challenge.get_absolute_url()).status_code == 404
