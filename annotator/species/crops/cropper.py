"""Crops from the tracks of videos."""

from collections import defaultdict
from uuid import uuid4

from annotator.assist.selectors import latest_detector_run, ready_videos
from annotator.best.selectors import current_annotation
from annotator.core.annotation import Track
from annotator.core.crops import cutouts
from annotator.core.errors import InputError, prefix_errors
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.video import Footage
from annotator.core.vision.detection import at_least
from annotator.core.wording import format_count
from annotator.groundtruth import store as ground_truths
from annotator.projects.models import Project
from annotator.species.crops import store
from annotator.species.models import Crop, CropKind
from annotator.videos.files import frame_sizes, open_footage
from annotator.videos.models import Video

# Fish are saved in groups, so that an interrupted run never leaves one with only some of its views.
FISH_AT_ONCE = 50


def crop_project(project: Project, progress: Progress, *, detected: bool, video: int | None = None) -> str:
    """Crop every video, or only `video`, and return a summary. An unreadable video does not stop the rest."""
    videos = [each for each in ready_videos(project) if video in (None, each.pk)]
    added, refusals = 0, []
    for done, each in enumerate(videos):
        step = sub_progress(progress, done / len(videos), (done + 1) / len(videos), each.name)
        step(0)
        try:
            added += crop_video(each, step, detected=detected)
        except InputError as error:
            refusals.append(str(error))
    summary = f"{format_count(added, 'new crop')}." if added else "No fish is left to crop."
    skipped = f" {format_count(len(refusals), 'video')} could not be read. {' '.join(refusals[:3])}"
    return summary + skipped * bool(refusals)


def crop_video(video: Video, progress: Progress = no_progress, *, detected: bool = True) -> int:
    """Crop each fish that has no crop yet, and return the number of new crops."""
    best = current_annotation(video)
    tracks = best.tracks if best else ()
    fish = [(CropKind.BEST, each) for each in _uncropped_tracks(video, tracks)]
    if detected and (run := latest_detector_run(video)):
        marked = cutouts.TrackBoxes(tracks)
        for each in _uncropped_tracks(video, at_least(ground_truths.read_ground_truth(run)).tracks):
            if all(marked.owner(*view) is None for view in zip(each.frames, each.boxes, strict=True)):
                fish.append((CropKind.DETECTED, each))
    if not fish:
        return 0
    footage = open_footage(video)
    fish.sort(key=lambda pair: pair[1].frames[0])
    for start in range(0, len(fish), FISH_AT_ONCE):
        step = sub_progress(progress, start / len(fish), min((start + FISH_AT_ONCE) / len(fish), 1))
        with prefix_errors(video.name):
            _save_track_crops(video, footage, fish[start : start + FISH_AT_ONCE], step)
    return sum(len(each) for _, each in fish)


def _uncropped_tracks(video: Video, tracks: tuple[Track, ...]) -> list[Track]:
    cropped = [(crop.frame or 0, crop.box or []) for crop in video.crops.only("video", "frame", "box")]
    return cutouts.choose_views(tracks, frame_sizes(video), cropped)


def _save_track_crops(
    video: Video, footage: Footage, fish: list[tuple[CropKind, Track]], progress: Progress
) -> None:
    wanted = defaultdict(list)
    for kind, track in fish:
        key = uuid4().hex
        for frame, box in zip(track.frames.tolist(), track.boxes, strict=True):
            wanted[frame].append((kind, key, box))
    cuts = []
    for done, (frame, pixels) in enumerate(footage.read(sorted(wanted))):
        progress(done / len(wanted))
        cuts += [(frame, kind, key, box, cutouts.cut_crop(pixels, box)) for kind, key, box in wanted[frame]]
    names = dict(video.pictures.filter(frame__in=wanted).values_list("frame", "name"))
    crops = [
        store.new_crop(
            video.project,
            pixels,
            kind=kind,
            video=video,
            frame=frame,
            box=box.round(2).tolist(),
            fish=key,
            name=names[frame][-240:] if frame in names else f"{video.name[:230]} frame {frame}",
        )
        for frame, kind, key, box, pixels in cuts
    ]
    Crop.objects.bulk_create(crops)
