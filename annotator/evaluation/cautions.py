"""What a reader must know to take the scores rightly, in the same words in the command and the browser."""

from annotator.core.annotation import Annotation, Scope
from annotator.core.formats.notes import Notes
from annotator.core.metrics.scores import Scores
from annotator.core.metrics.tracking import MAX_TRACKS
from annotator.exchange.reading import ReadFile

LINKED = "Boxes with no track id were linked by overlap, and the tracking scores rest on those links"


def add_file_notes(file: ReadFile, notes: Notes) -> None:
    """Pass on the warnings from reading a file, each under the file's name."""
    for line in file.notes.lines():
        notes.add(f"{file.source.name}: {line.removesuffix('.')}")


def note_scope(truth: Annotation, notes: Notes) -> None:
    text = "The truth marks only fish whose species is clear, so some false boxes may be real fish"
    notes.add(text, truth.scope == Scope.IDENTIFIABLE, "video")
    text = "The truth marks only some species, so boxes named as any other were left out"
    notes.add(text, truth.scope == Scope.LISTED, "video")


def note_scores(scores: Scores, notes: Notes) -> None:
    for name, video in scores.videos.items():
        text = f"There are no tracking scores where more than {MAX_TRACKS:,} tracks pass without a break"
        notes.add(text, video.true > 0 and video.tracking is None, "video", name)
    notes.add("The truth has no fish, so every score is 0", not scores.true)
    notes.add(
        "The run names no species, so its NCS is 0",
        scores.cs is not None and scores.given > 0 and not any(given for _, given, _ in scores.confusion),
    )
