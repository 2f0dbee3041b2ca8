import json

from django.contrib.sessions.models import Session
from django.urls import reverse

from annotator.best.selectors import consolidation_statuses
from annotator.jobs.models import Job
from annotator.projects.models import User
from annotator.site.accounts import replace_mentions
from tests.challenges.hosting import client_of
from tests.factories import PASSWORD
from tests.site import contents
from tests.site.everything import PERSON

GONE = {"authtoken.Token", "projects.Membership", "species.Questionnaire"}
OWN = "/account/remove/"


def test_a_removed_persons_work_stays_and_their_name_is_nowhere(full, original):
    person = User.objects.get(username=PERSON)
    client, other_device, token = client_of(person), client_of(person), person.auth_token.key
    before, stale = contents.rows(), [each.stale for each in consolidation_statuses(list(full.videos.all()))]
    assert "not your password" in client.post(OWN, {"password": "wrong"}).text
    assert client.post(OWN, {"password": PASSWORD}).url == reverse("accounts:sign-in")

    after = contents.rows()
    assert {table for table in before if len(before[table]) != len(after[table])} == GONE
    named = [row for rows in after.values() for row in rows if "leaver" in json.dumps(row).lower()]
    assert named == [] and "zoe@" not in json.dumps(after)
    assert [each.stale for each in consolidation_statuses(list(full.videos.all()))] == stale
    assert str(person.pk) not in [each.get_decoded().get("_auth_user_id") for each in Session.objects.all()]
    assert other_device.get("/").status_code == 302
    assert client.get("/api/projects/", headers={"Authorization": f"Token {token}"}).status_code == 401
    person.refresh_from_db()
    was = contents.only(original.contents["exports"], ["csv"])
    assert PERSON in str(was)
    now = contents.exports(full, person.username, ["csv"])
    assert now == {name: text.replace(PERSON, person.username) for name, text in was.items()}


def test_the_last_admin_stays_until_there_is_another(admin, expert):
    owner = User.objects.create_superuser("owner", password=PASSWORD)
    client, sure = client_of(owner), {"password": PASSWORD}
    assert "only admin of Reef" in client_of(admin).post(OWN, sure).text
    assert "only site admin" in client.post(OWN, sure).text
    assert User.objects.filter(is_active=True).count() == 3
    client.post(reverse("site:remove-account", args=[admin.pk]), sure)
    client.post(reverse("site:make-site-admin", args=[expert.pk]))
    client.post(OWN, sure)
    assert list(User.objects.filter(is_active=True).values_list("username", "is_superuser")) == [
        ("expert", True)
    ]


def test_a_name_that_is_also_a_word_is_replaced_only_where_it_means_the_person(project):
    titles = {
        "Crop fish from videos": "Crop fish from videos",
        "Score fish's run for fish": "Score X's run for fish",
        "Export Reef: work by fish as COCO": "Export Reef: work by X as COCO",
        "Work by fish.finder": "Work by fish.finder",
        "Score catfish's run": "Score catfish's run",
    }
    for title in titles:
        project.jobs.create(title=title)
    replace_mentions("fish", "X")
    assert [job.title for job in Job.objects.order_by("pk")] == list(titles.values())
