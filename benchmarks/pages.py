"""How long every page takes in a project of 10,000 videos and 5 million objects.

The rows are generated. Requests go through the whole of Django in this process, one at a time.
"""

import argparse
import os
import pickle
import re
import statistics
import tempfile
import time
from collections import namedtuple
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from benchmarks.yardstick import speed, yardstick
from tests.servers import postgresql

TARGET_MS = 500
Row = namedtuple("Row", "page rank status first warm clock queries kilobytes")


def options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--videos", type=int, default=10_000)
    parser.add_argument("--sqlite", action="store_true", help="in place of PostgreSQL")
    parser.add_argument("--keep", type=Path, help="a folder in which the filled database stays between runs")
    parser.add_argument("--only", default="", help="a pattern for the routes' names")
    parser.add_argument("--rounds", type=int, default=3, help="warm requests for each page")
    return parser.parse_args()


def filled(folder, videos):
    from django.core.management import call_command

    from benchmarks.pages_fill import fill

    kept = folder / "world.pickle"
    if not kept.exists():
        call_command("migrate", verbosity=0)
        kept.write_bytes(pickle.dumps(fill(folder, videos)))
    return pickle.loads(kept.read_bytes())


def cpu_clock():
    """Seconds of CPU in this process and its PostgreSQL backend, which other load hardly changes."""
    from django.db import connection

    if connection.vendor != "postgresql":
        return time.process_time
    with connection.cursor() as cursor:
        cursor.execute("SET max_parallel_workers_per_gather = 0")  # so that one process does it all
        cursor.execute("SELECT pg_backend_pid()")
        counters = Path(f"/proc/{cursor.fetchone()[0]}/schedstat")
    return lambda: time.process_time() + int(counters.read_text().split()[0]) / 1e9


def measure(world, only, rounds):
    from tests.access.table import Rank
    from tests.access.world import Visitors
    from tests.site.busy import pages, visit

    visitors, cpu_time = Visitors(world), cpu_clock()
    for name, rank, url in pages(world, [Rank.ADMIN, Rank.ANNOTATOR]):
        if not re.search(only, name):
            continue
        cpu, wall = [], []
        for _ in range(1 + rounds):
            with visitors.trying(rank) as client:
                starts = cpu_time(), time.perf_counter()
                status, size, statements = visit(client, url)
                cpu.append(round(1000 * (cpu_time() - starts[0])))
                wall.append(round(1000 * (time.perf_counter() - starts[1])))
        warm, clock = statistics.median_high(cpu[1:]), statistics.median_high(wall[1:])
        yield Row(name, rank.name.lower(), status, cpu[0], warm, clock, len(statements), size // 1000)


def report(world, given):
    from annotator.best.models import BestObject
    from annotator.groundtruth.models import Object

    counts = world.project.videos.count(), Object.objects.count(), BestObject.objects.count()
    print("{:,} videos, {:,} objects and {:,} best objects".format(*counts))
    print("Page | As | Status | First, CPU ms | Warm, CPU ms | Warm, clock ms | Queries | kB")
    rows, speeds = [], []
    for row in measure(world, given.only, given.rounds):
        rows.append(row)
        speeds.append(yardstick())
        print(*row, sep=" | ", flush=True)
    slow = [row for row in rows if max(row.first, row.warm) > TARGET_MS]
    print(f"\nThe median of {len(rows)} is {statistics.median(row.warm for row in rows):.0f} ms warm.")
    print(speed(speeds))
    print(f"{len(slow)} took over {TARGET_MS} ms of CPU, at first or warm:")
    for row in sorted(slow, key=lambda row: -row.warm):
        print(*row, sep=" | ")


def main():
    given = options()
    with ExitStack() as stack:
        folder = (given.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        url = "" if given.sqlite else stack.enter_context(postgresql(given.keep and folder / "postgresql"))
        os.environ.update(DJANGO_SETTINGS_MODULE="benchmarks.pages_settings", PAGES_FOLDER=str(folder))
        os.environ["SHOALMARK_TEST_DATABASE_URL"] = url
        import_module("annotator.config.wsgi")  # starts Django as the web server does
        report(filled(folder, given.videos), given)


if __name__ == "__main__":
    main()
