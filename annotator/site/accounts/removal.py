"""Removing an account. Its row stays under a name that says nothing, so its work is still one person's."""

import secrets

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db import transaction
from rest_framework.authtoken.models import Token

from annotator.challenges.models import Run
from annotator.core.errors import InputError
from annotator.projects.models import Project, Role, User
from annotator.site.accounts.mentions import rename
from annotator.species.experts.models import Questionnaire
from annotator.videos.models import Upload
from annotator.videos.uploads import discard
from annotator.work.handing import take_back
from annotator.work.models import Task
from games.models import Player


def obstacle(user: User, by: User) -> str:
    if user.is_superuser and not User.objects.filter(is_superuser=True).exclude(pk=user.pk).exists():
        return f"{user.username} is the only site admin. Make someone else one first, under Accounts."
    if by.is_superuser:  # who is an admin of every project, and can appoint another
        return ""
    for project in Project.objects.filter(memberships__user=user, memberships__role=Role.ADMIN):
        if not project.memberships.filter(role=Role.ADMIN).exclude(user=user).exists():
            return f"You are the only admin of {project.name}. Make someone else one first, under People."
    return ""


def remove_account(user: User, by: User) -> None:
    name = f"former-member-{secrets.token_hex(4)}"
    with transaction.atomic():
        list(User.objects.select_for_update(no_key=True).filter(is_superuser=True))  # two may leave at once
        if why := obstacle(user, by):
            raise InputError(why)
        old = user.label
        user.username, user.email, user.first_name, user.last_name = name, "", "", ""
        user.is_active = user.is_superuser = user.is_staff = False
        user.last_login = None
        user.set_unusable_password()
        user.save()
        rename(old, user.label)
        user.memberships.all().delete()
        take_back(Task.with_deleted.filter(user=user))
        Token.objects.filter(user=user).delete()
        Questionnaire.objects.filter(expert=user).delete()
        Player.objects.filter(user=user).update(nickname=name, name_hidden=False)
        Run.objects.filter(participant__user=user).update(name="Run")
    for upload in Upload.objects.filter(user=user):
        discard(upload)
    # They no longer open anything, but a row that names the account has no reason to stay.
    theirs = [s.pk for s in Session.objects.iterator() if s.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=theirs).delete()
