"""The page that compares two versions of a video's best ground truth."""

from collections import Counter
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from annotator.best import store
from annotator.best.access import get_video_to_judge
from annotator.best.models import BestGroundTruth
from annotator.best.releases import provenance
from annotator.core.changes import Kind, changes
from annotator.core.errors import InputError


@require_GET
def compare(request: HttpRequest, video_id: int) -> HttpResponse:
    """Compare the two newest versions, or those named by `?old=N&new=N`."""
    video = get_video_to_judge(request.user, video_id)
    versions = list(video.best_ground_truths.all())
    context: dict[str, Any] = {"project": video.project, "video": video, "versions": versions}
    if len(versions) > 1:
        old = _version(versions, request.GET.get("old")) or versions[1]
        new = _version(versions, request.GET.get("new")) or versions[0]
        found = changes(store.read(old), store.read(new))
        counts, wanted = Counter(change.kind for change in found), request.GET.get("kind", "")
        shown = [change for change in found if wanted in ("", change.kind)]
        context |= {
            "old": old,
            "new": new,
            "reasons": list(provenance.differences(old, new)),
            "total": len(found),
            "kinds": [(kind.value, counts[kind]) for kind in Kind if counts[kind]],
            "wanted": wanted,
            "page": Paginator(shown, 100).get_page(request.GET.get("page")),
        }
    return render(request, "releases/compare.html", context)


def _version(versions: list[BestGroundTruth], number: str | None) -> BestGroundTruth | None:
    found = next((best for best in versions if str(best.version) == number), None)
    if number and not found:
        raise InputError(
            f"Version {number[:20]} is not kept. The current, the previous and released versions are."
        )
    return found
