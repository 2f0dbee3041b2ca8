"""Looping thumbnails. A loop is one JPEG with a few frames in rows, so that a page plays no video."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from django.urls import reverse
from PIL import Image

from annotator.core.annotation import Floats, Ints, Track
from annotator.core.errors import prefix_errors
from annotator.core.gallery import loop_rows
from annotator.core.geometry.boxes import box_centres
from annotator.core.video.reader import thumbnail_size
from annotator.videos import files
from annotator.videos.models import Video

CLOSE_UP_CELL = (240, 192)  # pixels
STEADY_CELL = (480, 384)
WIDEST_CELL = 640
CELLS_IN_A_ROW = 8  # as frontend/src/loops reads them
MARGIN = 1.9  # a close-up is this many times as large as the fish
NARROWEST_CLOSE_UP = 48  # pixels of the frame


def _address(video: Video, frames: Ints, windows: Floats, cell: tuple[int, int]) -> str:
    cells = ",".join(map(str, np.column_stack([frames, windows]).astype(np.int64).ravel().tolist()))
    return f"{reverse('gallery:api-loop', args=[video.pk])}?width={cell[0]}&height={cell[1]}&cells={cells}"


def close_up_loop(video: Video, track: Track) -> dict[str, Any]:
    """A loop that keeps one fish in the middle. Boxes are in shares of a cell."""
    shown = track.take(loop_rows(len(track)))
    shape = CLOSE_UP_CELL[0] / CLOSE_UP_CELL[1] / video.pixel_aspect
    # The largest box may be a stray, and would make the fish tiny on every frame.
    width, height = np.percentile(shown.boxes[:, 2:], 80, axis=0)
    across = max(MARGIN * width, MARGIN * height * shape, NARROWEST_CLOSE_UP)
    size = np.ceil([across, across / shape])
    corners = np.round(box_centres(shown.boxes) - size / 2)
    windows = np.hstack([corners, np.broadcast_to(size, corners.shape)])
    boxes = np.hstack([shown.boxes[:, :2] - corners, shown.boxes[:, 2:]]) / np.tile(size, 2)
    return {
        "url": _address(video, shown.frames, windows, CLOSE_UP_CELL),
        "frames": shown.frames.tolist(),
        "boxes": boxes[:, None].round(3).tolist(),
    }


def steady_loop(video: Video, track: Track) -> tuple[dict[str, Any], Floats]:
    """A loop that stays still while one fish swims through it, and its window on the frame."""
    shown = track.take(loop_rows(len(track)))
    shape = STEADY_CELL[0] / STEADY_CELL[1] / video.pixel_aspect
    low, high = shown.boxes[:, :2].min(axis=0), (shown.boxes[:, :2] + shown.boxes[:, 2:]).max(axis=0)
    width, height = high - low + (MARGIN - 1) * np.median(shown.boxes[:, 2:], axis=0)
    across = max(width, height * shape, NARROWEST_CLOSE_UP)
    size = np.ceil([across, across / shape])
    spare = (video.width, video.height) - size
    corner = np.where(spare < 0, spare / 2, ((low + high - size) / 2).clip(0, spare.clip(0)))
    window = np.r_[corner.round(), size]
    boxes = (shown.boxes - np.r_[window[:2], 0, 0]) / np.tile(size, 2)
    loop = {
        "url": _address(video, shown.frames, np.tile(window, (len(shown), 1)), STEADY_CELL),
        "frames": shown.frames.tolist(),
        "boxes": boxes[:, None].round(3).tolist(),
    }
    return loop, window


def frame_size(video: Video, frame: int) -> tuple[int, int]:
    if video.frames_are_linked:
        return video.width, video.height
    return video.pictures.values_list("width", "height").get(frame=frame)


def whole_frame_loop(video: Video, start: int, stop: int, fish: Sequence[Track]) -> dict[str, Any]:
    frames, size = start + loop_rows(stop - start), frame_size(video, start)
    cell = thumbnail_size(size, video.pixel_aspect, WIDEST_CELL)
    windows = np.broadcast_to([0.0, 0.0, *size], (len(frames), 4))
    return {
        "url": _address(video, frames, windows, cell),
        "frames": frames.tolist(),
        "boxes": boxes_in_shares(fish, frames, size),
    }


def boxes_in_shares(fish: Sequence[Track], frames: Ints, size: tuple[int, int]) -> list[list[list[float]]]:
    """For each frame, the boxes that are on it."""
    boxes: dict[int, list[list[float]]] = {frame: [] for frame in frames.tolist()}
    for track in fish:
        rows = np.isin(track.frames, frames)
        shares = (track.boxes[rows] / np.tile(size, 2)).round(4)
        for frame, box in zip(track.frames[rows].tolist(), shares.tolist(), strict=True):
            boxes[frame].append(box)
    return list(boxes.values())


def draw_loop(video: Video, cells: Sequence[Sequence[int]], size: tuple[int, int]) -> bytes:
    """Each cell is a frame and the x, y, w and h of a window on it. What is outside the frame is black."""
    sheet = Image.new(
        "RGB", (size[0] * min(len(cells), CELLS_IN_A_ROW), size[1] * ceil(len(cells) / CELLS_IN_A_ROW))
    )
    with prefix_errors(video.name):
        for place, (_, pixels) in enumerate(files.pooled_footage(video).read([cell[0] for cell in cells])):
            _, x, y, w, h = cells[place]
            inside = pixels[max(y, 0) : max(y + h, 0), max(x, 0) : max(x + w, 0)]
            across, down = size[0] / w, size[1] / h
            scaled = (round(inside.shape[1] * across), round(inside.shape[0] * down))
            if min(scaled):
                row, column = divmod(place, CELLS_IN_A_ROW)
                corner = (
                    column * size[0] + round(max(-x, 0) * across),
                    row * size[1] + round(max(-y, 0) * down),
                )
                sheet.paste(Image.fromarray(inside).resize(scaled, reducing_gap=2), corner)
    return files.encode_jpeg(np.asarray(sheet), files.THUMBNAIL_QUALITY)
