from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.common.commands import ShoalmarkCommand
from annotator.core.errors import InputError
from annotator.core.formats.crowd import (
    ANSWER_KINDS,
    LABEL_COLUMNS,
    read_answers,
    read_experts,
    write_consolidated,
)
from annotator.core.formats.interface import SourceFile
from annotator.core.formats.notes import Notes
from annotator.core.labels.aggregation import SEEDED_GLAD
from annotator.core.wording import format_count


class Command(ShoalmarkCommand):
    help = "Consolidate a crowd's answers from a CSV file."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        columns = " or ".join(",".join(kind.columns) for kind in ANSWER_KINDS)
        methods = dict.fromkeys(method for kind in ANSWER_KINDS for method in kind.methods)
        parser.add_argument("file", type=Path, metavar="FILE", help=f"item,worker and then {columns}")
        parser.add_argument("--out", required=True, type=Path, metavar="FILE")
        parser.add_argument("--method", default="default", metavar="M", help=", ".join(methods))
        parser.add_argument(
            "--experts", type=Path, metavar="FILE", help="item,label: labels known to be right"
        )

    def handle(self, *args: Any, **given: Any) -> None:
        source, out, method = (
            SourceFile(str(given["file"]), given["file"]),
            given["out"],
            given["method"].lower(),
        )
        experts = SourceFile(str(given["experts"]), given["experts"]) if given["experts"] else None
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
            if experts and kind.columns != LABEL_COLUMNS:
                raise source.error("--experts is for answers that are labels")
            gold = read_experts(experts, answers, notes) if experts else []
            if method == SEEDED_GLAD and not gold:
                notes.add(f"With no --experts FILE to seed it, {SEEDED_GLAD} is plain GLAD")
            progress(0.2, format_count(len(answers), "answer"))
            try:
                found = list(kind.aggregate(answers + gold, method))
            except InputError as error:
                raise source.error(str(error)) from error
            write_consolidated(out, kind, found)
        for line in notes.lines():
            self.stderr.write(f"Warning: {line}", style_func=str)
        self.stdout.write(
            f"Wrote {format_count(len(found), 'row')} from {format_count(len(answers), 'answer')} to {out}."
        )
