"""What a person's marks on a grid mean."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from annotator.core.errors import InputError


@dataclass(frozen=True)
class Sorted:
    """A screen's crops, by what was said of them. Ignored crops are in none of the lists."""

    same: list[int]
    different: list[int]
    bad: list[int]


def read_marks(
    representative: int,
    grid: Sequence[int],
    different: Collection[int] = (),
    bad: Collection[int] = (),
    ignore_from: int | None = None,
    unloaded: Collection[int] = (),
) -> Sorted:
    """Sorts a screen's crops by a person's marks.

    Ignoring (yellow) outranks a bad image (black), which outranks a different species (red). A picture that
    never loaded gets no label.
    """
    red, black = set(different), set(bad)
    if representative in red or representative == ignore_from:
        raise InputError("The representative can only be marked as a bad image.")
    marked = red | black | set(unloaded) | (set() if ignore_from is None else {ignore_from})
    if strays := marked - {representative, *grid}:
        raise InputError(f"Crop {min(strays)} is not on this screen.")
    seen = [representative, *grid[: None if ignore_from is None else grid.index(ignore_from)]]
    return Sorted(
        same=[crop for crop in seen if crop not in marked],
        different=[crop for crop in seen if crop in red and crop not in black],
        bad=[crop for crop in seen if crop in black],
    )
