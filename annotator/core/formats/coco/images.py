"""Works out which video and frame each COCO image shows."""

from collections import defaultdict
from pathlib import PurePosixPath

from annotator.core.annotation import Marking
from annotator.core.coverage import Coverage
from annotator.core.formats import stills
from annotator.core.formats.base import Reading, Source
from annotator.core.formats.coco.records import Document, Image, Video
from annotator.core.formats.notes import Notes


def place_images(
    source: Source, document: Document, notes: Notes
) -> tuple[list[Reading], dict[str, tuple[Reading, int]]]:
    """A reading for each video, and a map from each image's id to its reading and frame."""
    videos = {str(video.id): video for video in document.videos or ()}
    grouped: dict[tuple[str | None, str], list[Image]] = defaultdict(list)
    seen = set()
    for index, image in enumerate(document.images):
        if str(image.id) in seen:
            raise source.error(f"another image also has the id {image.id}", f"images[{index}]")
        seen.add(str(image.id))
        if image.video_id is not None:
            if videos and str(image.video_id) not in videos:
                raise source.error(f"no video has the id {image.video_id}", f"images[{index}]")
            grouped[str(image.video_id), ""].append(image)
        elif len(videos) == 1:
            grouped[next(iter(videos)), ""].append(image)
        else:
            grouped[None, stills.split_name(image.file_name)[0]].append(image)

    readings, places = [], {}
    for (video_id, _), images in grouped.items():
        video = videos.get(video_id or "", Video(id=""))
        reading = _describe(video, images[0], source.stem if len(grouped) == 1 else "")
        reading.names = reading.names or (source.stem,)
        frames = _frames(images, notes)
        reading.coverage, reading.marking = Coverage.of_frames(frames), Marking.PICTURES
        places.update({str(image.id): (reading, frame) for image, frame in zip(images, frames, strict=True)})
        readings.append(reading)
    return readings, places


def _describe(video: Video, image: Image, file_stem: str) -> Reading:
    given = video.name or video.file_name.replace("\\", "/").rpartition("/")[2]
    name = given or stills.split_name(image.file_name)[0]
    # A file that names its video is never put on another one for the sake of its own name.
    names = (name, PurePosixPath(name).stem, "" if given else file_stem)
    return Reading(
        names=tuple(dict.fromkeys(filter(None, names))),
        scope=video.scope,
        scope_taxa=video.scope_taxa,
        size=(image.width, image.height) if image.width and image.height else None,
        frame_count=video.frame_count,
        video_rate=video.fps,
        annotation_rate=video.annotation_fps,
        metadata={
            key: str(value) for key, value in (("site", video.site), ("camera", video.camera)) if value
        },
    )


def _frames(images: list[Image], notes: Notes) -> list[int]:
    stated = [image.frame_id if image.frame_index is None else image.frame_index for image in images]
    if None in stated:
        notes.add(
            "With no frame_index, frames were numbered by image name, counting from 0",
            stated.count(None),
            "image",
        )
    frames = [
        stills.split_name(image.file_name)[1] if n is None else n
        for image, n in zip(images, stated, strict=True)
    ]
    unknown = frames.count(None)
    notes.add(stills.UNNUMBERED, unknown, "image")
    numbered = [position if frame is None else frame for position, frame in enumerate(frames)]
    notes.add(stills.MERGED, len(numbered) - len(set(numbered)), "image")
    return numbered
