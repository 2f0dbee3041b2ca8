from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.core.errors import InputError
from annotator.core.formats.base import Source
from annotator.core.formats.crowd import KINDS, read_answers, write_found
from annotator.core.formats.notes import Notes, counted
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

    def handle(self, *args: Any, **given: Any) -> None:
        source, out, method = Source(str(given["file"]), given["file"]), given["out"], given["method"].lower()
        if out.exists() and out.samefile(source.path):
            raise source.error("--out would overwrite these answers; name another file")
        notes = Notes()
        with self.progress("Aggregating") as progress:
            kind, answers = read_answers(source, notes)
            if method not in kind.methods:
                raise source.error(
                    f"there is no method called '{method}' for its answers. "
                    f"Choose from: {', '.join(kind.methods)}"
                )
            progress(0.2, counted(len(answers), "answer"))
            try:
                found = list(kind.aggregate(answers, method))
            except InputError as error:
                raise source.error(str(error)) from error
            write_found(out, kind, found)
        for line in notes.lines():
            self.stderr.write(f"Warning: {line}", style_func=str)
        self.stdout.write(
            f"Wrote {counted(len(found), 'row')} from {counted(len(answers), 'answer')} to {out}."
        )
