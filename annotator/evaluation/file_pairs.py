"""Files of truth and of a run, paired by the name of their video. This needs no project."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from annotator.core.annotation import Annotation, Coverage
from annotator.core.errors import InputError
from annotator.core.formats.interface import TargetVideo, VideoReading
from annotator.core.formats.notes import Notes
from annotator.core.formats.pictures import FRACTIONS, Listing, split_into_clips
from annotator.core.formats.rows import MAX_FRAME
from annotator.core.metrics.scores import Pair
from annotator.core.progress import Progress, sub_progress
from annotator.core.reframing import Reframing, format_size, same_shape
from annotator.core.species_names import SpeciesMatcher
from annotator.core.stills import FootageKind
from annotator.evaluation.reports import LINKED_BOXES_WARNING, add_file_notes
from annotator.exchange.reader import ParsedFile, find_sources, read_files
from annotator.projects.taxa import STARTER_SPECIES
from annotator.videos.selectors import file_name_key


@dataclass(frozen=True, eq=False)
class VideoInFile:
    """What one file says about one video."""

    file: ParsedFile
    reading: VideoReading

    @property
    def name_in_folder(self) -> str:
        return f"{self.file.source.home}/{self.reading.names[0]}"

    @property
    def is_linked(self) -> bool:
        return self.reading.kind != FootageKind.SET

    @property
    def keys(self) -> list[str]:
        return [file_name_key(name) for name in (self.name_in_folder, *self.reading.names)]


def lifeclef_species_matcher() -> SpeciesMatcher:
    """A matcher for LifeCLEF's species, some of which LifeCLEF's own files misspell."""
    return SpeciesMatcher({name: [common_name] for name, common_name, _ in STARTER_SPECIES})


def pair_files(truth: Path, run: Path, notes: Notes, progress: Progress) -> list[Pair]:
    """One pair for each video in the truth. Two files of one video each are a pair, whatever their names."""
    true = _read_videos(truth, sub_progress(progress, 0, 0.5))
    found_nothing = run.is_dir() and not any(run.iterdir())
    are_photographs = not all(entry.is_linked for entry in true.values())
    given = {} if found_nothing else _read_videos(run, sub_progress(progress, 0.5, 1), are_photographs)
    if truth.is_file() and run.is_file() and len(true) == len(given) == 1:
        partners = dict(zip(true, given.values(), strict=True))
    else:
        partners = _match_video_names(true, given)
    used = set(partners.values())
    for name, entry in given.items():
        notes.add("Videos that the truth lacks were left out", entry not in used, "video", name)
    species, pairs = lifeclef_species_matcher(), []
    for name, entry in true.items():
        if partner := partners.get(name):
            _note_other_rate(name, entry.reading, partner.reading, notes)
        else:
            notes.add("Videos that the run lacks count as all missed", 1, "video", name)
        _scale_alike([entry, partner] if partner else [entry])
        found = _build_annotation(partner, species) if partner else Annotation()
        pairs.append(Pair(name, _build_annotation(entry, species), found, linked=entry.is_linked))
    for entry in (*true.values(), *partners.values()):
        notes.add(LINKED_BOXES_WARNING, entry.reading.rows.untracked * entry.is_linked, "object")
    for file in {id(entry.file): entry.file for entry in (*true.values(), *partners.values())}.values():
        add_file_notes(file, notes)
    return pairs


def _read_videos(
    path: Path, progress: Progress, are_photographs: bool | None = None
) -> dict[str, VideoInFile]:
    """What the files say of each video, by name. Videos that share one are told apart by their folders."""
    files = read_files(find_sources([path]), progress=progress)
    read = [VideoInFile(file, reading) for file in files for reading in file.readings]
    listers = {
        Listing(each.file.source, each.reading, each.file.notes): each.file
        for each in read
        if each.reading.pictures
    }
    entries = [each for each in read if not each.reading.pictures]
    clips = split_into_clips(listers, are_photographs=are_photographs)
    entries += [VideoInFile(listers[listing], reading) for listing, reading in clips]
    uses = Counter(file_name_key(entry.reading.names[0]) for entry in entries)
    named: dict[str, VideoInFile] = {}
    taken: dict[str, VideoInFile] = {}
    for entry in entries:
        if place := entry.reading.place:
            try:
                place(TargetVideo())
            except InputError as error:
                raise entry.file.source.error(str(error)) from error
        name = entry.reading.names[0]
        name = name if uses[file_name_key(name)] == 1 else entry.name_in_folder
        if (other := taken.setdefault(file_name_key(name), entry)) is not entry:
            video = entry.reading.names[0]
            raise entry.file.source.error(f"{other.file.source.name} also annotates the video '{video}'")
        named[name] = entry
    return named


def _match_video_names(true: dict[str, VideoInFile], given: dict[str, VideoInFile]) -> dict[str, VideoInFile]:
    """Match the run's videos to the truth's, by the truth's name.

    The main name of one side must match, because a secondary name may be only a folder that both lie in.
    """
    waiting = {file_name_key(name): name for name in true}
    free = {file_name_key(name): entry for name, entry in given.items()}
    partners = {waiting.pop(key): free.pop(key) for key in waiting.keys() & free.keys()}
    for own, entry in list(free.items()):
        if key := next((key for key in entry.keys if key in waiting), None):
            partners[waiting.pop(key)] = free.pop(own)
    for name in waiting.values():
        if key := next((key for key in true[name].keys if key in free), None):
            partners[name] = free.pop(key)
    return partners


def _build_annotation(entry: VideoInFile, species: SpeciesMatcher) -> Annotation:
    reading = entry.reading
    names = {label: species.resolve(label).name for label in (*reading.rows.labels(), *reading.scope_taxa)}
    looked = Coverage.whole(MAX_FRAME + 1) if reading.coverage is None else reading.coverage
    return Annotation(
        reading.rows.tracks(entry.file.notes, names, linked=entry.is_linked),
        looked | Coverage.of_frames(reading.rows.frames),
        reading.scope,
        frozenset(filter(None, map(names.get, reading.scope_taxa))),
    )


def _scale_alike(sides: list[VideoInFile]) -> None:
    """Put both sides in the pixels of the first that gives its size."""
    size = next(filter(None, (side.reading.size for side in sides)), None)
    for side in sides:
        reading, name = side.reading, side.reading.names[0]
        if size is None and reading.in_fractions:
            cause = f"its numbers are fractions of the frame, and the size of '{name}' is unknown"
            raise side.file.source.error(f"{cause}; include the pictures")
        if size and not same_shape(marked := reading.size or size, size):
            shapes = f"'{name}' is {format_size(marked)} here and {format_size(size)} in the truth"
            raise side.file.source.error(f"{shapes}, which is another shape")
        if size and (reading.in_fractions or marked != size):
            reading.rows.reframe(Reframing.between(FRACTIONS if reading.in_fractions else marked, size))


def _note_other_rate(name: str, truth: VideoReading, run: VideoReading, notes: Notes) -> None:
    rates = {round(rate) for each in (truth, run) if (rate := each.annotation_rate or each.video_rate)}
    notes.add(
        "The two sides give different frame rates, and no frame was moved", len(rates) > 1, "video", name
    )
