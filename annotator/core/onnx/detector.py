"""Searches footage with an ONNX file: each picture whole, and in tiles for its small fish.

The sightings go to the linker that every detector uses.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path

import cv2
import numpy as np
import scipy

from annotator.core.annotation import Annotation, Floats, Origin, Track
from annotator.core.errors import InputError
from annotator.core.geometry.boxes import box_centres
from annotator.core.onnx.exporters import SAME_OBJECT, Detections, Network, open_network
from annotator.core.progress import Progress, no_progress
from annotator.core.species_names import NameMatch, SpeciesMatcher
from annotator.core.video.reader import RGB, Footage
from annotator.core.vision.detection import DetectorResult
from annotator.core.vision.detection.background import working_size
from annotator.core.vision.detection.detector import TIME_LAPSE_RATE, Step, StretchSearch
from annotator.core.vision.detection.single_pictures import detect_in_pictures
from annotator.core.vision.detection.tracks import MIN_CERTAINTY, FrameSighting, trim_chain

MAX_BYTES = 512 * 1024**2
PYTORCH_WEIGHTS = (
    "it holds PyTorch weights, which can run code when they are loaded. Export it as ONNX, and use that file"
)


def is_foreign_model(path: Path, name: str) -> bool:
    """Whether a file is for `load_network`, and not one of Shoalmark's own. Its first bytes count most."""
    try:
        with path.open("rb") as file:
            head = file.read(9)
    except OSError:
        return False
    if head[4:] == b"\0\0\0\0{":  # the end of a safetensors header's length, and the start of its JSON
        return False
    return head.startswith(b"\x08") or name.lower().endswith((".onnx", ".pt", ".pth"))


def load_network(path: Path, name: str) -> Network:
    """Check an ONNX file, and try it. Errors call the file `name`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"it is larger than any model, at over {MAX_BYTES // 1024**2} MB")
        content = path.read_bytes()
        if content.startswith((b"PK", b"\x80")) and name.lower().endswith((".pt", ".pth")):
            raise InputError(PYTORCH_WEIGHTS)
        if content.startswith(b"version https://git-lfs"):
            raise InputError("it is only Git LFS's pointer to a model. Download the model itself")
        return open_network(content)
    except InputError as error:
        raise InputError(f"{name}: {error}.") from error


@dataclass(frozen=True)
class SearchOptions:
    species: Mapping[int, str | None]  # by class; None for a fish with no name. Other classes are left out.
    threshold: float  # the score that is a certainty of a half, from which a proposal is likely
    tiled: bool = True

    @property
    def min_score(self) -> float:
        """Of the least certain proposal that is kept."""
        logit = scipy.special.logit
        return float(scipy.special.expit(logit(self.threshold) + logit(MIN_CERTAINTY) / ODDS_SLOPE))

    def count_likely(self, found: Detections) -> int:
        return int(np.count_nonzero(found.scores >= self.threshold))

    def odds(self, scores: Floats) -> Floats:
        return ODDS_SLOPE * (
            scipy.special.logit(scores.clip(max=0.999)) - scipy.special.logit(self.threshold)
        )


ODDS_SLOPE = 1.5
NO_SPECIES = re.compile(r"fish(es)?|((class|item|object)[ _]?)?\d*", re.IGNORECASE)


def default_options(network: Network, matcher: SpeciesMatcher) -> SearchOptions:
    """Labels are read as in an imported file, but "fish", or a placeholder, does not become a species."""

    def species_of(label: str) -> str | None:
        resolved = matcher.resolve(label)
        return None if resolved.match == NameMatch.NEW and NO_SPECIES.fullmatch(label) else resolved.name

    species = {number: species_of(label) for number, label in network.labels.items()}
    return SearchOptions(species, network.usual_threshold)


MIN_SHRINKING = 2  # a picture is tiled if the network would see it at least this many times smaller
MAX_TILES_ACROSS = 4
TILE_OVERLAP = 0.25  # of a tile's side. A fish that is no longer than this is whole on some tile.
EDGE = 2  # pixels from a tile's edge, within which a box was cut by it
SAME_IN_TWO_VIEWS = 0.5  # IoU
# Log odds against what a tile shows, since each tile is another chance to take a speck for a fish.
TILE_DOUBT, DOUBT_AMONG_LARGE = 1.0, 2.0


def tile_boxes(size: tuple[int, int], network_size: tuple[int, int]) -> list[tuple[int, int, int, int]]:
    """Overlapping tiles that cover a picture, as left, top, width and height. A small picture has none."""
    shrinking = max(np.divide(size, network_size))
    if shrinking < MIN_SHRINKING:
        return []
    zoom = min(shrinking, 1 + (MAX_TILES_ACROSS - 1) * (1 - TILE_OVERLAP))
    width, height = (
        np.minimum(np.ceil(np.multiply(network_size, shrinking / zoom)), size).astype(int).tolist()
    )

    def starts(whole: int, side: int) -> list[int]:
        count = 1 + math.ceil((whole - side) / (side * (1 - TILE_OVERLAP)) - 0.01)
        return np.linspace(0, whole - side, count).round().astype(int).tolist()

    return [(x, y, width, height) for y, x in product(starts(size[1], height), starts(size[0], width))]


def find_whole(network: Network, options: SearchOptions, picture: RGB) -> Detections:
    """The objects of the wanted classes. A fish that was given two labels keeps the surer."""
    found = network.find(picture, options.min_score)
    found = found[np.isin(found.classes, list(options.species))]
    return found.without_overlaps(found.classes, within=1, between=SAME_OBJECT)


def add_small_fish(network: Network, options: SearchOptions, picture: RGB, whole: Detections) -> Detections:
    """Add what the tiles show. Large fish are left to the whole picture, since a tile sees pieces of them."""
    size = picture.shape[1], picture.shape[0]
    lengths = whole.boxes[whole.scores >= options.threshold, 2:].max(axis=1)
    views = [whole]
    for x, y, width, height in tile_boxes(size, network.size):
        longest = TILE_OVERLAP * max(width, height)
        doubt = DOUBT_AMONG_LARGE if len(lengths) and np.median(lengths) > longest else TILE_DOUBT
        found = find_whole(network, options, picture[y : y + height, x : x + width])
        low, sides = found.boxes[:, :2], found.boxes[:, 2:]
        is_cut = (low < EDGE) & (np.array([x, y]) > 0)
        is_cut |= (low + sides > [width - EDGE, height - EDGE]) & (np.array([x + width, y + height]) < size)
        small = found[~is_cut.any(axis=1) & (sides.max(axis=1) <= longest)]
        scores = scipy.special.expit(scipy.special.logit(small.scores) - doubt)
        views.append(Detections(np.add(small.boxes, [x, y, 0, 0]), scores, small.classes))
    view_of = np.repeat(np.arange(len(views)), list(map(len, views)))
    return Detections.join(views).without_overlaps(view_of, within=1, between=SAME_IN_TWO_VIEWS)


TILE_EVERY = 10  # pictures of a video, for as long as the tiles show no fish that the whole picture missed
MAX_HELD_PIXELS = 100_000_000  # of the pictures in between, which wait to hear whether they are to be tiled


def _find_in_frames(
    network: Network, options: SearchOptions, pictures: Iterable[tuple[int, RGB]], tile_every: int
) -> Iterator[Step]:
    """Search each step's picture.

    Tiles are costly, so one picture in `tile_every` is tiled. If that gains a fish, so are those near it.
    """
    had_gained = False
    pictures = iter(pictures)
    while batch := list(islice(pictures, tile_every)):
        found = [find_whole(network, options, picture) for _, picture in batch]
        if options.tiled:
            last = add_small_fish(network, options, batch[-1][1], found[-1])
            has_gained = options.count_likely(last) > options.count_likely(found[-1])
            found[-1] = last
            for n in range(len(batch) - 1 if has_gained or had_gained else 0):
                found[n] = add_small_fish(network, options, batch[n][1], found[n])
            had_gained = has_gained
        for (step, picture), each in zip(batch, found, strict=True):
            yield step, _to_sightings(each, options, step, picture)


def search_footage(
    network: Network,
    options: SearchOptions,
    footage: Footage,
    start: int = 0,
    stop: int | None = None,
    progress: Progress = no_progress,
) -> DetectorResult:
    """Find every plausible track on the frames [start, stop), of a video or of stills."""

    def find_in_picture(frame: int, picture: RGB) -> list[FrameSighting]:
        [(_, sightings)] = _find_in_frames(network, options, [(frame, picture)], tile_every=1)
        return sightings

    if not footage.kind.frames_are_linked:
        return detect_in_pictures(footage, start, stop, progress, find_in_picture, full_size=True)
    start, stop = max(start, 0), len(footage) if stop is None else min(stop, len(footage))
    if start >= stop:
        return DetectorResult(Annotation(), [])
    search = StretchSearch(footage, start, stop, make_track=_chain_to_track)

    def pictures() -> Iterator[tuple[int, RGB]]:
        for done, (frame, picture) in enumerate(footage.read(search.looked)):
            progress(done / len(search.looked))
            yield frame // search.looked.step, picture

    tile_every = 1
    if footage.rate > TIME_LAPSE_RATE and tile_boxes(footage.size, network.size):
        tile_every = min(TILE_EVERY, 1 + MAX_HELD_PIXELS // math.prod(footage.size))
    found = search.result(_find_in_frames(network, options, pictures(), tile_every))
    progress(1)
    return found


NO_OUTLINE = np.empty((0, 2), np.int32)


def _to_sightings(found: Detections, options: SearchOptions, step: int, picture: RGB) -> list[FrameSighting]:
    size = picture.shape[1], picture.shape[0]
    scale = np.tile(np.divide(working_size(size), size), 2)
    return [
        FrameSighting(step, box * scale, NO_OUTLINE, _colour(picture, box), odds, options.species[number])
        for box, odds, number in zip(found.boxes, options.odds(found.scores), found.classes, strict=True)
    ]


def _colour(picture: RGB, box: Floats) -> Floats:
    """Of the middle of a box, in YCrCb, as the linker compares it."""
    (left, top), (right, bottom) = (box_centres(box) + np.outer([-0.2, 0.2], box[2:])).astype(int)
    middle = cv2.cvtColor(picture[top : bottom + 1, left : right + 1], cv2.COLOR_RGB2YCrCb)
    return np.array(cv2.mean(middle)[:3])


MISSED_ODDS = -2.0  # on a picture between two sightings
BRIEF = 3.0  # log odds against a fish that is on one picture of a video, and a tenth of that against ten


def _chain_to_track(
    chain: list[FrameSighting], stride: int, working: tuple[int, int], size: tuple[int, int]
) -> Track | None:
    """The model's own boxes, with straight lines between them, and the name that it was surest of overall."""
    chain = trim_chain(chain)
    seen = np.array([each.step for each in chain]) * stride
    frames = np.arange(seen[0], seen[-1] + stride)
    odds = np.interp(frames, seen, [each.odds for each in chain])
    odds[~np.isin(frames - frames % stride, seen)] = MISSED_ODDS
    certainty = scipy.special.expit(odds - BRIEF / len(chain))
    if certainty.mean() < MIN_CERTAINTY:
        return None
    boxes = np.array([each.box for each in chain]) * np.tile(np.divide(size, working), 2)
    votes: Counter[str | None] = Counter()
    for each in chain:
        votes[each.taxon] += scipy.special.expit(each.odds)
    return Track.of(
        frames,
        np.column_stack([np.interp(frames, seen, column) for column in boxes.T]),
        origins=Origin.MACHINE,
        certainty=certainty,
        taxon=votes.most_common(1)[0][0],
    )
