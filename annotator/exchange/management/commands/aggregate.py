from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.core.errors import InputError
from annotator.core.formats.base import Source
from annotator.core.formats.crowd import KINDS, LABEL, read_answers, read_experts, write_found
from annotator.core.formats.notes import Notes, counted
from annotator.core.labels.aggregation import SEEDED
from annotator.projects.commands import ShoalmarkCommand


class Command(ShoalmarkCommand):
    help = "Consolidate a crowd's answers from a CSV file."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        columns = " or ".join(",".join(kind.columns) for kind in KINDS)
        methods = dict.fromkeys(method for kind in KINDS for method in kind.methods)
        parser.add_argument("file", type=Path, metavar="FILE", help=f"item,worker and then {columns}")
        parser.add_argument("--out", required=True, type=Path, metavar="FILE")
        parser.add_argument("--method", default="default", metavar="M", help=", ".join(methods))
        parser.add_argument(
            "--experts", type=Path, metavar="FILE", help="item,label: labels known to be right"
        )

    def handle(self, *args: Any, **given: Any) -> None:
        source, out, method = Source(str(given["file"]), given["file"]), given["out"], given["method"].lower()
        experts = Source(str(given["experts"]), given["experts"]) if given["experts"] else None
        for each in filter(None, (source, experts)):
            if out.exists() and each.path.exists() and out.samefile(each.path):
                raise each.error("--out would overwrite these answers; name another file")
        notes = Notes()
        with self.progress("Aggregating") as progress:
            kind, answers = read_answers(source, notes)
            if method not in kind.methods:
                raise source.error(
                    f"there is no method called '{method}' for its answers. "
                    f"Choose from: {', '.join(kind.methods)}"
                )
            if experts and kind.columns != LABEL:
                raise source.error("--experts is for answers that are labels")
            gold = read_experts(experts, answers, notes) if experts else []
            if method == SEEDED and not gold:
                notes.add(f"With no --experts FILE to seed it, {SEEDED} is plain GLAD")
            progress(0.2, counted(len(answers), "answer"))
            try:
                found = list(kind.aggregate(answers + gold, method))
            except InputError as error:
                raise source.error(str(error)) from error
            write_found(out, kind, found)
        for line in notes.lines():
            self.stderr.write(f"Warning: {line}", style_func=str)
        self.stdout.write(
            f"Wrote {counted(len(found), 'row')} from {counted(len(answers), 'answer')} to {out}."
        )
