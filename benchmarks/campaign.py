"""A real campaign, in from EventMeasure and out as CheckEM's files, checked against the export's own rows."""

import csv
import os
import shutil
import tempfile
import time
from collections import Counter
from importlib import import_module
from io import StringIO
from pathlib import Path

from benchmarks.yardstick import speed, yardstick


def gather_export(samples, folder):
    """The samples keep the export in two folders."""
    folder.mkdir()
    for part in ("formats", "stereo"):
        for path in (samples / part / "eventmeasure").iterdir():
            shutil.copyfile(path, folder / path.name)
    return folder


def rows(folder, ending):
    (path,) = folder.glob(f"*_{ending}")
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".txt" else ","))


def taxon_of(row):
    """As CheckEM fills the ranks that nobody could tell."""
    species = row["Species"] if row["Species"] not in ("", "Unknown") else "spp"
    return row["Family"] or "Unknown", row["Genus"] or "Unknown", species


def maxn_values(export, written):
    """The MaxN values that the points give, and those that were written."""
    frames, wanted = Counter(), Counter()
    for row in rows(export, "Points.txt"):
        if row["Number"] and row["Family"]:
            frames[(row["OpCode"], *taxon_of(row)), row["Filename"], row["Frame"]] += int(row["Number"])
    for (key, _, _), fish in frames.items():
        wanted[key] = max(wanted[key], fish)
    counts = rows(written, "count.csv")
    found = [
        (row["opcode"], row["family"], row["genus"], row["species"], int(row["count"])) for row in counts
    ]
    return Counter((*key, maxn) for key, maxn in wanted.items()), Counter(found)


def length_rows(export, written):
    """The export's lengths with all their figures, and those that were written."""
    wanted = Counter(
        (
            row["OpCode"],
            *taxon_of(row),
            *(float(row[n]) for n in ("Number", "Length", "Range", "RMS", "Precision")),
        )
        for row in rows(export, "Lengths.txt")
    )
    names, figures = (
        ("opcode", "family", "genus", "species"),
        ("number", "length_mm", "range", "rms", "precision"),
    )
    found = Counter(
        (*(row[name] for name in names), *(float(row[name]) for name in figures))
        for row in rows(written, "length.csv")
        if row["length_mm"]
    )
    return wanted, found


def measure(samples, folder):
    from django.core.management import call_command

    call_command("migrate", verbosity=0)
    export, written = gather_export(samples, folder / "export"), folder / "checkem"
    for command, *arguments in (
        ("import_annotations", export, "--user", "analyst"),
        ("consolidate",),
        ("export_annotations", "--format", "checkem", "--out", written),
    ):
        start, report = time.process_time(), StringIO()
        call_command(command, "Campaign", *map(str, arguments), stdout=report, stderr=StringIO())
        print(*(line for line in report.getvalue().splitlines() if "species list (" not in line), sep="\n")
        print(f"{command}: {time.process_time() - start:.1f} s of CPU\n")
    for title, compare in (("MaxN values", maxn_values), ("Lengths", length_rows)):
        wanted, found = compare(export, written)
        same, extra = (wanted & found).total(), (found - wanted).total()
        print(f"{title}: {same:,} of {wanted.total():,} written exactly, and {extra:,} others")
        for word, unmatched in (("not written", wanted - found), ("written", found - wanted)):
            print("".join(f"  {word}: {row}\n" for row in unmatched), end="")
    print(speed([yardstick() for _ in range(20)]))


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(SHOALMARK_DATA=folder, DJANGO_SETTINGS_MODULE="annotator.config.settings")
        import_module("annotator.config.wsgi")  # starts Django as the web server does
        measure(Path(os.environ["SHOALMARK_SAMPLES"]), Path(folder))


if __name__ == "__main__":
    main()
