from typing import Any

from django.db.models import Count, Q, QuerySet
from django.urls import reverse

from annotator.behaviours import presets, search, serializers
from annotator.behaviours.models import Dataset, Sample, TrackSource
from annotator.core.annotation import Track
from annotator.core.behaviour import evaluation
from annotator.core.behaviour.rules import Excerpt
from annotator.projects.models import Project
from annotator.projects.taxa import taxon_props
from annotator.videos.models import Video, VideoState
from annotator.videos.selectors import video_dates, video_player_props

Json = dict[str, Any]


def datasets_with_counts(project: Project) -> QuerySet[Dataset]:
    listed = Q(samples__video__deleted=False)
    return (
        project.behaviour_datasets.select_related("author")
        .annotate(
            accepted=Count("samples", filter=listed & Q(samples__accepted=True)),
            discarded=Count("samples", filter=listed & Q(samples__accepted=False)),
            videos=Count("samples__video", filter=listed, distinct=True),
        )
        .order_by("-pk")
    )


def trajectory_json(track: Track) -> Json:
    frames, boxes = track.frames.tolist(), track.boxes.round(2).tolist()
    return {"key": track.key, "taxon": track.taxon, "frames": frames, "boxes": boxes}


def excerpt_json(video: Video, excerpt: Excerpt) -> Json:
    return {
        "video": video_player_props(video),
        "playable": video.state == VideoState.READY,
        "start": excerpt.start,
        "stop": excerpt.stop,
        "tracks": [trajectory_json(track) for track in excerpt.tracks],
    }


def dataset_json(dataset: Dataset) -> Json:
    samples = dataset.samples.values("id", "video", "start", "stop", "accepted", "taxa")
    return {**serializers.BehaviourSavedSerializer(dataset).data, "samples": list(samples)}


def sample_json(sample: Sample) -> Json:
    return excerpt_json(sample.video, Excerpt(sample.start, sample.stop, sample.tracks()))


def rule_screen_props(project: Project, dataset: Dataset | None) -> Json:
    """What the rule screen starts from."""
    known = {date.when.date() for date in video_dates(project).values() if date.when}
    days = {"first": min(known, default=None), "last": max(known, default=None)}
    return {
        "project": project.pk,
        "taxa": taxon_props(project),
        "presets": serializers.BehaviourPresetsSerializer(presets.project_presets(project)).data,
        "sources": {
            source.value: len(search.current_track_owners(project, source)) for source in TrackSource
        },  # videos
        "period": {end: day and day.isoformat() for end, day in days.items()},
        "dataset": dataset and dataset_json(dataset),
        "toTrain": {"accepted": evaluation.MIN_ACCEPTED, "discarded": evaluation.MIN_DISCARDED},
        "homeUrl": reverse("behaviours:home", args=[project.pk]),
        "presetsUrl": reverse("behaviours:presets", args=[project.pk]),
    }
