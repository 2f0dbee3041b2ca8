"""Running a detector over a video in resumable chunks, and keeping the result as its own ground truth."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from django.db import transaction

from annotator.assist.detectors import UNTRAINED_DETECTOR, Detector
from annotator.assist.models import Chunk, Findings
from annotator.assist.selectors import latest_detector_run, run_findings
from annotator.assist.signals import detector_run_stored, promoted_detector_wanted
from annotator.common.locks import exclusive_lock
from annotator.core.annotation import Annotation, Coverage, Origin
from annotator.core.errors import prefix_errors
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.proposals import assign_lineages
from annotator.core.serialization import pack_annotation, unpack_annotation
from annotator.core.vision.detection import DetectorResult, at_least, stitch
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.projects.models import Project
from annotator.videos.files import open_footage
from annotator.videos.models import Video

CHUNK_FRAMES = 3000  # A crash loses at most one chunk, and other jobs wait for at most one chunk.
DETECTION_SHARE = 0.95  # of the progress bar; storing takes the rest


def project_detector(project: Project) -> Detector:
    return next(filter(None, promoted_detector_wanted.send(project)), UNTRAINED_DETECTOR)


def preannotate(
    video: Video,
    progress: Progress = no_progress,
    *,
    start: int = 0,
    stop: int | None = None,
    detector: Detector | None = None,
    between_chunks: Callable[[], None] = lambda: None,
) -> GroundTruth:
    """Replace the video's proposals on frames [start, stop). `between_chunks` may raise, to pause the run."""
    stop = video.frame_count if stop is None else stop
    footage, detector = open_footage(video), detector or project_detector(video.project)
    saved = Chunk.objects.filter(video=video, detector=detector.key)
    count = -(-(stop - start) // CHUNK_FRAMES)
    chunks = []
    for done, (first, end) in enumerate(
        pairwise(start + (stop - start) * n // count for n in range(count + 1))
    ):
        chunk = saved.filter(start=first, stop=end).first()
        if chunk is None:
            step = sub_progress(
                progress, DETECTION_SHARE * done / count, DETECTION_SHARE * (done + 1) / count
            )
            with prefix_errors(video.name):
                found = detector.detect(footage, first, end, step)
            packed, warnings = pack_annotation(found.annotation), list(found.warnings)
            chunk = saved.create(
                video=video, detector=detector.key, start=first, stop=end, packed=packed, warnings=warnings
            )
            if end < stop:
                between_chunks()
        chunks.append(chunk)
    # A command and a worker may be working on the same video.
    with exclusive_lock(f"proposals-{video.pk}"):
        run = _write_chunks(video, chunks, detector, sub_progress(progress, DETECTION_SHARE, 1, "Storing"))
        publish_detector_run(run)
    Chunk.objects.filter(video=video, start__gte=start, stop__lte=stop).delete()
    return run


def _write_chunks(
    video: Video, chunks: Sequence[Chunk], detector: Detector, progress: Progress
) -> GroundTruth:
    start, stop = chunks[0].start, chunks[-1].stop
    previous = latest_detector_run(video)
    earlier = store.read_ground_truth(previous) if previous else Annotation()
    parts = [
        earlier.clip(Coverage.span(0, start)),
        *(unpack_annotation(chunk.packed) for chunk in chunks),
        earlier.clip(Coverage.span(stop, video.frame_count)),
    ]
    joined = stitch([DetectorResult(part, []) for part in parts if part.coverage]).annotation
    cautions = run_findings(previous).cautions if previous else []
    cautions = [[first, end, warning] for first, end, warning in cautions if first < start or end > stop]
    cautions += [[chunk.start, chunk.stop, warning] for chunk in chunks for warning in chunk.warnings]
    return _write_run(video, joined, earlier, detector.name, detector.names_species, cautions, progress)


def write_imported_run(video: Video, found: Annotation, name: str, progress: Progress) -> GroundTruth:
    """Store another program's detections, hidden until `publish_detector_run` is called.

    A detection with no score is taken as certain.
    """
    previous = latest_detector_run(video)
    tracks = tuple(
        replace(
            track,
            origins=np.full_like(track.origins, Origin.MACHINE),
            certainty=np.nan_to_num(track.certainty, nan=1).clip(0, 1),
        )
        for track in found.tracks
    )
    earlier, names_species = (
        store.read_ground_truth(previous) if previous else Annotation(),
        any(t.taxon for t in tracks),
    )
    return _write_run(video, Annotation(tracks, found.coverage), earlier, name, names_species, [], progress)


def _write_run(
    video: Video,
    found: Annotation,
    earlier: Annotation,
    name: str,
    names_species: bool,
    cautions: list[list[Any]],
    progress: Progress,
) -> GroundTruth:
    previous = latest_detector_run(video)
    tracks = tuple(replace(track, key="") for track in assign_lineages(found.tracks, earlier.tracks))
    run = store.write_ground_truth(
        video,
        replace(found, tracks=tracks),
        author=None,
        kind=GroundTruthKind.DETECTED,
        name=name,
        shared=previous.shared if previous else True,
        progress=progress,
    )
    likely = at_least(found).tracks
    Findings.objects.create(
        ground_truth=run,
        likely=len(likely),
        doubtful=len(tracks) - len(likely),
        species=Counter(track.taxon for track in likely if track.taxon) if names_species else None,
        cautions=cautions,
    )
    return run


def publish_detector_run(run: GroundTruth) -> None:
    """Show a stored run, and discard the video's earlier runs."""
    others = GroundTruth.with_hidden.filter(video=run.video, kind=GroundTruthKind.DETECTED, pk__lt=run.pk)
    with transaction.atomic():
        others.update(hidden=True)
        store.publish_ground_truths([run])
    store.discard_ground_truths(others)
    detector_run_stored.send(run)
