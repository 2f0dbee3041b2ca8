"""Running a detector over a video in resumable chunks, and keeping the result as its own ground truth."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from django.db import transaction

from annotator.assist.detectors import Detector, detector_of
from annotator.assist.models import Chunk, Findings
from annotator.assist.selectors import findings_of, latest_run
from annotator.core.annotation import Annotation
from annotator.core.packing import pack_annotation, unpack_annotation
from annotator.core.progress import Progress, share, silent
from annotator.core.reruns import with_lineages, within
from annotator.core.vision.detection import Detected, at_least, stitch
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, Kind
from annotator.jobs.registry import announce
from annotator.projects.locks import exclusive
from annotator.videos.frames import footage_of
from annotator.videos.models import Video
from annotator.videos.registering import naming

CHUNK_FRAMES = 3000  # the most that a crash loses, and the longest that other work waits
DETECTING = 0.95  # of the progress bar; storing takes the rest


def preannotate(
    video: Video,
    progress: Progress = silent,
    *,
    start: int = 0,
    stop: int | None = None,
    detector: Detector | None = None,
    between_chunks: Callable[[], None] = lambda: None,
) -> GroundTruth:
    """Replace the video's proposals on frames [start, stop). `between_chunks` may raise, to pause the run."""
    stop = video.frame_count if stop is None else stop
    footage, detector = footage_of(video), detector or detector_of(video.project)
    saved = Chunk.objects.filter(video=video, detector=detector.key)
    count = -(-(stop - start) // CHUNK_FRAMES)
    chunks = []
    for done, (first, end) in enumerate(
        pairwise(start + (stop - start) * n // count for n in range(count + 1))
    ):
        chunk = saved.filter(start=first, stop=end).first()
        if chunk is None:
            step = share(progress, DETECTING * done / count, DETECTING * (done + 1) / count)
            with naming(video.name):
                found = detector.detect(footage, first, end, step)
            packed, warnings = pack_annotation(found.annotation), list(found.warnings)
            chunk = saved.create(
                video=video, detector=detector.key, start=first, stop=end, packed=packed, warnings=warnings
            )
            if end < stop:
                between_chunks()
        chunks.append(chunk)
    # A command and a worker may both come to one video.
    with exclusive(f"proposals-{video.pk}"):
        run = _replace_run(video, chunks, detector, share(progress, DETECTING, 1, "Storing"))
    Chunk.objects.filter(video=video, start__gte=start, stop__lte=stop).delete()
    announce("assist.detected", run)  # a higher app keeps a table of each run
    return run


def _replace_run(
    video: Video, chunks: Sequence[Chunk], detector: Detector, progress: Progress
) -> GroundTruth:
    start, stop = chunks[0].start, chunks[-1].stop
    previous = latest_run(video)
    earlier = store.read(previous) if previous else Annotation()
    parts = [
        within(earlier, 0, start),
        *(unpack_annotation(chunk.packed) for chunk in chunks),
        within(earlier, stop, video.frame_count),
    ]
    joined = stitch([Detected(part, []) for part in parts if part.coverage]).annotation
    tracks = tuple(replace(track, key="") for track in with_lineages(joined.tracks, earlier.tracks))
    cautions = findings_of(previous).cautions if previous else []
    cautions = [[first, end, warning] for first, end, warning in cautions if first < start or end > stop]
    cautions += [[chunk.start, chunk.stop, warning] for chunk in chunks for warning in chunk.warnings]
    run = store.write(
        video,
        replace(joined, tracks=tracks),
        author=None,
        kind=Kind.DETECTED,
        name=detector.name,
        shared=previous.shared if previous else True,
        progress=progress,
    )
    likely = at_least(joined).tracks
    Findings.objects.create(
        ground_truth=run,
        likely=len(likely),
        doubtful=len(tracks) - len(likely),
        species=Counter(track.taxon for track in likely if track.taxon) if detector.names_species else None,
        cautions=cautions,
    )
    others = GroundTruth.with_hidden.filter(video=video, kind=Kind.DETECTED).exclude(pk=run.pk)
    with transaction.atomic():
        others.update(hidden=True)
        store.publish([run])
    store.discard(others)
    return run
