"""Finds footage by its marks: the hashes by which a recording, or a picture, is known in any installation.

A model's file lists the marks of what it learned from. They lead to every copy and chapter of that footage,
whatever it is now called.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property

from annotator.core.annotation import Coverage
from annotator.core.learning.held_pictures import StillPicture
from annotator.core.learning.selection import AnnotatedRecording, group_recordings
from annotator.core.stills import FootageKind
from annotator.projects.models import Project
from annotator.videos.models import Picture, Video
from annotator.videos.recordings import video_identities

EVERY_FRAME = ~Coverage()


def marked_recordings(project: Project, boxes: Mapping[int, int]) -> list[AnnotatedRecording]:
    """Group the project's videos and image sequences by recording. An image set is of none.

    `boxes` has the number of annotated boxes by video id.
    """
    sets = set(project.videos.filter(kind=FootageKind.SET).values_list("pk", flat=True))
    # A sequence is known by its first picture, since its own fingerprint changes when more are added.
    firsts = dict(Picture.objects.filter(video__project=project, frame=0).values_list("video", "fingerprint"))
    identities = [
        replace(each, fingerprint=firsts.get(each.video, each.fingerprint))
        for each in video_identities(project)
        if each.video not in sets
    ]
    return group_recordings(identities, boxes)


def project_pictures(project: Project) -> dict[Video, list[StillPicture]]:
    """The pictures of each image sequence and set."""
    pictures = defaultdict(list)
    rows = Picture.objects.filter(video__project=project).order_by()
    for video, *fields in rows.values_list("video", *StillPicture._fields).iterator():
        pictures[video].append(StillPicture(*fields))
    return {video: pictures[video.pk] for video in project.videos.exclude(kind=FootageKind.VIDEO)}


class FootageMarks:
    """The marks of one project's footage, read at first use."""

    def __init__(self, project: Project) -> None:
        self.project = project

    @cached_property
    def recordings(self) -> list[AnnotatedRecording]:
        return marked_recordings(self.project, {})

    @cached_property
    def pictures(self) -> dict[Video, list[StillPicture]]:
        return project_pictures(self.project)

    def marks_of(self, video_ids: Collection[int]) -> frozenset[str]:
        """The marks of these videos' recordings, and of all their pictures."""
        recordings = (each for each in self.recordings if any(pk in video_ids for pk in each.videos))
        pictures = (each for video, own in self.pictures.items() if video.pk in video_ids for each in own)
        return frozenset(each.mark for each in pictures).union(*(each.marks for each in recordings))

    def frames_with(self, marks: Collection[str]) -> dict[int, Coverage]:
        """The frames that have any of these marks, by video id. A recording counts whole or not at all."""
        if not marks:
            return {}
        wanted = frozenset(marks)
        found = {
            video.pk: frames
            for video, own in self.pictures.items()
            if (frames := Coverage.of_frames([each.frame for each in own if each.mark in wanted]))
        }
        for recording in self.recordings:
            if recording.is_among(wanted) or any(pk in found for pk in recording.videos):
                found |= dict.fromkeys(recording.videos, EVERY_FRAME)
        return found
