import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from annotator.projects.access import role_in_project
from annotator.projects.accounts.links import setup_path
from annotator.projects.models import Role, User
from annotator.projects.services import create_invitation, create_project, get_or_create_member, grant_role
from tests.factories import PASSWORD

NEW = "a long new password"


def sign_up(client, path, username):
    return client.post(path, {"username": username, "password1": NEW, "password2": NEW, "is_superuser": "1"})


def choose_password(path):
    client = Client()
    form = client.get(path, follow=True).request["PATH_INFO"]
    return client.post(form, {"new_password1": NEW, "new_password2": NEW})


def test_the_setup_link_makes_one_admin(db, client):
    assert sign_up(client, "/setup/guess/", "first").status_code == 404
    sign_up(client, setup_path(), "first")
    assert sign_up(Client(), setup_path(), "second").status_code == 404
    assert list(User.objects.values_list("username", "is_superuser")) == [("first", True)]


def test_sign_in_ignores_the_case_of_the_name(client, annotator):
    assert client.post("/sign-in/", {"username": "Annotator", "password": "wrong"}).status_code == 200
    assert client.post("/sign-in/", {"username": "Annotator", "password": PASSWORD}).url == "/"


def test_an_invitation_gives_its_role_to_as_many_as_it_says(project):
    path = f"/join/{create_invitation(project, Role.EXPERT, uses=1, days=1).token}/"
    sign_up(Client(), path, "one")
    user = User.objects.get()
    assert (role_in_project(user, project.pk), user.is_superuser) == (Role.EXPERT, False)
    assert sign_up(Client(), path, "two").status_code == 404


def test_an_expired_invitation_is_refused(client, project):
    invitation = create_invitation(project, Role.EXPERT, uses=1, days=1)
    project.invitations.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert sign_up(client, f"/join/{invitation.token}/", "late").status_code == 404


def test_an_invitation_never_lowers_a_role(client, project, admin):
    invitation = create_invitation(project, Role.PLAYER, uses=1, days=1)
    client.force_login(admin)
    client.post(f"/join/{invitation.token}/")
    assert (role_in_project(admin, project.pk), project.invitations.get().uses_left) == (Role.ADMIN, 1)


def test_an_admins_reset_link_opens_a_passwordless_account_once(client, project, admin):
    member = get_or_create_member(project, "imported")
    client.force_login(admin)
    page = client.post(f"/members/{member.memberships.get().pk}/reset-link/").text
    path = re.search(r"/reset/[^\"]+", page)[0]
    choose_password(path)
    assert Client().login(username="imported", password=NEW)
    assert "no longer works" in Client().get(path, follow=True).text


def test_an_admin_cannot_take_over_an_account_that_reaches_further(client, admin, annotator):
    membership = annotator.memberships.get()
    grant_role(create_project("Another"), annotator, Role.PLAYER)
    client.force_login(admin)
    assert client.post(f"/members/{membership.pk}/reset-link/").status_code == 403


def test_a_reset_mail_links_to_the_configured_address(client, annotator, settings, mailoutbox):
    settings.EMAIL_HOST, settings.PUBLIC_URL = "localhost", "https://fish.example"
    User.objects.update(email="a@fish.example")
    client.post("/reset/", {"email": "a@fish.example"}, headers={"Host": "localhost"})
    choose_password(re.search(r"https://fish\.example(\S+)", mailoutbox[0].body)[1])
    assert Client().login(username="annotator", password=NEW)


def test_changing_a_password_needs_the_old_one(client, annotator):
    client.force_login(annotator)
    for old, works in (("wrong", False), (PASSWORD, True)):
        client.post("/account/password/", {"old_password": old, "new_password1": NEW, "new_password2": NEW})
        assert Client().login(username="annotator", password=NEW) == works


def test_a_token_opens_the_api_until_it_is_revoked(client, annotator):
    client.force_login(annotator)
    key = re.search(r'value="([0-9a-f]{40})"', client.post("/account/token/").text)[1]
    script = Client(headers={"Authorization": f"Token {key}"})
    assert [each["name"] for each in script.get("/api/projects/").json()["results"]] == ["Reef"]
    client.post("/account/token/revoke/")
    assert script.get("/api/projects/").status_code == 401


@pytest.mark.parametrize(("path", "body"), [("role", {"role": Role.PLAYER}), ("remove", {})])
def test_the_last_admin_stays(client, project, admin, path, body):
    client.force_login(admin)
    assert "needs an admin" in client.post(f"/members/{admin.memberships.get().pk}/{path}/", body).text
    assert role_in_project(admin, project.pk) == Role.ADMIN
