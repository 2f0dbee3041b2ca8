"""Everything that is wrong with a file, so that it can be mended in one go."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from annotator.core.errors import InputError
from annotator.core.formats.interface import SourceFile
from annotator.core.species_names import NameMatch, SpeciesMatcher

MAX_FAULTS = 50
MAX_SPELLINGS = 30_000


class FileRefused(InputError):
    """A file has faults. `lines` describes each of them."""

    def __init__(self, lines: list[str]) -> None:
        super().__init__(lines[0])
        self.lines = [line.replace("\x00", "\\0") for line in lines]  # PostgreSQL cannot store a NUL


class _TooManyFaults(Exception):
    """Stops the check. It is not an InputError, so the readers do not catch it and add a line number."""


class FaultList:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, error: InputError) -> None:
        if len(self.lines) == MAX_FAULTS:
            self.lines.append(f"There are more. The check stopped after {MAX_FAULTS}.")
            raise _TooManyFaults
        self.lines.append(str(error))

    def add_at_line(self, source: SourceFile, line: int, cause: object) -> None:
        self.add(source.error(str(cause), f"line {line}"))


@contextmanager
def collect_faults() -> Iterator[FaultList]:
    """Collect faults, and raise `FileRefused` at the end if there were any.

    An InputError raised inside the block counts as one more fault.
    """
    faults = FaultList()
    try:
        yield faults
    except _TooManyFaults:
        pass
    except InputError as error:
        faults.lines.append(str(error))
    if faults.lines:
        raise FileRefused(faults.lines)


class AllowedSpecies:
    """The species names that a run may use.

    Participants are given this list, so refusing a name reveals nothing about the ground truth.
    """

    def __init__(self, species: Mapping[str, Iterable[str]]) -> None:
        self._matcher = SpeciesMatcher(species)
        self._name_by_label: dict[str, str | None] = {}

    def listed_name(self, label: str) -> str | None:
        """The listed name for a label, or None if the label means no species, as NULL does."""
        if label not in self._name_by_label:
            if len(self._name_by_label) == MAX_SPELLINGS:
                raise InputError("there are too many different spellings of the species")
            found = self._matcher.resolve(label[:200])
            if found.match == NameMatch.NEW:
                hint = f"; did you mean {found.lookalike}?" if found.lookalike else ""
                raise InputError(f"'{label[:60]}' is not in species.csv{hint}")
            self._name_by_label[label] = found.name
        return self._name_by_label[label]
