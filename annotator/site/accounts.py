"""Removing an account. Its row stays under an anonymous name, so its work still counts as one person's. The
old name is also replaced wherever Shoalmark had copied it into text.
"""

import json
import re
import secrets
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Model, Q, TextField
from django.db.models.functions import Cast
from rest_framework.authtoken.models import Token

from annotator.best.models import Dispute, ReleasedVideo
from annotator.challenges.models import Run
from annotator.core.errors import InputError
from annotator.evaluation.models import Evaluation
from annotator.groundtruth.models import GroundTruth
from annotator.jobs.models import Job
from annotator.projects.models import Project, Role, User
from annotator.species.models import Questionnaire
from annotator.videos.models import Upload
from annotator.videos.uploads import discard_upload
from annotator.work.models import Task
from annotator.work.services import release_unfinished_tasks
from games.models import Player


def removal_obstacle(user: User, by: User) -> str:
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
        if why := removal_obstacle(user, by):
            raise InputError(why)
        old = user.label
        user.username, user.email, user.first_name, user.last_name = name, "", "", ""
        user.is_active = user.is_superuser = user.is_staff = False
        user.last_login = None
        user.set_unusable_password()
        user.save()
        replace_mentions(old, user.label)
        user.memberships.all().delete()
        release_unfinished_tasks(Task.with_deleted.filter(user=user))
        Token.objects.filter(user=user).delete()
        Questionnaire.objects.filter(expert=user).delete()
        Player.objects.filter(user=user).update(nickname=name, name_hidden=False)
        Run.objects.filter(participant__user=user).update(name="Run")
    for upload in Upload.objects.filter(user=user):
        discard_upload(upload)
    # They no longer open anything, but a row that names the account has no reason to stay.
    theirs = [s.pk for s in Session.objects.iterator() if s.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=theirs).delete()


FIELDS_WITH_NAMES: dict[type[Model], tuple[str, ...]] = {
    GroundTruth: ("name",),
    Dispute: ("people",),
    ReleasedVideo: ("inputs",),  # no part of a release's checksum
    Evaluation: ("title", "notes"),
    Job: ("title", "input", "result", "error"),
}
NAME_KEYS = ("author", "label", "source")


def replace_mentions(old: str, new: str) -> None:
    """A name may be an ordinary word, such as "fish", so it is replaced only where it stands for a person."""
    name, alone = re.escape(old), r"[\w@+-]"
    in_prose = re.compile(
        rf"(?:(?<=ork by )|(?<=fork of )|(?<=^person:)){name}(?!\.?{alone})"
        rf"|(?<![\w.@+-]){name}(?='s | had already )"
        rf"|(?<=-){name}(?=-\w+\.\w+$)",  # an export's file name
        re.IGNORECASE,
    )

    def scrubbed(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {each: scrubbed(inner, each) for each, inner in value.items()}
        if isinstance(value, list):
            return [scrubbed(inner, key) for inner in value]
        if not isinstance(value, str):
            return value
        return new if key in NAME_KEYS and value.lower() == old.lower() else in_prose.sub(new, value)

    # SQLite keeps JSON with its non-ASCII letters escaped.
    mentions = Q(text__icontains=old) | Q(text__icontains=json.dumps(old)[1:-1])
    for model, fields in FIELDS_WITH_NAMES.items():
        for field in fields:
            rows = model._base_manager.alias(text=Cast(field, TextField())).filter(mentions)
            for pk, value in list(rows.values_list("pk", field)):
                model._base_manager.filter(pk=pk).update(**{field: scrubbed(value)})
