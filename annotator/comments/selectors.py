"""Which comments wait for whom."""

from dataclasses import dataclass

from django.db.models import BigIntegerField, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from annotator.best.access import REVIEW_ROLE
from annotator.comments.access import visible_comments
from annotator.comments.models import Comment, Reply
from annotator.groundtruth.access import blind_tasks
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Role, User

SUBMITTED_AT = "ground_truth__submission__submitted_at"
NOT_SUBMITTED_SINCE = Q(sent_back_at__gt=F(SUBMITTED_AT))


def listed_comments(user: User, project_id: int) -> QuerySet[Comment]:
    """What this user may read, newest first, with all that a list shows of each."""
    related = ("video__deployment", "video__recording__camera", "ground_truth__author")
    comments = visible_comments(user, project_id).select_related(*related)
    return comments.annotate(submitted_at=F(SUBMITTED_AT)).order_by("-pk")


def still_sent_back(comments: QuerySet[Comment]) -> QuerySet[Comment]:
    """Those of the comments with which work went back to its author, and is still with them.

    The author is done when they submit again, or have resolved every one and have nothing left to submit.
    """
    is_edited = ~Q(ground_truth__revision=F("ground_truth__submitted_revision"))
    return comments.filter(NOT_SUBMITTED_SINCE, Q(resolved=False) | is_edited)


@dataclass(frozen=True)
class SentBackWork:
    ground_truth: GroundTruth
    comments: list[Comment]  # the open ones first, led by any message about the whole work

    @property
    def open(self) -> list[Comment]:
        return [comment for comment in self.comments if not comment.resolved]


def sent_back_work(user: User, project_id: int) -> list[SentBackWork]:
    """This user's work that is with them again."""
    comments = still_sent_back(listed_comments(user, project_id)).filter(ground_truth__author=user)
    found: dict[int, SentBackWork] = {}
    for comment in sorted(comments, key=lambda each: (each.resolved, bool(each.box), each.frame, each.pk)):
        if work := comment.ground_truth:
            found.setdefault(work.pk, SentBackWork(work, [])).comments.append(comment)
    return list(found.values())


def comments_awaiting(user: User, project_id: int, role: Role) -> QuerySet[Comment]:
    """Open comments that concern this user, in which somebody else had the last word.

    Submitting work that was sent back is its author's word. A question that nobody has answered concerns
    every expert. What `sent_back_work` holds is left out.
    """
    replies = Reply.objects.filter(comment=OuterRef("pk"))
    last = replies.order_by("-pk")[:1]
    comments = listed_comments(user, project_id).alias(
        last_author=Coalesce(Subquery(last.values("author")), "author", output_field=BigIntegerField()),
        last_at=Coalesce(Subquery(last.values("created_at")), "created_at"),
    )
    own_work = Q(ground_truth__author=user)
    concerned = own_work | Q(author=user) | Q(Exists(replies.filter(author=user)))
    if role >= REVIEW_ROLE:
        about_own = Q(author=F("ground_truth__author")) | Q(ground_truth=None)
        concerned |= about_own & ~Q(Exists(replies.exclude(author=OuterRef("author"))))
    theirs = comments.filter(concerned, resolved=False).exclude(video__in=blind_tasks(user).values("video"))
    with_author = comments.filter(own_work, NOT_SUBMITTED_SINCE).values("pk")
    came_back = Q(
        pk__in=comments.filter(sent_back_at__isnull=False, last_at__lt=F(SUBMITTED_AT)).values("pk")
    )
    their_turn = (came_back & ~own_work) | (~came_back & ~Q(last_author=user.pk))
    return theirs.filter(their_turn).exclude(pk__in=with_author)
