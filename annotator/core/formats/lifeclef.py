"""The LifeCLEF fish task's XML: one file for each video, of boxes with a species and no track."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from annotator.core.annotation import Scope
from annotator.core.errors import InputError, prefix_errors
from annotator.core.formats import xmlfile
from annotator.core.formats.export import FormatFeature, note_losses
from annotator.core.formats.interface import ExportClip, FileFormat, SourceFile, VideoReading, plain_number
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import check_frame
from annotator.core.formats.surveyed import SURVEY_KEY, describe_survey, restore_survey
from annotator.core.formats.xmlfile import number_attribute, quote_xml

NO_SPECIES = "NULL"
METADATA = {"location": "site", "camera": "camera"}


def is_lifeclef(source: SourceFile, head: bytes) -> bool:
    return xmlfile.root_tag(source, head) == "video"


def read_lifeclef(source: SourceFile, notes: Notes) -> list[VideoReading]:
    # The root's id is shared by all the clips cut from one recording, so only the file's name is used.
    reading = VideoReading(names=(source.stem,), scope=Scope.IDENTIFIABLE)
    frame, survey = 0, ""

    def visit(path: list[str], attributes: dict[str, str], line: int) -> None:
        nonlocal frame, survey
        if path == ["video", "frame", "object"]:
            # The test set's dialect also has a species_id, which often contradicts the name.
            label = attributes.get("fish_species", attributes.get("species_name"))
            if label is None:
                notes.add(
                    "Objects with no fish_species or species_name are unnamed", 1, "object", f"line {line}"
                )
            reading.rows.add(
                frame, [number_attribute(attributes, name, "object") for name in "xywh"], label or NO_SPECIES
            )
        elif path == ["video", "frame"]:
            frame = check_frame(number_attribute(attributes, "id", "frame"))
        elif path == ["video"]:
            survey = attributes.get(SURVEY_KEY, "")
            reading.metadata = {
                ours: attributes[key] for key, ours in METADATA.items() if attributes.get(key)
            }
        elif len(path) == 1:
            raise InputError(f"LifeCLEF XML starts with <video>, not <{path[0][:40]}>")
        elif path[-1].lower() in ("frame", "object"):
            raise InputError(
                f"<{path[-1]}> is out of place: <video> holds <frame>, and <frame> holds <object>"
            )
        else:
            notes.add("Elements that LifeCLEF does not define were skipped", 1, "element", f"line {line}")

    xmlfile.walk_xml(source, visit)
    with prefix_errors(source.name):
        restore_survey(reading, survey)
    return [reading]


def write_lifeclef(
    clips: Iterable[ExportClip], species: Sequence[str], folder: Path, notes: Notes
) -> Iterator[Path]:
    for clip in clips:
        path = folder / f"{clip.path}.xml"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(_xml_lines(clip))
        note_losses(clip, FORMAT.title, notes, *FormatFeature, says_scope=True)
        yield path


def _xml_lines(clip: ExportClip) -> Iterator[str]:
    objects = defaultdict(list)
    for track in clip.annotation.tracks:
        name = quote_xml(track.taxon or NO_SPECIES)
        for frame, box in zip(track.frames.tolist(), track.boxes.tolist(), strict=True):
            x, y, w, h = map(plain_number, box)
            objects[frame].append(f'      <object fish_species={name} h="{h}" w="{w}" x="{x}" y="{y}"/>\n')
    root = {key: clip.metadata.get(ours) for key, ours in METADATA.items()}
    root[SURVEY_KEY] = describe_survey(clip, implied=Scope.IDENTIFIABLE)
    known = "".join(f" {key}={quote_xml(value)}" for key, value in root.items() if value)
    yield '<?xml version="1.0" encoding="utf-8"?>\n'
    yield f"<video id={quote_xml(clip.name)}{known}>\n"
    for frame in sorted(objects):
        yield f'   <frame id="{frame}">\n{"".join(objects[frame])}   </frame>\n'
    yield "</video>\n"


FORMAT = FileFormat(
    name="lifeclef",
    title="LifeCLEF XML",
    summary="a file for each video, with boxes and species only.",
    suffixes=(".xml",),
    recognises=is_lifeclef,
    read=read_lifeclef,
    write=write_lifeclef,
)
