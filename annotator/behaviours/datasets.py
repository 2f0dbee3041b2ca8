"""Saving and deleting a labelled dataset."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction

from annotator.behaviours import exporter, search
from annotator.behaviours.models import Dataset, Sample
from annotator.behaviours.search import TRACKS_CHANGED
from annotator.core.annotation import Annotation
from annotator.core.behaviour.rules import Rule
from annotator.core.errors import InputError
from annotator.core.serialization import pack_annotation

SampleSpan = tuple[int, int, int]  # a video's id, a start and a stop


def save_dataset(
    dataset: Dataset,
    *,
    label: str,
    rule: Rule,
    source: str,
    sampling: dict[str, Any],
    verdicts: Mapping[SampleSpan, bool],
    read_at: datetime | None = None,
) -> Dataset:
    """Save a dataset with exactly the samples in `verdicts`.

    If the rule has not changed, the samples that it already had keep their copies of the tracks. If `read_at`
    is given and someone has saved the dataset since then, the save is refused.
    """
    same_rule = bool(dataset.pk) and (dataset.as_rule(), dataset.source) == (rule, source)
    kept = dataset.samples.all() if same_rule else ()
    copies = {(s.video_id, s.start, s.stop): {"packed": s.packed, "taxa": s.taxa} for s in kept}
    new = verdicts.keys() - copies.keys()
    videos = dataset.project.videos.filter(pk__in={video for video, _, _ in new})
    for matches in search.find_matches(dataset.project, rule, source, videos):
        for excerpt in matches.excerpts(span for span in matches.spans if (matches.video.pk, *span) in new):
            copies[matches.video.pk, excerpt.start, excerpt.stop] = {
                "packed": pack_annotation(Annotation(excerpt.tracks)),
                "taxa": [track.taxon for track in excerpt.tracks],
            }
    if verdicts.keys() - copies.keys():
        another_rule = "Some samples do not match the new rule. Find samples again, or put the old rule back."
        raise InputError(another_rule if dataset.pk and not same_rule else TRACKS_CHANGED)
    dataset.label, dataset.rule, dataset.source, dataset.sampling = label, asdict(rule), source, sampling
    with transaction.atomic():
        stored = Dataset.objects.select_for_update().filter(pk=dataset.pk)
        if dataset.pk and read_at and not stored.filter(updated_at=read_at).exists():
            raise InputError("Somebody has saved this dataset since you opened it. Save yours as a new one.")
        dataset.save()
        sample_ids = {(s.video_id, s.start, s.stop): s.pk for s in dataset.samples.defer("packed")}
        dataset.samples.all().delete()
        Sample.objects.bulk_create(
            Sample(
                pk=sample_ids.get((video, start, stop)),
                dataset=dataset,
                video_id=video,
                start=start,
                stop=stop,
                accepted=accepted,
                **copies[video, start, stop],
            )
            for (video, start, stop), accepted in verdicts.items()
        )
    return dataset


def delete_dataset(dataset: Dataset) -> None:
    default_storage.delete(exporter.dataset_archive_name(dataset))
    dataset.delete()
