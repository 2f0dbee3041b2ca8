"""Files that number their frames and name the pictures too, as VIAME's and our tidy table do.

Another program may have put the pictures in another order, or had only some of them. So among stills the
names count, and such a reading is turned into a list of pictures, like a data set's.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annotator.core.annotation import Coverage
from annotator.core.formats.interface import ListedPicture, SourceFile, VideoReading
from annotator.core.formats.pictures import PictureFiles, ends_alike
from annotator.core.formats.rows import ObjectRows
from annotator.core.stills import picture_order
from annotator.videos.models import Picture, Video


def by_picture_names(
    reading: VideoReading, source: SourceFile, video: Video | None, project_id: int
) -> VideoReading:
    """The reading as a list of pictures, unless its numbers serve. `video` is the one that it names."""
    names, splits = reading.frame_names, reading.frame_splits
    if not names.keys() >= set(reading.rows.frames.tolist()) or (video and not video.is_stills):
        return reading
    if video and _numbers_agree(names, list(video.pictures.values_list("name", flat=True))):
        return reading
    nearby = source.nearby()
    numbers = sorted(names)
    listed = [ListedPicture(names[n], split=splits.get(n, "")) for n in numbers]
    pictures = PictureFiles(nearby).attach(listed, source)
    first = next((path for path, file in nearby.items() if file is pictures[0].source), None)
    home = first and first[: -len(pictures[0].name)]
    whole_folder = (
        [] if home is None else sorted((p for p in nearby if p.startswith(home)), key=picture_order)
    )
    if not video and _numbers_agree(names, whole_folder):  # so the pictures with no fish come too
        looked = Coverage.of_frames(list(names)) if reading.coverage is None else reading.coverage
        pictures = [
            ListedPicture(path, None, splits.get(n, ""), nearby[path]) for n, path in enumerate(whole_folder)
        ]
        return replace(reading, pictures=pictures, coverage=looked)
    known = Picture.objects.filter(video__project=project_id, name=pictures[0].name.rpartition("/")[2])
    if not (video or any(picture.source for picture in pictures) or known.exists()):
        return reading
    rows = ObjectRows()
    rows.add_rows(reading.rows, np.arange(len(reading.rows)), np.searchsorted(numbers, reading.rows.frames))
    return replace(reading, rows=rows, pictures=pictures, coverage=None)


def _numbers_agree(names: dict[int, str], pictures: Sequence[str]) -> bool:
    return all(frame < len(pictures) and ends_alike(name, pictures[frame]) for frame, name in names.items())
