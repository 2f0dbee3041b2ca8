"""A dataset as one zip: its samples and trajectories as CSV and JSON, and a clip of each sample."""

import json
import shutil
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from annotator.behaviours.events import span_seconds
from annotator.behaviours.models import Dataset, Sample
from annotator.behaviours.selectors import Json, trajectory_json
from annotator.common import storage
from annotator.core.errors import InputError
from annotator.core.formats.csvfile import Cell, write_table
from annotator.core.progress import Progress, sub_progress
from annotator.core.video import RGB, write_video
from annotator.videos.files import read_frames

SAMPLE_COLUMNS = (
    *("sample", "label", "verdict", "deployment", "video"),
    *("first_frame", "last_frame", "start_seconds", "end_seconds", "clip"),
)
TRAJECTORY_COLUMNS = ("sample", "verdict", "video", "track", "species", "frame", "x", "y", "w", "h")


def dataset_archive_name(dataset: Dataset) -> str:
    """The name in storage of the dataset's export. Only the latest export is kept."""
    return f"behaviour-datasets/{dataset.pk}.zip"


def export_dataset(dataset: Dataset, *, with_clips: bool, progress: Progress) -> tuple[int, list[str]]:
    """Store the dataset's zip.

    Returns the number of samples, and the reason for each clip that is missing.
    """
    samples = list(dataset.samples.select_related("video__deployment").order_by("video", "start"))
    with storage.scratch_folder() as work:
        folder = Path(work) / "dataset"
        clips, problems = _write_clips(samples if with_clips else [], folder, sub_progress(progress, 0, 0.9))
        progress(0.9, "Packing the zip")
        _write_tables(dataset, list(_sample_records(dataset, samples, clips)), folder)
        storage.store_file(
            dataset_archive_name(dataset), Path(shutil.make_archive(str(folder), "zip", folder))
        )
    return len(samples), problems


def _write_clips(
    samples: Sequence[Sample], folder: Path, progress: Progress
) -> tuple[dict[int, str], list[str]]:
    clips, problems = {}, []
    for done, sample in enumerate(samples):
        name = f"clips/{sample.verdict}/{sample.pk}.mp4"
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        step = sub_progress(progress, done / len(samples), (done + 1) / len(samples), sample.video.name)
        # Nobody would watch a time-lapse at its true rate.
        rate = sample.video.playback_rate if sample.video.is_stills else sample.video.clock.usual_rate
        try:
            write_video(folder / name, _sample_frames(sample, step), rate)
            clips[sample.pk] = name
        except InputError as error:
            (folder / name).unlink(missing_ok=True)
            problems.append(str(error))
    return clips, problems


def _sample_frames(sample: Sample, progress: Progress) -> Iterator[RGB]:
    for frame, pixels in read_frames(sample.video, range(sample.start, sample.stop)):
        progress((frame - sample.start) / (sample.stop - sample.start))
        yield pixels


def _sample_records(dataset: Dataset, samples: Sequence[Sample], clips: dict[int, str]) -> Iterator[Json]:
    for video, group in groupby(samples, lambda sample: sample.video):
        own = list(group)
        times = span_seconds(video, [(sample.start, sample.stop) for sample in own])
        for sample, seconds in zip(own, times, strict=True):
            values: tuple[Any, ...] = (
                *(sample.pk, dataset.label, sample.verdict, video.deployment.name, video.name),
                *(sample.start, sample.stop - 1, *seconds, clips.get(sample.pk)),
            )
            yield dict(zip(SAMPLE_COLUMNS, values, strict=True)) | {
                "width": video.width,
                "height": video.height,
                "tracks": [trajectory_json(track) for track in sample.tracks()],
            }


def _write_tables(dataset: Dataset, records: Sequence[Json], folder: Path) -> None:
    write_table(folder / "samples.csv", SAMPLE_COLUMNS, ([r[c] for c in SAMPLE_COLUMNS] for r in records))
    write_table(folder / "trajectories.csv", TRAJECTORY_COLUMNS, _trajectory_rows(records))
    whole = {
        "label": dataset.label,
        "rule": dataset.rule,
        "sentence": dataset.as_rule().sentence,
        "source": dataset.source,
        "sampling": dataset.sampling,
        "saved_at": dataset.updated_at.isoformat(),
        "samples": records,
    }
    (folder / "dataset.json").write_text(json.dumps(whole, ensure_ascii=False), encoding="utf-8")


def _trajectory_rows(records: Sequence[Json]) -> Iterator[list[Cell]]:
    for record in records:
        sample = [record["sample"], record["verdict"], record["video"]]
        for track in record["tracks"]:
            for frame, box in zip(track["frames"], track["boxes"], strict=True):
                yield [*sample, track["key"], track["taxon"], frame, *box]
