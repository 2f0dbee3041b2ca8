from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from annotator.core.formats.base import Clip, image_name
from annotator.core.formats.losses import Feature, note_losses
from annotator.core.formats.mot.reader import INFO, LABELS
from annotator.core.formats.notes import Notes
from annotator.core.formats.objects import UNIDENTIFIED, numbered, objects_of, written
from annotator.core.formats.rows import DECIMALS

TITLE = "MOTChallenge text"
IMAGES = "img1"
DEFAULT_RATE = 25
LOST = (Feature.CONTOURS, Feature.CONFIDENCE, Feature.COUNTS, Feature.ATTRIBUTES, Feature.CLICKS)


def image_path(clip: Clip, frame: int) -> str:
    return f"{clip.path}/{IMAGES}/{image_name(frame + 1)}"


def write(
    clips: Iterable[Clip], species: Sequence[str], folder: Path, notes: Notes, *, single_class: bool = False
) -> Iterator[Path]:
    classes = {name: number for number, name in enumerate(dict.fromkeys(species), 1)}
    for clip, before in numbered(clips):
        path = folder / clip.path / "gt" / "gt.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", newline="\n") as file:
            for each in objects_of(clip, before, by_frame=True):
                x, y, w, h = each.box
                box = ",".join(written([round(x + 1, DECIMALS), round(y + 1, DECIMALS), w, h]))
                name = each.track.taxon or UNIDENTIFIED
                kind = 1 if single_class else classes.setdefault(name, len(classes) + 1)
                file.write(f"{each.frame + 1},{each.number},{box},1,{kind},{not each.occluded:d}\n")
        _write_lines(folder / clip.path / INFO, _info(clip))
        if single_class:
            (path.parent / LABELS).unlink(missing_ok=True)  # an earlier export's would misname every fish
            named = sum(len(track) for track in clip.annotation.tracks if track.taxon)
            notes.add("A single class cannot hold species", named, "object")
        else:
            _write_lines(path.parent / LABELS, classes)
        note_losses(clip, TITLE, notes, *LOST)
        yield path


def _info(clip: Clip) -> list[str]:
    last = max((int(track.frames[-1]) for track in clip.annotation.tracks if len(track)), default=-1)
    return [
        "[Sequence]",
        f"name={clip.full_name}",
        f"imDir={IMAGES}",
        f"frameRate={max(round(clip.rate or DEFAULT_RATE), 1)}",  # other readers take only whole numbers
        f"seqLength={max(clip.frame_count, last + 1)}",
        f"imWidth={clip.width}",
        f"imHeight={clip.height}",
        "imExt=.jpg",
    ]


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    text = "".join(" ".join(line.splitlines()) + "\n" for line in lines)
    path.write_text(text, encoding="utf-8", newline="\n")
