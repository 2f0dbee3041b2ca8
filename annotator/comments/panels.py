from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

from annotator.comments import selectors
from annotator.comments.access import COMMENT_ROLE
from annotator.comments.models import Comment
from annotator.common.pages import panel
from annotator.projects.access import require_role, role_in_project, signed_in_user
from annotator.projects.models import Project
from annotator.videos.models import Video

SHOWN_COMMENTS = 3


def _newest(title: str, comments: QuerySet[Comment], project_id: int) -> dict[str, Any] | None:
    total = comments.count()
    shown = comments[:SHOWN_COMMENTS]
    return {"title": title, "comments": shown, "total": total, "project_id": project_id} if total else None


@panel("project", "comments/sent_back.html", order=-3)
def sent_back_on_overview(request: HttpRequest, project: Project) -> dict[str, Any] | None:
    work = selectors.sent_back_work(signed_in_user(request), project.pk)
    return {"work": work, "shown": f":{SHOWN_COMMENTS}"} if work else None


@panel("project", "comments/panel.html", order=-2)
def comments_on_overview(request: HttpRequest, project: Project) -> dict[str, Any] | None:
    user = signed_in_user(request)
    comments = selectors.comments_awaiting(user, project.pk, require_role(user, project.pk, COMMENT_ROLE))
    return _newest("Comments for you", comments, project.pk)


@panel("video", "comments/panel.html", order=15)
def comments_on_video(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    user = signed_in_user(request)
    if (role_in_project(user, video.project_id) or 0) < COMMENT_ROLE:
        return None
    comments = selectors.listed_comments(user, video.project_id).filter(video=video, resolved=False)
    return _newest("Open comments", comments, video.project_id)
