import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.common.commands import ShoalmarkCommand
from annotator.core.errors import InputError
from annotator.core.formats.notes import Notes
from annotator.core.metrics.scores import score
from annotator.core.progress import sub_progress
from annotator.evaluation.file_pairs import lifeclef_species_matcher, pair_files
from annotator.evaluation.reports import note_scope, note_scores, scores_json, terminal_lines


class Command(ShoalmarkCommand):
    help = "Score a run's annotation files against the truth's. Videos are matched by name."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--truth", required=True, type=Path, metavar="PATH", help="a file or a folder")
        parser.add_argument("--run", required=True, type=Path, metavar="PATH", help="a file or a folder")
        parser.add_argument("--json", action="store_true", help="print JSON in place of tables")
        parser.add_argument(
            "--species",
            action="extend",
            nargs="+",
            metavar="NAME",
            help="count only these in the scores that need a species",
        )

    def handle(self, *args: Any, **given: Any) -> None:
        notes, matcher = Notes(), lifeclef_species_matcher()
        species = given["species"] and {matcher.resolve(name).name or name for name in given["species"]}
        with self.progress("Scoring") as progress:
            pairs = pair_files(given["truth"], given["run"], notes, sub_progress(progress, 0, 0.3))
            scores = score(pairs, species=species, tracking=True, progress=sub_progress(progress, 0.3, 1))
            if species and scores.cs is None:
                raise InputError(f"{given['truth']}: it has none of the species {', '.join(sorted(species))}")
        for pair in pairs:
            note_scope(pair.truth, notes)
        note_scores(scores, notes)
        for line in notes.lines():
            self.stderr.write(line, style_func=str)
        report = scores_json(scores) | {"notes": notes.lines()}
        self.stdout.write(
            json.dumps(report, indent=2) if given["json"] else "\n".join(terminal_lines(report))
        )
