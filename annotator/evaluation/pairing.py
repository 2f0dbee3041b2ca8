"""Files of truth and of a run, paired by the name of their video. This needs no project."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from annotator.core.annotation import Annotation
from annotator.core.coverage import Coverage
from annotator.core.errors import InputError
from annotator.core.formats.base import Reading, Target
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import MAX_FRAME
from annotator.core.metrics.scores import Pair
from annotator.core.names import SpeciesMatcher
from annotator.core.progress import Progress, share
from annotator.evaluation.cautions import LINKED, add_file_notes
from annotator.exchange.gathering import sources_at
from annotator.exchange.reading import ReadFile, read_files
from annotator.projects.starter import STARTER_SPECIES
from annotator.videos.clips import name_key


@dataclass(frozen=True, eq=False)
class Entry:
    """What one file says about one video."""

    file: ReadFile
    reading: Reading

    @property
    def name_in_folder(self) -> str:
        return f"{self.file.source.home}/{self.reading.names[0]}"

    @property
    def keys(self) -> list[str]:
        return [name_key(name) for name in (self.name_in_folder, *self.reading.names)]


def known_species() -> SpeciesMatcher:
    """A matcher for LifeCLEF's species, some of which LifeCLEF's own files misspell."""
    return SpeciesMatcher({name: [common_name] for name, common_name, _ in STARTER_SPECIES})


def pair_files(truth: Path, run: Path, notes: Notes, progress: Progress) -> list[Pair]:
    """One pair for each video in the truth. Two files of one video each are a pair, whatever their names."""
    true = _entries(truth, share(progress, 0, 0.5))
    found_nothing = run.is_dir() and not any(run.iterdir())
    given = {} if found_nothing else _entries(run, share(progress, 0.5, 1))
    if truth.is_file() and run.is_file() and len(true) == len(given) == 1:
        partners = dict(zip(true, given.values(), strict=True))
    else:
        partners = _partners(true, given)
    used = set(partners.values())
    for name, entry in given.items():
        notes.add("Videos that the truth lacks were left out", entry not in used, "video", name)
    species, pairs = known_species(), []
    for name, entry in true.items():
        if partner := partners.get(name):
            _compare(name, entry.reading, partner.reading, notes)
        else:
            notes.add("Videos that the run lacks count as all missed", 1, "video", name)
        found = _annotation(partner, species) if partner else Annotation()
        pairs.append(Pair(name, _annotation(entry, species), found))
    for entry in (*true.values(), *partners.values()):
        notes.add(LINKED, entry.reading.rows.untracked, "object")
        add_file_notes(entry.file, notes)
    return pairs


def _entries(path: Path, progress: Progress) -> dict[str, Entry]:
    """What the files say of each video, by name. Videos that share one are told apart by their folders."""
    files = read_files(sources_at([path]), progress=progress)
    entries = [Entry(file, reading) for file in files for reading in file.readings]
    uses = Counter(name_key(entry.reading.names[0]) for entry in entries)
    named: dict[str, Entry] = {}
    taken: dict[str, Entry] = {}
    for entry in entries:
        if place := entry.reading.place:
            try:
                place(Target())
            except InputError as error:
                raise entry.file.source.error(str(error)) from error
        name = entry.reading.names[0]
        name = name if uses[name_key(name)] == 1 else entry.name_in_folder
        if (other := taken.setdefault(name_key(name), entry)) is not entry:
            video = entry.reading.names[0]
            raise entry.file.source.error(f"{other.file.source.name} also annotates the video '{video}'")
        named[name] = entry
    return named


def _partners(true: dict[str, Entry], given: dict[str, Entry]) -> dict[str, Entry]:
    """Match the run's videos to the truth's, by the truth's name.

    The main name of one side must match, because a secondary name may be only a folder that both lie in.
    """
    waiting = {name_key(name): name for name in true}
    free = {name_key(name): entry for name, entry in given.items()}
    partners = {waiting.pop(key): free.pop(key) for key in waiting.keys() & free.keys()}
    for own, entry in list(free.items()):
        if key := next((key for key in entry.keys if key in waiting), None):
            partners[waiting.pop(key)] = free.pop(own)
    for name in waiting.values():
        if key := next((key for key in true[name].keys if key in free), None):
            partners[name] = free.pop(key)
    return partners


def _annotation(entry: Entry, species: SpeciesMatcher) -> Annotation:
    reading = entry.reading
    names = {label: species.resolve(label).name for label in (*reading.rows.labels(), *reading.scope_taxa)}
    looked = Coverage.whole(MAX_FRAME + 1) if reading.coverage is None else reading.coverage
    return Annotation(
        reading.rows.tracks(entry.file.notes, names),
        looked | Coverage.of_frames(reading.rows.frames),
        reading.scope,
        frozenset(filter(None, map(names.get, reading.scope_taxa))),
    )


def _compare(name: str, truth: Reading, run: Reading, notes: Notes) -> None:
    sizes = {each.size for each in (truth, run)} - {None}
    rates = {round(rate) for each in (truth, run) if (rate := each.annotation_rate or each.video_rate)}
    notes.add(
        "The two sides give different frame sizes, and nothing was rescaled", len(sizes) > 1, "video", name
    )
    notes.add(
        "The two sides give different frame rates, and no frame was moved", len(rates) > 1, "video", name
    )
