"""Runs for the plant and bird tasks: a ranked list of species for each query, and their scores."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from statistics import fmean

import numpy as np

from annotator.core.challenges.faults import SpeciesList, collecting
from annotator.core.challenges.tables import (
    OBSERVATION,
    RECORDING,
    SPECIES,
    Columns,
    Query,
    found,
    id_key,
    rows_of,
)
from annotator.core.errors import InputError
from annotator.core.formats.base import Source
from annotator.core.formats.notes import Notes
from annotator.core.formats.table import Table, open_table
from annotator.core.progress import Progress, silent

Lists = Mapping[str, Sequence[str]]
"""For each query, its species from the likeliest down."""

_COLUMNS: Columns = {
    "query": ("query", *OBSERVATION, *RECORDING),
    "species": SPECIES,
    "rank": ("rank",),
    "score": ("score", "probability", "confidence"),
}
_HEADLESS = {3: ("query", "species", "score"), 4: ("query", "species", "rank", "score")}
_EXPECTED = "a header such as query,species,score, or rows of a test query, a species and a score"


def read_run(
    source: Source,
    queries: Collection[str],
    species: Sequence[str],
    notes: Notes,
    progress: Progress = silent,
) -> Lists:
    """Read and check a run, and return each query's species from the likeliest down.

    They are ordered by rank, or by falling score if there are no ranks. Ties keep the order of the file.
    """
    names = {id_key(name): name for name in queries}
    listed, codes = SpeciesList(dict.fromkeys(species, ())), {name: n for n, name in enumerate(species)}
    # Packed arrays, because ranking a thousand species for every query makes millions of rows.
    entries = defaultdict[str, tuple["array[int]", "array[float]", bytearray]](
        lambda: (array("i"), array("d"), bytearray(len(species)))
    )

    def starts(cells: list[str]) -> bool:
        return _is_header(cells) or (len(cells) in _HEADLESS and _is_row(cells, names))

    with collecting() as faults, open_table(source, starts, _EXPECTED) as table:
        for row in _rows(table):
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
                keys.append(_place(row, table))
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
    return found(cells, _COLUMNS).keys() >= {"query", "species"}


def _is_row(cells: Sequence[str], names: Collection[str]) -> bool:
    """Whether the cells look like a row of a run.

    The test is lenient, so that a faulty first row is reported instead of being skipped as a title.
    """
    return id_key(cells[0]) in names or (
        all(cells) and cells[-1].replace(".", "", 1).isdigit() and "." in cells[-1]
    )


def _rows(table: Table) -> Iterator[dict[str, str]]:
    if _is_header(table.first):
        return rows_of(table, _COLUMNS)
    keys = _HEADLESS[len(table.first)]
    return (dict(zip(keys, cells, strict=True)) if len(cells) == len(keys) else {} for cells in table.rows())


def _place(row: Mapping[str, str], table: Table) -> float:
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


def score_plants(truth: Sequence[Query], run: Lists) -> dict[str, float]:
    """Equation 1: reciprocal ranks are averaged for each author, and then over the authors."""
    by_author = defaultdict(list)
    for query in truth:
        by_author[query.author].append(average_precision(run.get(query.name, ()), {query.species}))
    return {"mrr": fmean(map(fmean, by_author.values()))}


def score_birds(truth: Sequence[Query], run: Lists) -> dict[str, float]:
    """The two scores of section 3.4: MAP 1 for the foreground species, MAP 2 with the background too."""
    lists = [(query, run.get(query.name, ())) for query in truth]
    return {
        "map": fmean(average_precision(ranked, {query.species}) for query, ranked in lists),
        "map_background": fmean(
            average_precision(ranked, {query.species, *query.background}) for query, ranked in lists
        ),
    }
