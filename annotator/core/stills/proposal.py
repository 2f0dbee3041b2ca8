"""Whether some pictures are a sequence or a set."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple, Self

import numpy as np

from annotator.core.errors import InputError
from annotator.core.stills.kinds import FootageKind
from annotator.core.stills.names import original_name, picture_order
from annotator.core.stills.picture_file import PictureHeader, decode_picture, read_header

MIN_SEQUENCE = 3  # pictures
SAMPLED_PAIRS = 16
MOST = 0.8  # of the names, and of the pairs
# The correlation of two small pictures' detail. It is near 1 for one scene, and near 0 for different ones.
SAME_SCENE = 0.6
_SMALL = (33, 25)


@dataclass(frozen=True, slots=True)
class NewPicture:
    name: str  # its file's, with such folders as tell it from the others
    open: Callable[[], IO[bytes]]  # gives a new stream that can seek
    path: Path | None = None  # if it is to be left there, and not copied into storage
    split: str = ""
    header: PictureHeader | None = None  # if the file has already been read, and found whole

    @classmethod
    def from_path(cls, path: Path, name: str = "", *, copy: bool = False, split: str = "") -> Self:
        return cls(name or path.name, lambda: path.open("rb"), None if copy else path, split)


class KindProposal(NamedTuple):
    kind: FootageKind
    reason: str  # a sentence


def propose_kind(
    pictures: Sequence[NewPicture], headers: Sequence[PictureHeader] | None = None
) -> KindProposal:
    """A sequence needs every sign of one, since linking unrelated pictures does more harm than the reverse.

    Only a few of the files are opened. With the `headers` of all, one odd size cannot be missed.
    """
    if len(pictures) < MIN_SEQUENCE:
        return KindProposal(FootageKind.SET, "There are too few pictures for a sequence.")
    ordered = sorted(pictures, key=lambda picture: picture_order(picture.name))
    sampled: list[PictureHeader] = []
    likeness = []
    for first in np.unique(np.linspace(0, len(ordered) - 2, SAMPLED_PAIRS).astype(int)).tolist():
        with suppress(InputError, OSError):  # adding the pictures will name the damaged ones
            (one, one_detail), (other, other_detail) = map(_look_at, ordered[first : first + 2])
            sampled += [one, other]
            likeness.append(float(one_detail @ other_detail))
    if len({header.size for header in headers or sampled}) > 1:
        return KindProposal(FootageKind.SET, "The pictures are of different sizes.")
    if not (_are_numbered(ordered) or all(header.taken_at for header in sampled)):
        return KindProposal(FootageKind.SET, "The pictures have no times, and are not numbered in one run.")
    if not likeness or np.mean(np.array(likeness) >= SAME_SCENE) < MOST:
        return KindProposal(FootageKind.SET, "Neighbouring pictures show different scenes.")
    return KindProposal(FootageKind.SEQUENCE, "The pictures are of one size, in order, and show one scene.")


def _are_numbered(pictures: Sequence[NewPicture]) -> bool:
    """Whether the names differ only in their numbers. Roboflow's altered copies of a picture share theirs."""
    names = [original_name(picture.name) for picture in pictures]
    patterns = Counter(re.sub(r"\d+", "0", name.rpartition("/")[2]) for name in names)
    return len(patterns) == 1 and len(set(names)) == len(names)


def _look_at(picture: NewPicture) -> tuple[PictureHeader, np.ndarray]:
    """Its header, and its detail as a unit vector. All water is bright above, so brightness would mislead."""
    with picture.open() as stream:
        header = read_header(stream)
        grey = decode_picture(stream, _SMALL).mean(axis=2)
    edges = [np.diff(grey, axis=axis) for axis in (0, 1)]
    detail = np.concatenate([(each - each.mean()).ravel() for each in edges])
    return header, detail / (np.linalg.norm(detail) or 1)
