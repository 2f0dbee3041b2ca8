"""What became of the notes with which checkers sent frames back."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, Max, OuterRef

from annotator.comments.models import Comment, Reply, markers_key
from annotator.comments.selectors import listed_comments, still_sent_back
from annotator.core.survey.checks import CheckVerdict
from annotator.core.survey.samples import SurveySample
from annotator.groundtruth.access import blind_tasks
from annotator.projects.models import Project, User
from annotator.surveys.checking.selectors import standing_checks
from annotator.surveys.models import Check
from annotator.surveys.selectors import best_samples
from annotator.videos.models import Deployment


@dataclass(frozen=True)
class SentNote:
    check: Check
    comments: list[Comment]  # one for each person to whom it went
    is_answered: bool  # none of them who can sign in has it any longer

    @property
    def thread(self) -> list[Comment | Reply]:
        """The note, and then all that was said to it."""
        replies = [reply for each in self.comments for reply in each.replies.all() if reply.text]
        return [*self.comments[:1], *replies]

    @property
    def answered_at(self) -> datetime:
        """When it was last replied to or resolved, or its work was last submitted."""
        replied = [reply.created_at for each in self.comments for reply in each.replies.all()]
        submitted = [at for each in self.comments if (at := getattr(each, "submitted_at", None))]
        return max([self.check.created_at, *replied, *submitted])


def _can_be_answered(comment: Comment) -> bool:
    author = comment.ground_truth.author if comment.ground_truth else None
    return author is not None and author.can_sign_in


def _with_answers(user: User, project_id: int, checks: Iterable[Check]) -> list[SentNote]:
    checks = list(checks)
    readable = listed_comments(user, project_id).filter(
        video__in={check.video_id for check in checks}, sent_back_at__isnull=False
    )
    waiting, by_video = set(still_sent_back(readable).values_list("pk", flat=True)), defaultdict(list)
    for comment in readable:
        by_video[comment.video_id].append(comment)

    def note_of(check: Check) -> SentNote:
        own = [c for c in by_video[check.video_id] if c.key == markers_key(check.key, c.ground_truth_id)]
        return SentNote(check, own, not any(each.pk in waiting and _can_be_answered(each) for each in own))

    return list(map(note_of, checks))


def notes_by_frame(
    user: User, project: Project, videos: Iterable[int]
) -> dict[tuple[int, int, int | None], SentNote]:
    """For each video, frame and taxon whose last check sent it back, that note."""
    checks = standing_checks().filter(video__in=list(videos))
    last = {(each.video_id, each.frame, each.taxon_id): each for each in checks}
    sent = {place: check for place, check in last.items() if check.verdict == CheckVerdict.SENT_BACK}
    return dict(zip(sent, _with_answers(user, project.pk, sent.values()), strict=True))


def samples_to_check_again(user: User, project: Project) -> list[tuple[SurveySample, list[SentNote]]]:
    """The samples in which this checker's notes have been answered, and that nobody has been back to."""
    checks = standing_checks().filter(video__project=project)
    same = {name: OuterRef(name) for name in ("video", "frame", "taxon")}
    is_overridden = Exists(standing_checks().filter(pk__gt=OuterRef("pk"), **same))
    sent = checks.filter(~is_overridden, checker=user, verdict=CheckVerdict.SENT_BACK.value)
    sent = sent.exclude(video__deployment__in=blind_tasks(user).values("video__deployment"))
    last_checked = dict(checks.order_by().values_list("video__deployment").annotate(Max("created_at")))
    answered: dict[Deployment, list[SentNote]] = defaultdict(list)
    for note in _with_answers(user, project.pk, sent.select_related("video__deployment")):
        deployment = note.check.video.deployment
        if note.is_answered and note.answered_at >= last_checked[deployment.pk]:
            answered[deployment].append(note)
    return [
        (sample, own)
        for deployment, notes in answered.items()
        for sample in best_samples(project, deployment)
        if (own := [note for note in notes if _holds(sample, note.check)]) and not sample.is_checked
    ]


def _holds(sample: SurveySample, check: Check) -> bool:
    return any(
        placed.file.id == check.video_id and placed.window.clip([(check.frame, check.frame + 1)])
        for placed, _, _ in sample.parts
    )
