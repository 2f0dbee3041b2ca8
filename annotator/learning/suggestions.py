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
from annotator.videos.recordings import recording_numbers

SHOWN = 5
DONE = 0.5  # the share of its frames surveyed, at which a video has little more to teach


def videos_to_annotate(project: Project) -> list[tuple[Video, list[str]]]:
    """The videos that are most worth annotating, best first, each with the reasons."""
    bests = material.bests(project)
    rows = list(bests.order_by().values_list("video", "video__deployment", "video__frame_count", "coverage"))
    done = {video for video, _, frames, coverage in rows if len(Coverage.of(coverage)) >= DONE * frames}
    findings = Findings.objects.filter(
        ground_truth__video__in=ready_videos(project), ground_truth__hidden=False
    ).order_by("ground_truth__video")
    of_video = (f"ground_truth__video__{name}" for name in ("pk", "deployment", "frame_count"))
    columns = findings.values_list(*of_video, "likely", "doubtful", "species")
    left = [row for row in columns if row[0] not in done]
    if not left:
        return []
    recording_of = recording_numbers(project)
    found = {name for *_, species in left for name in species or ()}
    named = BestTrack.objects.filter(listings__best__in=bests, taxon__name__in=found).order_by()
    known = Known(
        dict(named.values_list("taxon__name").annotate(Count("pk"))),
        frozenset(recording_of.get(video, -1) for video, *_ in rows),
        frozenset(deployment for _, deployment, *_ in rows),
    )
    candidates = {}
    for video, deployment, frames, likely, doubtful, species in left:
        unknown = Findings(likely=likely, species=species).unknown
        recording = recording_of.get(video, -1)
        candidates[video] = Candidate(video, recording, deployment, frames, unknown, doubtful, species or {})
    chosen = dict(suggest(list(candidates.values()), known, SHOWN))
    videos = project.videos.in_bulk(chosen)
    return [(videos[pk], reasons) for pk, reasons in chosen.items()]
