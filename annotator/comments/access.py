"""Who may read a comment. Whoever may read one may answer it and resolve it.

A comment says where a fish is, so it is as private as the work that it is on. Experts read all of them.
Annotators read those on their own work, and on shared work those that they or its author began. Anyone who
has a blind task on a video reads only their own words on it.
"""

from django.db.models import F, Prefetch, Q, QuerySet
from django.shortcuts import get_object_or_404

from annotator.best.access import REVIEW_ROLE
from annotator.comments.models import Comment, Reply, ReplyAction
from annotator.groundtruth.access import blind_tasks
from annotator.groundtruth.models import GroundTruthKind
from annotator.projects.access import require_role
from annotator.projects.models import Role, User
from annotator.videos.models import Video

COMMENT_ROLE = Role.ANNOTATOR


def visible_comments(user: User, project_id: int) -> QuerySet[Comment]:
    """The project's comments that this user may read, each with the replies that they may read."""
    comments = Comment.objects.filter(video__project=project_id, deleted=False)
    on_own_work = Q(ground_truth__author=user) & ~Q(ground_truth__kind=GroundTruthKind.DETECTED)
    on_no_work = Q(ground_truth=None)
    if require_role(user, project_id, COMMENT_ROLE) < REVIEW_ROLE:
        on_shared_work = Q(ground_truth__shared=True) & (Q(author=user) | Q(author=F("ground_truth__author")))
        comments = comments.filter(
            (Q(ground_truth__gold=False) & (on_own_work | on_shared_work)) | (on_no_work & Q(author=user))
        )
    blind = blind_tasks(user).values("video")
    comments = comments.filter(~Q(video__in=blind) | (Q(author=user) & (on_own_work | on_no_work)))
    replies = Reply.objects.filter(~Q(comment__video__in=blind) | Q(author=user))
    replies = replies.exclude(text="", action=ReplyAction.NONE).select_related("author")
    return comments.select_related("author").prefetch_related(Prefetch("replies", replies))


def get_comment(user: User, video: Video, key: str) -> Comment:
    return get_object_or_404(visible_comments(user, video.project_id), video=video, key=key)
