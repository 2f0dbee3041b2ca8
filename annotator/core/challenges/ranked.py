"""The plant and bird tasks: the ground truth as the organiser's table gives it, runs that rank species for
each query, and their scores.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from statistics import fmean
from unicodedata import normalize

import numpy as np

from annotator.core.challenges.faults import AllowedSpecies, collect_faults
from annotator.core.errors import InputError
from annotator.core.formats.csvfile import TableReader, normalise_heading, open_table
from annotator.core.formats.interface import SourceFile
from annotator.core.formats.notes import Notes
from annotator.core.progress import Progress, no_progress
from annotator.core.species_names import NO_SPECIES, name_key
from annotator.core.splits import split_observations

MAX_ROWS = 500_000
MAX_SPECIES = 10_000
MAX_CELL = 200

ColumnHeadings = dict[str, tuple[str, ...]]
"""Each column's headings. The later ones are LifeCLEF's."""

OBSERVATION, RECORDING = ("observation", "ObservationId"), ("recording", "MediaId")
SPECIES = ("species", "ClassId")
_SHARED_COLUMNS: ColumnHeadings = {
    "species": SPECIES,
    "author": ("author",),
    "set": ("set", "split", "LearnTag"),
}
_PLANT_COLUMNS: ColumnHeadings = {
    "query": OBSERVATION,
    "file": ("image", "file", "FileName", "MediaId"),
    **_SHARED_COLUMNS,
}
_BIRD_COLUMNS: ColumnHeadings = {
    "query": RECORDING,
    "file": ("file", "FileName"),
    "background": ("background", "BackgroundSpecies"),
    "observation": OBSERVATION,
    "date": ("date",),
    **_SHARED_COLUMNS,
}
_SIDES = {"train": False, "training": False, "test": True, "testing": True}
_WHOLE_NUMBER = re.compile(r"^(\d+)[.,]0$")
_TIME_OF_DAY = re.compile(r"[ T]+\d{1,2}:\d\d.*")


@dataclass(frozen=True)
class TruthQuery:
    """One observation of a plant, or one recording of birds."""

    name: str
    species: str
    author: str = ""
    background: Sequence[str] = ()
    files: Sequence[str] = ()
    in_test: bool = False


def id_key(cell: str) -> str:
    """An id in a form that ignores capitals, and that undoes a spreadsheet's writing 12 as 12.0."""
    return _WHOLE_NUMBER.sub(r"\1", normalize("NFKC", cell).casefold())


def find_headings(cells: Sequence[str], columns: ColumnHeadings) -> dict[str, str]:
    """For each of the columns that this header row has, the heading that it goes by."""
    present = set(map(normalise_heading, cells))
    matches = {
        key: [name for name in names if normalise_heading(name) in present] for key, names in columns.items()
    }
    return {key: names[0] for key, names in matches.items() if names}


def read_named_rows(table: TableReader, columns: ColumnHeadings) -> Iterator[dict[str, str]]:
    headings = find_headings(table.first, columns)
    return (dict(zip(headings, cells, strict=True)) for cells in table.records(*headings.values()))


def read_truth_table(source: SourceFile, *, birds: bool, share: float, random: Random) -> list[TruthQuery]:
    """Read an organiser's table, and mark each query as training or test.

    If the table has a `set` column, it decides, and no observation may be on both sides. Otherwise `share` of
    the observations are drawn for the test. The queries are sorted by name, because a table's own order often
    follows its species.
    """
    columns = _BIRD_COLUMNS if birds else _PLANT_COLUMNS
    needed = ["query", "species"] if birds else ["query", "species", "author"]
    expected = f"a header with the columns {', '.join(columns[key][0] for key in needed)}"
    truth = _TruthBuilder(columns["query"][0], needed)
    with (
        collect_faults() as faults,
        open_table(
            source, lambda cells: find_headings(cells, columns).keys() >= set(needed), expected
        ) as table,
    ):
        for count, row in enumerate(read_named_rows(table, columns)):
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


class _TruthBuilder:
    """Gathers a table's rows into queries, and checks that the rows agree with each other."""

    def __init__(self, unit: str, needed: Sequence[str]) -> None:
        self._query_noun, self._needed = unit, needed
        self.spelling: dict[str, str] = {}
        self._authors: dict[str, str] = {}
        self._queries: dict[str, tuple[TruthQuery, int]] = {}
        self._files: dict[str, dict[str, None]] = {}
        self._query_of_file: dict[str, str] = {}
        self._observations: dict[str, str] = {}
        self._sides: dict[str, tuple[bool, int]] = {}

    def add(self, row: dict[str, str], line: int) -> None:
        if "\x00" in "".join(row.values()):
            raise InputError("this row holds a NUL character")
        for key in self._needed:
            if not 0 < len(row[key]) <= MAX_CELL:
                raise InputError(f"the {key.replace('query', self._query_noun)} is empty or too long")
        species = self._species_name(row["species"])
        others = {
            self._species_name(each) for each in re.split(r"[,;|]", row.get("background", "")) if each.strip()
        }
        author = self._authors.setdefault(name_key(row.get("author", "")).rstrip("."), row.get("author", ""))
        query = TruthQuery(row["query"], species, author, sorted(others - {species}))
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
        observation = self._observations.setdefault(key, _observation_key(query, row))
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

    def split(self, share: float, random: Random) -> list[TruthQuery]:
        species = {self._observations[key]: query.species for key, (query, _) in self._queries.items()}
        given = {observation for observation, (side, _) in self._sides.items() if side}
        test = given if self._sides else split_observations(species, share, random)
        return [
            replace(query, files=sorted(self._files.get(key, ())), in_test=self._observations[key] in test)
            for key, (query, _) in sorted(self._queries.items())
        ]


def _observation_key(query: TruthQuery, row: dict[str, str]) -> str:
    """The observation that a query is part of.

    By section 3.3, the recordings of one species by one person on one day are one observation.
    """
    if row.get("observation"):
        return f"named {id_key(row['observation'])}"
    if query.author and row.get("date"):
        return repr((query.species, query.author, _TIME_OF_DAY.sub("", row["date"])))
    return f"alone {id_key(query.name)}"


RankedLists = Mapping[str, Sequence[str]]
"""For each query, its species from the likeliest down."""

_RUN_COLUMNS: ColumnHeadings = {
    "query": ("query", *OBSERVATION, *RECORDING),
    "species": SPECIES,
    "rank": ("rank",),
    "score": ("score", "probability", "confidence"),
}
_HEADLESS_COLUMNS = {3: ("query", "species", "score"), 4: ("query", "species", "rank", "score")}
_EXPECTED = "a header such as query,species,score, or rows of a test query, a species and a score"


def read_ranked_run(
    source: SourceFile,
    queries: Collection[str],
    species: Sequence[str],
    notes: Notes,
    progress: Progress = no_progress,
) -> RankedLists:
    """Read and check a run, and return each query's species from the likeliest down.

    They are ordered by rank, or by falling score if there are no ranks. Ties keep the order of the file.
    """
    names = {id_key(name): name for name in queries}
    listed, codes = AllowedSpecies(dict.fromkeys(species, ())), {name: n for n, name in enumerate(species)}
    # Packed arrays, because ranking a thousand species for every query makes millions of rows.
    entries = defaultdict[str, tuple["array[int]", "array[float]", bytearray]](
        lambda: (array("i"), array("d"), bytearray(len(species)))
    )

    def starts(cells: list[str]) -> bool:
        return _is_header(cells) or (len(cells) in _HEADLESS_COLUMNS and _is_row(cells, names))

    with collect_faults() as faults, open_table(source, starts, _EXPECTED) as table:
        for row in _run_rows(table):
            try:
                if not row:
                    raise InputError(f"this row does not have {len(table.first)} cells, as the first has")
                if (query := names.get(id_key(row["query"]))) is None:
                    raise InputError(f"'{row['query'][:60]}' is not in queries.csv")
                if (name := listed.listed_name(row["species"])) is None:
                    raise InputError("this row names no species; leave it out")
                if query not in entries:
                    progress(len(entries) / len(names))
                given, keys, seen = entries[query]
                if seen[codes[name]]:
                    raise InputError(f"{name} is listed twice for '{query}'")
                keys.append(_sort_key(row, table))
                given.append(codes[name])
                seen[codes[name]] = True
            except InputError as error:
                faults.add_at_line(source, table.line, error)
        if not entries and not faults.lines:
            raise InputError("there are no rows under the header")
    notes.add("A query with no list scores 0", len(names) - len(entries), "list")
    return {
        query: [species[given[n]] for n in np.argsort(keys, kind="stable").tolist()]
        for query, (given, keys, _) in entries.items()
    }


def _is_header(cells: Sequence[str]) -> bool:
    return find_headings(cells, _RUN_COLUMNS).keys() >= {"query", "species"}


def _is_row(cells: Sequence[str], names: Collection[str]) -> bool:
    """Whether the cells look like a row of a run.

    The test is lenient, so that a faulty first row is reported instead of being skipped as a title.
    """
    return id_key(cells[0]) in names or (
        all(cells) and cells[-1].replace(".", "", 1).isdigit() and "." in cells[-1]
    )


def _run_rows(table: TableReader) -> Iterator[dict[str, str]]:
    if _is_header(table.first):
        return read_named_rows(table, _RUN_COLUMNS)
    keys = _HEADLESS_COLUMNS[len(table.first)]
    return (dict(zip(keys, cells, strict=True)) if len(cells) == len(keys) else {} for cells in table.rows())


def _sort_key(row: Mapping[str, str], table: TableReader) -> float:
    """A number to sort a query's rows by. The likeliest species has the lowest."""
    if "rank" in row:
        if not ((rank := id_key(row["rank"])).isdecimal() and len(rank) < 10):
            raise InputError(f"the rank is '{row['rank'][:40]}', and must be a whole number")
        return int(rank)
    if "score" not in row:
        return 0
    # A score has no thousands, so its comma can only be a decimal mark.
    [score] = table.numbers([row["score"].replace(",", ".")], ["the score"])
    if not 0 <= score <= 1:
        raise InputError(f"the score is {score:g}, and must be from 0 to 1; head a column of ranks 'rank'")
    return -score


def average_precision(ranked: Sequence[str], true: Collection[str]) -> float:
    """The average precision of a ranked list. With one true species, it is the reciprocal rank.

    A true species that the list lacks adds 0.
    """
    ranks = [rank for rank, name in enumerate(ranked, 1) if name in true]
    return sum(hits / rank for hits, rank in enumerate(ranks, 1)) / len(true)


def score_plants(truth: Sequence[TruthQuery], run: RankedLists) -> dict[str, float]:
    """Equation 1: reciprocal ranks are averaged for each author, and then over the authors."""
    by_author = defaultdict(list)
    for query in truth:
        by_author[query.author].append(average_precision(run.get(query.name, ()), {query.species}))
    return {"mrr": fmean(map(fmean, by_author.values()))}


def score_birds(truth: Sequence[TruthQuery], run: RankedLists) -> dict[str, float]:
    """The two scores of section 3.4: MAP 1 for the foreground species, MAP 2 with the background too."""
    lists = [(query, run.get(query.name, ())) for query in truth]
    return {
        "map": fmean(average_precision(ranked, {query.species}) for query, ranked in lists),
        "map_background": fmean(
            average_precision(ranked, {query.species, *query.background}) for query, ranked in lists
        ),
    }
