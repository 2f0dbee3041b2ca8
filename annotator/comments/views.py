import secrets

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from annotator.comments import access, selectors, services
from annotator.comments.models import ReplyAction
from annotator.projects.access import get_project, signed_in_user
from annotator.videos.access import get_video

COMMENTS_TO_A_PAGE = 30


@require_GET
def comment_list(request: HttpRequest, project_id: int) -> HttpResponse:
    user = signed_in_user(request)
    project = get_project(user, project_id, access.COMMENT_ROLE)
    resolved = request.GET.get("show") == "resolved"
    comments = selectors.listed_comments(user, project.pk).filter(resolved=resolved)
    page = Paginator(comments, COMMENTS_TO_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "comments/list.html", {"project": project, "page": page, "resolved": resolved})


@require_POST
def comment_resolve(request: HttpRequest, video_id: int, comment_key: str) -> HttpResponse:
    user = signed_in_user(request)
    video = get_video(user, video_id)
    comment = access.get_comment(user, video, comment_key)
    resolved = request.POST.get("resolved") != "no"
    action = ReplyAction.RESOLVE if resolved else ReplyAction.REOPEN
    services.add_reply(comment, user, secrets.token_hex(16), action=action)
    messages.success(request, "The comment is resolved." if resolved else "The comment is open again.")
    return redirect("comments:list", video.project_id)
