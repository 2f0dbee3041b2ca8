"""A project's admins run its challenges. A participant sees one challenge, and nothing of its project."""

from django.http import Http404
from django.shortcuts import get_object_or_404

from annotator.best.access import get_release
from annotator.best.models import Release
from annotator.challenges.models import Challenge, Participant, Run
from annotator.projects.access import Visitor, require_role, role_in_project
from annotator.projects.models import Role, User

ROLE = Role.ADMIN


def is_organiser(user: Visitor, challenge: Challenge) -> bool:
    return role_in_project(user, challenge.project_id) == ROLE


def get_managed_challenge(user: Visitor, challenge_id: int) -> Challenge:
    challenge = get_object_or_404(Challenge.objects.select_related("project", "job"), pk=challenge_id)
    require_role(user, challenge.project_id, ROLE)
    return challenge


def get_release_to_publish(user: Visitor, release_id: int) -> Release:
    release = get_release(user, release_id)
    require_role(user, release.project_id, ROLE)
    return release


def find_participant(user: User, challenge: Challenge) -> Participant | None:
    return challenge.participants.filter(user=user, barred=False).first()


def get_challenge(user: User, challenge_id: int) -> Challenge:
    challenge = get_object_or_404(Challenge.objects.exclude(test=""), pk=challenge_id, project__deleted=False)
    if not find_participant(user, challenge) and not is_organiser(user, challenge):
        raise Http404
    return challenge


def get_participant(user: User, challenge_id: int) -> Participant:
    participants = Participant.objects.filter(challenge__project__deleted=False)
    return get_object_or_404(participants, challenge=challenge_id, user=user, barred=False)


def get_managed_participant(user: Visitor, participant_id: int) -> Participant:
    participant = get_object_or_404(Participant.objects.select_related("challenge"), pk=participant_id)
    require_role(user, participant.challenge.project_id, ROLE)
    return participant


def get_run(user: User, run_id: int) -> Run:
    run = get_object_or_404(Run.objects.select_related("participant__user", "job"), pk=run_id)
    challenge = get_challenge(user, run.participant.challenge_id)
    if run.participant.user != user and not is_organiser(user, challenge):
        raise Http404
    return run
