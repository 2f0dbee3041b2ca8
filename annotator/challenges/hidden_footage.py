"""What nothing may learn from while a challenge is open: its test videos, with their copies and chapters."""

from annotator.challenges.models import Challenge
from annotator.challenges.selectors import hidden_test_videos
from annotator.core.annotation import Coverage
from annotator.core.learning.held_pictures import picture_mark
from annotator.projects.models import Project
from annotator.videos.footage_marks import FootageMarks
from annotator.videos.models import Picture


def hidden_frames(project: Project) -> dict[int, Coverage]:
    """The project's frames that any open challenge tests on, by video id.

    Another project's challenge counts where this one has the very same file. Names and dates tell a recording
    only within a project.
    """
    hidden = hidden_test_videos()
    if not hidden.exists():
        return {}
    same_file = project.videos.filter(fingerprint__in=hidden.exclude(fingerprint="").values("fingerprint"))
    videos = {*hidden.filter(project=project).values_list("pk", flat=True)}
    videos |= {*same_file.values_list("pk", flat=True)}
    same_picture = Picture.objects.filter(
        video__project=project, fingerprint__in=Picture.objects.filter(video__in=hidden).values("fingerprint")
    )
    footage = FootageMarks(project)
    marks = footage.marks_of(videos) if videos else frozenset()
    pictures = map(picture_mark, same_picture.values_list("fingerprint", flat=True))
    return footage.frames_with(marks.union(pictures))


def marks_tested_on(challenge: Challenge) -> frozenset[str]:
    """The marks of a challenge's test videos. A model that lists one has learned from their labels."""
    videos = challenge.entries.filter(in_test=True).values_list("released__video", flat=True)
    return FootageMarks(challenge.project).marks_of(set(videos))
