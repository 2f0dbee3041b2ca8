"""Everything that is wrong with a file, so that it can be mended in one go."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from annotator.core.errors import InputError
from annotator.core.formats.base import Source
from annotator.core.names import Match, SpeciesMatcher

MOST_FAULTS = 50
MOST_SPELLINGS = 30_000


class Refused(InputError):
    def __init__(self, lines: list[str]) -> None:
        super().__init__(lines[0])
        self.lines = [line.replace("\x00", "\\0") for line in lines]  # PostgreSQL cannot store a NUL


class _Enough(Exception):
    """Not an InputError, so that it passes through the readers as it is."""


class Faults:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, error: InputError) -> None:
        if len(self.lines) == MOST_FAULTS:
            self.lines.append(f"There are more. The check stopped after {MOST_FAULTS}.")
            raise _Enough
        self.lines.append(str(error))

    def at(self, source: Source, line: int, cause: object) -> None:
        self.add(source.error(str(cause), f"line {line}"))


@contextmanager
def collecting() -> Iterator[Faults]:
    """Ends by raising Refused if anything was wrong, including an InputError raised within."""
    faults = Faults()
    try:
        yield faults
    except _Enough:
        pass
    except InputError as error:
        faults.lines.append(str(error))
    if faults.lines:
        raise Refused(faults.lines)


class SpeciesList:
    """The names that a run may use. Participants have this list, so a refusal tells them nothing new."""

    def __init__(self, species: Mapping[str, Iterable[str]]) -> None:
        self._matcher = SpeciesMatcher(species)
        self._met: dict[str, str | None] = {}

    def name_of(self, label: str) -> str | None:
        """The listed name, or None for a label such as NULL."""
        if label not in self._met:
            if len(self._met) == MOST_SPELLINGS:
                raise InputError("there are too many different spellings of the species")
            found = self._matcher.resolve(label[:200])
            if found.match == Match.NEW:
                hint = f"; did you mean {found.lookalike}?" if found.lookalike else ""
                raise InputError(f"'{label[:60]}' is not in species.csv{hint}")
            self._met[label] = found.name
        return self._met[label]
