"""A run for the fish task: LifeCLEF XML for each test video, as files or in a zip.

It is checked against what participants already have (names, lengths and species), and never the truth.
"""

import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import PurePosixPath
from unicodedata import normalize

from annotator.core import zips
from annotator.core.annotation import Annotation, Coverage
from annotator.core.challenges.faults import AllowedSpecies, FaultList, collect_faults
from annotator.core.errors import InputError
from annotator.core.formats import lifeclef, xmlfile
from annotator.core.formats.archives import ZipMember
from annotator.core.formats.interface import SourceFile
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import check_box, check_frame
from annotator.core.metrics.scores import Pair, score
from annotator.core.progress import Progress, no_progress

MAX_XML_BYTES = 256 * 1024**2  # of a whole run, once unzipped
MAX_ZIPPED_FILES = 20_000


def read_fish_run(
    sources: Sequence[SourceFile],
    videos: Mapping[str, int],
    species: Mapping[str, Iterable[str]],
    notes: Notes,
    progress: Progress = no_progress,
) -> dict[str, Annotation]:
    """Read and check a run, and return its annotation for each test video.

    `videos` has each test video's frame count. Its keys are the videos' paths in the download, without a
    suffix.
    """
    listed, run = AllowedSpecies(species), dict[str, Annotation]()
    with collect_faults() as faults, _open_run_files(sources) as files:
        for name, source in _match_files_to_videos(files, videos, faults, notes).items():
            progress(len(run) / len(videos), f"Reading {source.name}")
            try:
                _check_xml(source, videos[name], listed, faults)
                if not faults.lines:
                    [reading] = lifeclef.read_lifeclef(source, notes)
                    names = {label: listed.listed_name(label) for label in reading.rows.labels()}
                    run[name] = Annotation(reading.rows.tracks(notes, names), Coverage.whole(videos[name]))
            except InputError as error:
                faults.add(error)
            except zips.DAMAGED_ZIP_ERRORS:
                faults.add(source.error("it is damaged inside the zip; zip it again"))
    unnamed = sum(len(track) for each in run.values() for track in each.tracks if not track.taxon)
    notes.add("Fish with no species count only toward F1", unnamed, "object")
    return run


def score_fish_run(
    truth: Mapping[str, Annotation], run: Mapping[str, Annotation], species: Sequence[str] | None
) -> tuple[dict[str, float], dict[str, float]]:
    """The leaderboard's figures, and NCS for each species.

    The scores by species reveal which species the ground truth has.
    """
    scores = score((Pair(name, truth[name], run[name]) for name in truth), species=species)
    boxes = sum(annotation.object_count for annotation in run.values())
    figures = {
        "ncs": scores.ncs or 0,
        "cs": scores.cs or 0,
        "precision": scores.pair_precision or 0,
        "f1": scores.f1,
        "false_species": sum(scores.false_species.values()) / max(boxes, 1),
    }
    return figures, {name: each.ncs for name, each in scores.species.items() if each.ncs is not None}


@contextmanager
def _open_run_files(sources: Sequence[SourceFile]) -> Iterator[list[SourceFile]]:
    """The run's files, with each zip replaced by its XML members. Nothing is unpacked to disk."""
    files: list[SourceFile] = []
    size = 0
    with ExitStack() as stack:
        for source in sources:
            if not source.name.lower().endswith(".zip"):
                files.append(source)
                continue
            too_many = source.error(f"it holds more than {MAX_ZIPPED_FILES:,} files")
            try:
                archive = stack.enter_context(
                    zips.open_bounded_zip(source.open(), MAX_ZIPPED_FILES, too_many)
                )
            except zipfile.BadZipFile as error:
                raise source.error("this is not a zip archive, or it is cut short") from error
            for member in filter(_is_xml, archive.filelist):
                if zips.has_password(member) or zips.has_unsafe_compression(member):
                    raise source.error("zip it with no password and with ordinary (deflate) compression")
                size += member.file_size
                files.append(ZipMember(member.filename, source.path, archive=archive, entry=member))
            if size > MAX_XML_BYTES:
                raise source.error(f"it holds more than {MAX_XML_BYTES // 1024**2} MB of XML")
        yield files


def _is_xml(member: zipfile.ZipInfo) -> bool:
    path = PurePosixPath(member.filename)
    return path.suffix.lower() == ".xml" and not path.name.startswith("._")  # macOS adds those


def _path_key(name: str) -> str:
    return normalize("NFC", name).casefold().replace("\\", "/")


def _match_files_to_videos(
    files: Sequence[SourceFile], videos: Iterable[str], faults: FaultList, notes: Notes
) -> dict[str, SourceFile]:
    wanted = {_path_key(name): name for name in videos}
    found: dict[str, SourceFile] = {}
    for source in files:
        *folders, stem = _path_key(source.name).removesuffix(".xml").split("/")
        name = wanted.get("/".join([*folders[-1:], stem])) or wanted.get(stem)
        if name is None:
            notes.add("Files that are not for a test video were skipped", 1, "file", source.name[:200])
        elif name in found:
            faults.add(source.error(f"{found[name].name} is for the same video; send only one"))
        else:
            found[name] = source
    if missing := sorted(f"{name}.xml" for name in wanted.values() if name not in found):
        more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
        cause = "A run needs a file for each test video, even where it found no fish"
        faults.add(InputError(f"Missing: {', '.join(missing[:5])}{more}. {cause}."))
    return found


def _check_xml(source: SourceFile, frame_count: int, species: AllowedSpecies, faults: FaultList) -> None:
    """Collect all the faults in a file that can be read past. The reader itself stops at the first."""

    def visit(path: list[str], attributes: dict[str, str], line: int) -> None:
        try:
            if path == ["video", "frame"]:
                if (frame := check_frame(xmlfile.number_attribute(attributes, "id", "frame"))) >= frame_count:
                    raise InputError(f"there is no frame {frame}; they run from 0 to {frame_count - 1}")
            elif path == ["video", "frame", "object"]:
                check_box([xmlfile.number_attribute(attributes, name, "object") for name in "xywh"])
                label = attributes.get("fish_species", attributes.get("species_name"))
                if label is None:
                    raise InputError(f"<object> has no fish_species; write {lifeclef.NO_SPECIES} for none")
                species.listed_name(label)
        except InputError as error:
            faults.add_at_line(source, line, error)

    xmlfile.walk_xml(source, visit)
