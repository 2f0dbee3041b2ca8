"""The truth of a plant or bird task, as its organiser's table gives it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from unicodedata import normalize

from annotator.core.challenges.faults import collecting
from annotator.core.errors import InputError
from annotator.core.formats.base import Source
from annotator.core.formats.table import Table, heading, open_table
from annotator.core.names import NO_SPECIES, name_key
from annotator.core.splitting import split_observations

MAX_ROWS = 500_000
MAX_SPECIES = 10_000
MAX_CELL = 200

Columns = dict[str, tuple[str, ...]]
"""Each column's headings. The later ones are LifeCLEF's."""

OBSERVATION, RECORDING = ("observation", "ObservationId"), ("recording", "MediaId")
SPECIES = ("species", "ClassId")
_SHARED: Columns = {"species": SPECIES, "author": ("author",), "set": ("set", "split", "LearnTag")}
_PLANTS: Columns = {"query": OBSERVATION, "file": ("image", "file", "FileName", "MediaId"), **_SHARED}
_BIRDS: Columns = {
    "query": RECORDING,
    "file": ("file", "FileName"),
    "background": ("background", "BackgroundSpecies"),
    "observation": OBSERVATION,
    "date": ("date",),
    **_SHARED,
}
_SIDES = {"train": False, "training": False, "test": True, "testing": True}
_WHOLE = re.compile(r"^(\d+)[.,]0$")
_TIME_OF_DAY = re.compile(r"[ T]+\d{1,2}:\d\d.*")


@dataclass(frozen=True)
class Query:
    """One observation of a plant, or one recording of birds."""

    name: str
    species: str
    author: str = ""
    background: Sequence[str] = ()
    files: Sequence[str] = ()
    in_test: bool = False


def id_key(cell: str) -> str:
    """An id in a form that ignores capitals, and that undoes a spreadsheet's writing 12 as 12.0."""
    return _WHOLE.sub(r"\1", normalize("NFKC", cell).casefold())


def found(cells: Sequence[str], columns: Columns) -> dict[str, str]:
    """For each of the columns that this header row has, the heading that it goes by."""
    present = set(map(heading, cells))
    matches = {key: [name for name in names if heading(name) in present] for key, names in columns.items()}
    return {key: names[0] for key, names in matches.items() if names}


def rows_of(table: Table, columns: Columns) -> Iterator[dict[str, str]]:
    headings = found(table.first, columns)
    return (dict(zip(headings, cells, strict=True)) for cells in table.records(*headings.values()))


def read_truth(source: Source, *, birds: bool, share: float, random: Random) -> list[Query]:
    """Read an organiser's table, and mark each query as training or test.

    If the table has a `set` column, it decides, and no observation may be on both sides. Otherwise `share` of
    the observations are drawn for the test. The queries are sorted by name, because a table's own order often
    follows its species.
    """
    columns = _BIRDS if birds else _PLANTS
    needed = ["query", "species"] if birds else ["query", "species", "author"]
    expected = f"a header with the columns {', '.join(columns[key][0] for key in needed)}"
    truth = _Truth(columns["query"][0], needed)
    with (
        collecting() as faults,
        open_table(source, lambda cells: found(cells, columns).keys() >= set(needed), expected) as table,
    ):
        for count, row in enumerate(rows_of(table, columns)):
            if count == MAX_ROWS or len(truth.spelling) > MAX_SPECIES:
                raise InputError(f"a table can have {MAX_ROWS:,} rows and {MAX_SPECIES:,} species")
            try:
                truth.add(row, table.line)
            except InputError as error:
                faults.add_at_line(source, table.line, error)
    queries = truth.split(share, random)
    if not any(query.in_test for query in queries):
        raise source.error("nothing is left to test on; mark rows as test in a column called set")
    return queries


class _Truth:
    """Gathers a table's rows into queries, and checks that the rows agree with each other."""

    def __init__(self, unit: str, needed: Sequence[str]) -> None:
        self._query_noun, self._needed = unit, needed
        self.spelling: dict[str, str] = {}
        self._authors: dict[str, str] = {}
        self._queries: dict[str, tuple[Query, int]] = {}
        self._files: dict[str, dict[str, None]] = {}
        self._query_of_file: dict[str, str] = {}
        self._observations: dict[str, str] = {}
        self._sides: dict[str, tuple[bool, int]] = {}

    def add(self, row: dict[str, str], line: int) -> None:
        if "\x00" in "".join(row.values()):
            raise InputError("this row holds a NUL character; save the file as UTF-8")
        for key in self._needed:
            if not 0 < len(row[key]) <= MAX_CELL:
                raise InputError(f"the {key.replace('query', self._query_noun)} is empty or too long")
        species = self._species_name(row["species"])
        others = {
            self._species_name(each) for each in re.split(r"[,;|]", row.get("background", "")) if each.strip()
        }
        author = self._authors.setdefault(name_key(row.get("author", "")).rstrip("."), row.get("author", ""))
        query = Query(row["query"], species, author, sorted(others - {species}))
        key = id_key(query.name)
        first, first_line = self._queries.setdefault(key, (query, line))
        if replace(query, name=first.name) != first:
            raise InputError(
                f"line {first_line} gives {self._query_noun} '{query.name}' another species or author"
            )
        if file := row.get("file"):
            if self._query_of_file.setdefault(file, key) != key:
                raise InputError(f"'{file[:60]}' also belongs to another {self._query_noun}")
            self._files.setdefault(key, {})[file] = None
        observation = self._observations.setdefault(key, _observation(query, row))
        if "set" in row:
            if (side := _SIDES.get(row["set"].casefold())) is None:
                raise InputError(f"the set is '{row['set'][:40]}', and must be train or test")
            first_side, first_line = self._sides.setdefault(observation, (side, line))
            if side != first_side:
                raise InputError(f"line {first_line} is the same observation, and is in the other set")

    def _species_name(self, label: str) -> str:
        if (key := name_key(label)) in NO_SPECIES or len(key) > MAX_CELL:
            raise InputError(f"'{label[:60]}' is not a species")
        return self.spelling.setdefault(key, " ".join(label.split()))

    def split(self, share: float, random: Random) -> list[Query]:
        species = {self._observations[key]: query.species for key, (query, _) in self._queries.items()}
        given = {observation for observation, (side, _) in self._sides.items() if side}
        test = given if self._sides else split_observations(species, share, random)
        return [
            replace(query, files=sorted(self._files.get(key, ())), in_test=self._observations[key] in test)
            for key, (query, _) in sorted(self._queries.items())
        ]


def _observation(query: Query, row: dict[str, str]) -> str:
    """The observation that a query is part of.

    By section 3.3, the recordings of one species by one person on one day are one observation.
    """
    if row.get("observation"):
        return f"named {id_key(row['observation'])}"
    if query.author and row.get("date"):
        return repr((query.species, query.author, _TIME_OF_DAY.sub("", row["date"])))
    return f"alone {id_key(query.name)}"
