"""Running a detector over a video in resumable chunks, and keeping the result as its own ground truth."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from django.db import transaction
from django.utils.text import Truncator

from annotator.assist import regions
from annotator.assist.detectors import UNTRAINED_DETECTOR, Detector, Stretch
from annotator.assist.models import Chunk, Findings
from annotator.assist.provenance import join_names, record_pass
from annotator.assist.selectors import latest_detector_run, run_findings
from annotator.assist.signals import detector_run_stored, promoted_detector_wanted
from annotator.common.locks import exclusive_lock
from annotator.core.annotation import Annotation, Coverage, Origin
from annotator.core.errors import InputError, prefix_errors
from annotator.core.ignored_regions import Region, SiftedTracks, sift_tracks
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.proposals import assign_lineages
from annotator.core.serialization import pack_annotation, unpack_annotation
from annotator.core.vision.detection import DetectorResult, at_least, stitch
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.projects.models import Project
from annotator.videos.files import frame_sizes, open_footage
from annotator.videos.models import Video

CHUNK_FRAMES = 3000  # A crash loses at most one chunk.
DETECTION_SHARE = 0.95  # of the progress bar; storing takes the rest
MAX_RUN_NAME = 255


def project_detector(project: Project) -> Detector:
    return next(filter(None, promoted_detector_wanted.send(project)), UNTRAINED_DETECTOR)


def preannotate(
    video: Video,
    progress: Progress = no_progress,
    *,
    start: int = 0,
    stop: int | None = None,
    detector: Detector | None = None,
) -> GroundTruth:
    """Replace the video's proposals on frames [start, stop). `progress` may raise, to pause the run."""
    stop = video.frame_count if stop is None else min(stop, video.frame_count)
    footage, detector = open_footage(video), detector or project_detector(video.project)
    stretches = chunk_stretches(start, stop)
    chunks = stored_chunks(video, detector)
    missing = [stretch for stretch in stretches if stretch not in chunks]
    searching = sub_progress(progress, DETECTION_SHARE * (1 - len(missing) / len(stretches)), DETECTION_SHARE)
    with prefix_errors(video.name):
        for found in detector.search(footage, missing, searching) if missing else ():
            chunk = store_chunk(video, detector, found)
            chunks[chunk.start, chunk.stop] = chunk
    # A command and a worker may be working on the same video.
    with exclusive_lock(f"proposals-{video.pk}"):
        if Video.objects.filter(pk=video.pk).exclude(frame_count=video.frame_count).exists():
            discard_chunks(video)
            raise InputError(f"{video.name}: its frames were counted anew meanwhile. Find fish again.")
        storing = sub_progress(progress, DETECTION_SHARE, 1, "Storing")
        run = _write_chunks(video, [chunks[stretch] for stretch in stretches], detector, storing)
        publish_detector_run(run, detector, Coverage.span(start, stop))
    Chunk.objects.filter(video=video, start__gte=start, stop__lte=stop).delete()
    return apply_regions(video) or run  # they may have been drawn while it was being stored


def chunk_stretches(start: int, stop: int) -> list[Stretch]:
    count = -(-(stop - start) // CHUNK_FRAMES)
    return list(pairwise(start + (stop - start) * n // count for n in range(count + 1)))


def stored_chunks(video: Video, detector: Detector) -> dict[Stretch, Chunk]:
    chunks = Chunk.objects.filter(video=video, detector=detector.key)
    return {(chunk.start, chunk.stop): chunk for chunk in chunks}


def store_chunk(video: Video, detector: Detector, found: DetectorResult) -> Chunk:
    [(start, stop)] = found.annotation.coverage.ranges
    return Chunk.objects.create(
        video=video,
        detector=detector.key,
        start=start,
        stop=stop,
        packed=pack_annotation(found.annotation),
        warnings=list(found.warnings),
    )


def discard_chunks(video: Video) -> None:
    Chunk.objects.filter(video=video).delete()


def _write_chunks(
    video: Video, chunks: Sequence[Chunk], detector: Detector, progress: Progress
) -> GroundTruth:
    start, stop = chunks[0].start, chunks[-1].stop
    previous = latest_detector_run(video)
    earlier = regions.read_whole_run(previous)
    parts = [
        earlier.clip(Coverage.span(0, start)),
        *(unpack_annotation(chunk.packed) for chunk in chunks),
        earlier.clip(Coverage.span(stop, video.frame_count)),
    ]
    results = [DetectorResult(part, []) for part in parts if part.coverage]
    joined = stitch(results, linked=video.frames_are_linked).annotation
    before = run_findings(previous) if previous else Findings()
    cautions = [
        [first, end, warning] for first, end, warning in before.cautions if first < start or end > stop
    ]
    cautions += [[chunk.start, chunk.stop, warning] for chunk in chunks for warning in chunk.warnings]
    finished = stop - start == video.frame_count or before.finished_by == detector.key
    findings = Findings(cautions=cautions, finished_by=detector.key if finished else "")
    return _write_run(video, joined, earlier, detector.name, detector.names_species, findings, progress)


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
    earlier, names_species = regions.read_whole_run(previous), any(t.taxon for t in tracks)
    return _write_run(
        video, Annotation(tracks, found.coverage), earlier, name, names_species, Findings(), progress
    )


def _write_run(
    video: Video,
    found: Annotation,
    earlier: Annotation,
    name: str,
    names_species: bool,
    findings: Findings,
    progress: Progress,
) -> GroundTruth:
    """Store new tracks, which carry on the lineages of the `earlier` ones that they repeat."""
    found = replace(found, tracks=assign_lineages(found.tracks, earlier.tracks))
    findings.species = {} if names_species else None
    ignored = _regions_to_apply(video)
    sifted = sift_tracks(found.tracks, ignored, frame_sizes(video))
    return _write_sifted(video, found, sifted, ignored, name, findings, progress)


def _regions_to_apply(video: Video) -> list[Region]:
    """Until a video has its footage, the size of its picture is only a guess."""
    ignored = regions.regions_of(video) if video.has_frames else []
    regions.keep_own_copy(video, ignored)
    return ignored


def _write_sifted(
    video: Video,
    found: Annotation,
    sifted: SiftedTracks,
    ignored: list[Region],
    name: str,
    findings: Findings,
    progress: Progress,
) -> GroundTruth:
    """Store what the regions have left of the tracks, and the unsaved `findings` with their counts."""
    previous = latest_detector_run(video)
    shown = replace(found, tracks=tuple(replace(track, key="") for track in sifted.kept))
    run = store.write_ground_truth(
        video,
        shown,
        author=None,
        kind=GroundTruthKind.DETECTED,
        name=name,
        shared=previous.shared if previous else True,
        progress=progress,
    )
    if ignored:
        regions.store_set_aside(run, ignored, sifted.set_aside, len(found.tracks) - len(shown.tracks))
    likely = at_least(shown).tracks
    findings.ground_truth = run
    findings.likely, findings.doubtful = len(likely), len(shown.tracks) - len(likely)
    if findings.species is not None:
        findings.species = Counter(track.taxon for track in likely if track.taxon)
    findings.save()
    return run


def apply_regions(video: Video, progress: Progress = no_progress) -> GroundTruth | None:
    """Bring the video's proposals into line with its regions to ignore, without running the detector.

    Returns the run that takes the earlier one's place, if any proposal has changed.
    """
    with exclusive_lock(f"proposals-{video.pk}"):
        previous, ignored = latest_detector_run(video), _regions_to_apply(video)
        if previous is None or (applied := regions.regions_applied_to(previous)) == ignored:
            return None
        found, sizes = regions.read_whole_run(previous), frame_sizes(video)
        sifted = sift_tracks(found.tracks, ignored, sizes)
        if not (sifted.set_aside or sift_tracks(found.tracks, applied, sizes).set_aside):
            return None
        findings = run_findings(previous)
        findings.pk = None
        run = _write_sifted(video, found, sifted, ignored, previous.name, findings, progress)
        run.created_at = previous.created_at  # it is the same search
        run.save(update_fields=["created_at"])
        publish_detector_run(run, frames=Coverage())
    return run


def publish_detector_run(
    run: GroundTruth, detector: Detector | None = None, frames: Coverage | None = None
) -> None:
    """Show a stored run, and discard the video's earlier runs.

    Give the detector, and the frames that it has just searched, unless the whole run was imported.
    The frames are empty if only the regions to ignore have changed.
    """
    others = GroundTruth.with_hidden.filter(video=run.video, kind=GroundTruthKind.DETECTED, pk__lt=run.pk)
    with transaction.atomic():
        others.update(hidden=True)
        passes = (
            [] if frames == Coverage() else record_pass(run, detector, frames or Coverage.of(run.coverage))
        )
        if len({each.detector_id for each in passes}) > 1:
            run.name = Truncator(join_names(each.name for each in passes)).chars(MAX_RUN_NAME)
            run.save(update_fields=["name"])
        store.publish_ground_truths([run])
    store.discard_ground_truths(others)
    detector_run_stored.send(run)
