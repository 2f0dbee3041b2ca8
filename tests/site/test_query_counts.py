"""Walks every page, adds copies of every row, and walks them again."""

from collections import Counter

from annotator.projects.models import Project
from tests.access.table import Rank
from tests.access.world import Visitors, make_world
from tests.site.busy import add_work, pages, visit
from tests.site.copying import copy, tables


def walk(world, visitors):
    seen = {}
    for name, rank, url in pages(world, [Rank.ADMIN, Rank.ANNOTATOR]):
        if name == "site:schema":
            continue  # it is slow to generate, and shows no rows
        with visitors.trying(rank) as client:
            status, _, statements = visit(client, url)
        seen[f"{name} as {rank.name}"] = status, statements
    return seen


def test_no_page_asks_more_of_the_database_when_there_are_more_rows(project, tmp_path):
    world = make_world(project, tmp_path)
    add_work(world)
    visitors = Visitors(world)
    originals = [rows for model in tables() if (rows := list(model._base_manager.all()))]
    few = walk(world, visitors)
    for rows in originals:
        if not isinstance(rows[0], Project):
            copy(rows, 1)
    more = walk(world, visitors)

    faults = []
    for page, (status, statements) in more.items():
        if status >= 500 or status != few[page][0]:
            faults.append(f"{page} answered {few[page][0]} and then {status}")
        if len(statements) > len(few[page][1]):
            [(repeated, _)] = (Counter(statements) - Counter(few[page][1])).most_common(1)
            faults.append(f"{page} went from {len(few[page][1])} to {len(statements)} queries: {repeated}")
    assert not faults, "\n".join(faults)
