from django.db.models import Count, Q, QuerySet

from annotator.behaviours.events.models import Event, EventOrigin, EventState
from annotator.groundtruth.access import has_blind_task
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.rows import Json
from annotator.projects.access import role_of
from annotator.projects.models import Project, Role, User
from annotator.videos.models import Video

MAX_SUGGESTIONS = 200
_CONFIRMED = Q(origin=EventOrigin.DETECTED, state=EventState.CONFIRMED)
_COUNTING = _CONFIRMED | Q(submitted=True, ground_truth__hidden=False)


def detections(project: Project) -> QuerySet[Event]:
    return Event.objects.filter(video__project=project, origin=EventOrigin.DETECTED)


def as_spelt(project: Project, label: str) -> str:
    """The spelling with which this label was first detected.

    Labels that differ only in case are one behaviour.
    """
    same = detections(project).filter(label__iexact=label).order_by("pk")
    return same.values_list("label", flat=True).first() or label


def tally(project: Project) -> list[Json]:
    """For each label, how many detections are in each state."""
    counts = {state: Count("pk", filter=Q(state=state)) for state in EventState.values}
    return [dict(row) for row in detections(project).values("label").annotate(**counts).order_by("label")]


def counting(video: Video) -> QuerySet[Event]:
    """The events that go with the best ground truth: people's submitted events, and confirmed detections."""
    return video.events.filter(_COUNTING)


def marked_by(video: Video, author: User, free: GroundTruth | None) -> QuerySet[Event]:
    """The present events of the ground truth `free`, and the events of the author's submitted tasks."""
    tasks = Q(author=author, submitted=True, ground_truth__task_start__isnull=False)
    return video.events.filter(tasks | Q(ground_truth=free, submitted=False) if free else tasks)


def confirmed_for(user: User, ground_truth: GroundTruth) -> QuerySet[Event]:
    """The confirmed detections to show in the editor.

    Only experts see them, and never during a task, because a task must be an independent opinion.
    """
    video = ground_truth.video
    is_expert = (role_of(user, video.project_id) or Role.PLAYER) >= Role.EXPERT
    shown = is_expert and not ground_truth.stretch and not has_blind_task(user, video)
    return video.events.filter(_CONFIRMED) if shown else Event.objects.none()


def suggested_labels(user: User, video: Video) -> list[str]:
    """The project's event labels, commonest first.

    Other people's events on this video are left out, because their labels would reveal what they saw.
    """
    own = Q(author=user, origin=EventOrigin.MARKED, submitted=False)
    used = Event.objects.filter(own | (_COUNTING & ~Q(video=video)), video__project=video.project_id)
    ranked = used.values("label").annotate(uses=Count("pk")).order_by("-uses", "label")
    return [row["label"] for row in ranked[:MAX_SUGGESTIONS]]
