"""What is refused before any view runs, and before Django reads an upload."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, UnreadablePostError
from django.template.defaultfilters import filesizeformat
from django.utils.deprecation import MiddlewareMixin

from annotator.common.middleware import error_response
from annotator.projects.models import Role, User

MAX_ACCOUNT_BYTES = 260 * 1024**2  # room for a challenge's run, the one upload that is open to any account
MAX_ID = 2**63 - 1


def _max_body_bytes(request: HttpRequest, reads_late: bool) -> int:
    user = request.user
    if not isinstance(user, User):
        return settings.MAX_UPLOAD_BYTES if reads_late else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if user.is_guest:
        return settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    trusted = user.is_superuser or user.memberships.filter(role__gte=Role.EXPERT).exists()
    return settings.MAX_UPLOAD_BYTES if trusted else MAX_ACCOUNT_BYTES


def refuse_oversized_body(
    request: HttpRequest, length: str, *, reads_late: bool = False
) -> HttpResponse | None:
    """The refusal of a body of this length, unless the request's user may send that much."""
    if not length.isdecimal():
        return error_response(request, "The request's length is not a number.")
    is_large = int(length) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if is_large and int(length) > (allowed := _max_body_bytes(request, reads_late)):
        return error_response(request, f"That is too large: the limit is {filesizeformat(allowed)}.", 413)
    return None


class ScreeningMiddleware(MiddlewareMixin):
    """It comes before the CSRF check, which reads the whole of a form, files and all."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], _: object, arguments: dict[str, Any]
    ) -> HttpResponse | None:
        if any(isinstance(value, int) and value > MAX_ID for value in arguments.values()):
            raise Http404
        # The API checks a token and its role before it reads a body.
        is_api = getattr(view, "csrf_exempt", False)
        if refused := refuse_oversized_body(
            request, str(request.META.get("CONTENT_LENGTH") or 0), reads_late=is_api
        ):
            return refused
        try:
            sent = [request.GET] if is_api else [request.GET, request.POST]
        except UnreadablePostError:
            return error_response(request, "The connection broke before all of it had arrived. Try again.")
        texts = [request.path, *(text for fields in sent for _, each in fields.lists() for text in each)]
        if any("\0" in text for text in texts):  # PostgreSQL can neither store it nor look for it
            return error_response(request, "Null characters are not allowed.")
        return None
