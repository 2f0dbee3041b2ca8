"""The videos that are most worth annotating next, from what the detector found in them."""

from django.db.models import Count

from annotator.assist.models import Findings
from annotator.assist.selectors import ready_videos
from annotator.best.models import BestTrack
from annotator.core.coverage import Coverage
from annotator.core.learning.suggesting import Candidate, Known, suggest
from annotator.learning import material
from annotator.projects.models import Project
from annotator.videos.models import Video

SHOWN = 5
DONE = 0.5  # the share of its frames surveyed, at which a video has little more to teach


def videos_to_annotate(project: Project) -> list[tuple[Video, list[str]]]:
    """Best first, each with its reasons."""
    recording_of = {pk: n for n, each in enumerate(material.recordings(project)) for pk in each.videos}
    bests = material.bests(project)
    rows = list(bests.values_list("video", "video__deployment", "video__frame_count", "coverage"))
    done = {video for video, _, frames, coverage in rows if len(Coverage.of(coverage)) >= DONE * frames}
    named = BestTrack.objects.filter(best__in=bests, taxon__isnull=False).order_by()
    known = Known(
        dict(named.values_list("taxon__name").annotate(Count("pk"))),
        frozenset(recording_of.get(video, -1) for video, *_ in rows),
        frozenset(deployment for _, deployment, *_ in rows),
    )
    findings = Findings.objects.filter(
        ground_truth__video__in=ready_videos(project), ground_truth__hidden=False
    ).select_related("ground_truth__video")
    found = {each.ground_truth.video: each for each in findings.order_by("ground_truth__video")}
    candidates = [
        Candidate(
            video.pk,
            recording_of.get(video.pk, -1),
            video.deployment_id,
            video.frame_count,
            each.unknown,
            each.doubtful,
            each.species or {},
        )
        for video, each in found.items()
        if video.pk not in done
    ]
    videos = {video.pk: video for video in found}
    return [(videos[pk], reasons) for pk, reasons in suggest(candidates, known, SHOWN)]
