"""Decides what a data set's pictures are: pictures that the project has, frames of one of its videos, or new
stills. Each answer is an ordinary reading of one video, in that video's frames and pixels. Nothing is stored.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from annotator.core import numbering
from annotator.core.annotation import Ints
from annotator.core.errors import InputError
from annotator.core.formats import pictures
from annotator.core.formats.interface import SourceFile, VideoReading
from annotator.core.formats.pictures import Entry, Listing, name_key, open_picture_file
from annotator.core.picture_folders import name_pictures
from annotator.core.progress import Progress
from annotator.core.reframing import (
    UPRIGHT,
    Reframing,
    Size,
    describe_other_shape,
    format_size,
    is_unturned,
    same_shape,
)
from annotator.core.stills import (
    FootageKind,
    NewPicture,
    original_name,
    picture_fingerprint,
    picture_order,
    propose_kind,
)
from annotator.core.stills.timing import sequence_order
from annotator.exchange.numbered_frames import (
    assumed_numbering,
    compare_with_frames,
    count_from,
    find_first_number,
    has_footage,
    read_as_frames,
)
from annotator.exchange.options import ImportOptions
from annotator.exchange.selectors import VideoFinder
from annotator.projects.models import Project
from annotator.videos.models import SPLITS, Picture, Video, VideoState

UNNAMED_DATA_SET = "Pictures"
SKIP_ADVICE = "ask for missing videos and pictures to be skipped (in a command, --skip-missing)"


class KnownPicture(NamedTuple):
    pk: int
    video_id: int
    frame: int
    name: str
    width: int
    height: int
    orientation: int
    fingerprint: str
    split: str


@dataclass
class StillsChange:
    """What an import does to an image set or sequence."""

    pictures: list[NewPicture] = field(default_factory=list)  # to add, in order of frame
    splits: dict[int, str] = field(default_factory=dict)  # by id, for pictures that had none
    reason: str = ""  # why new stills are of their kind, where nobody said


class PictureMatch(NamedTuple):
    source: SourceFile  # the first of the files that it was read from
    reading: VideoReading
    video: Video | None  # None if there is no footage; unsaved, for new stills
    change: StillsChange | None = None


class _Spot(NamedTuple):
    """The picture that an entry's objects go on."""

    entry: Entry
    frame: int
    size: Size
    orientation: int


@dataclass
class _Stills:
    video: Video
    spots: list[_Spot] = field(default_factory=list)
    change: StillsChange = field(default_factory=StillsChange)


class KnownPictures:
    """A project's pictures, by name."""

    def __init__(self, project: Project) -> None:
        self._by_key: dict[tuple[int | None, str], list[KnownPicture]] = defaultdict(list)
        self._by_fingerprint: dict[str, list[KnownPicture]] = defaultdict(list)
        self.names: dict[int, set[str]] = defaultdict(set)  # by the video's id
        rows = Picture.objects.filter(video__project=project).order_by().values_list(*KnownPicture._fields)
        for row in map(KnownPicture._make, rows):
            self._by_fingerprint[row.fingerprint].append(row)
            self.names[row.video_id].add(row.name)
            for key in self._keys(*pictures.folder_and_stem(row.name)):
                self._by_key[None, key].append(row)
                self._by_key[row.video_id, key].append(row)

    @staticmethod
    def _keys(folder: str, stem: str) -> Iterable[str]:
        """From the most telling to the least."""
        return dict.fromkeys([name_key(folder, stem), name_key(stem), name_key(original_name(stem))])

    def find(self, entry: Entry, homes: Sequence[int | None], *, by_name: bool) -> KnownPicture | None:
        """Look in each of these videos in turn, where None is all of them.

        Cameras reuse names, so an entry that comes with its file must have the same bytes, unless `by_name`.
        """
        if not self.names:
            return None
        source, keys = (
            None if by_name else entry.picture.source,
            self._keys(entry.name.folder, entry.name.stem),
        )
        fingerprint = source and picture_fingerprint(open_picture_file(source))[1]
        for found in (self._by_key.get((home, key), []) for home in homes for key in keys):
            if found := [row for row in found if fingerprint in (None, row.fingerprint)]:
                return self._choose(entry, found)
        # An export renames pictures whose names clash.
        same = self._by_fingerprint.get(fingerprint or "", []) if entry.listing.reading.is_own_export else []
        return same[0] if len(same) == 1 else None

    @staticmethod
    def _choose(entry: Entry, found: list[KnownPicture]) -> KnownPicture:
        listed = entry.picture
        if len({row.video_id for row in found}) > 1:
            raise entry.error(
                f"several image sets or sequences have a picture called '{listed.name}'. "
                "Name the one to put it on (in a command, --video)"
            )
        best, *others = pictures.narrow(
            found,
            lambda row: pictures.ends_alike(row.name, listed.name),
            lambda row: row.split == listed.split,
            lambda row: pictures.ends_alike(
                *(posixpath.splitext(each)[0] for each in (row.name, listed.name))
            ),
        )
        if others:
            raise entry.error(
                f"'{listed.name}' may be {best.name} or {others[0].name}; write it with its folder"
            )
        return best


class PictureMatcher:
    def __init__(self, project: Project, finder: VideoFinder, options: ImportOptions) -> None:
        self._project, self._finder, self._options = project, finder, options
        self._known = KnownPictures(project)
        self._videos = {video.pk: video for video in finder.videos}
        self._stills_by_name: dict[str, list[Video]] = defaultdict(list)
        for video in finder.videos:
            if video.is_stills:
                self._stills_by_name[name_key(video.name)].append(video)
        self._named = finder.find_typed(options.video) if options.video else None
        self._asked_kind = options.kind or (FootageKind.SEQUENCE if options.rate else "")
        self._stills: dict[int | str, _Stills] = {}  # by the video's id, or by the name of new ones
        self._frames: dict[Video, list[Entry]] = defaultdict(list)
        self._unknown: dict[tuple[str, str], list[Entry]] = defaultdict(list)  # by data set: path and name
        self._with_pictures: set[tuple[str, str]] = set()  # the data sets of which any picture is to hand

    def match(self, listings: Sequence[Listing], progress: Progress) -> list[PictureMatch]:
        for done, listing in enumerate(listings):
            progress(done / len(listings) / 2, "Looking for the pictures")
            self._sort(listing)
        matches = list(self._match_frames())
        for data_set, entries in self._unknown.items():
            if data_set in self._with_pictures:
                self._add_as_stills(data_set[1], self._readable(entries, progress))
            else:
                matches += self._match_without_footage(entries)
        return matches + [self._match_stills(stills) for stills in self._stills.values()]

    # Sorting

    def _data_set(self, listing: Listing) -> tuple[str, str]:
        path = listing.source.data_set
        if self._options.video:
            return "", self._options.video
        if listing.reading.kind:
            return path, listing.reading.names[0]
        return path, PurePath(path).name or UNNAMED_DATA_SET

    def _stills_called(self, names: Iterable[str]) -> list[Video]:
        return [video for name in names for video in self._stills_by_name.get(name_key(name), ())]

    def _sort(self, listing: Listing) -> None:
        data_set, entries = self._data_set(listing), listing.entries()
        clips = pictures.group_by_clip(entries)
        if len(clips) > 1 and self._named and not self._named.is_stills:
            clips = self._only_named_clip(listing, clips)
        if any(entry.picture.source for entry in entries):
            self._with_pictures.add(data_set)
        namesakes = self._stills_called([data_set[1], *listing.reading.names])
        for own in clips.values():
            names = pictures.clip_names(own, is_only_clip=len(clips) == 1)
            video = self._find_video(own, names)
            # Any video's frames may be called 000001, so such a name alone does not make it a known picture.
            if video and (self._named or (own[0].name.is_bare and not own[0].picture.source)):
                self._frames[video] += own
                continue
            homes = [each.pk for each in (*self._stills_called([own[0].name.folder]), *namesakes)]
            for entry in own:
                if row := self._find_known(entry, homes):
                    self._put_on_known(entry, row)
                    self._with_pictures.add(data_set)
                else:
                    (self._frames[video] if video else self._unknown[data_set]).append(entry)

    def _only_named_clip(self, listing: Listing, clips: dict[str, list[Entry]]) -> dict[str, list[Entry]]:
        wanted = self._options.video
        named = {
            clip: own for clip, own in clips.items() if wanted in pictures.clip_names(own, is_only_clip=False)
        }
        if not named:
            raise listing.source.error(f"it holds {len(clips)} videos, and none is called '{wanted}'")
        listing.notes.add("The file's other videos were skipped", len(clips) - len(named), "video")
        return named

    def _find_video(self, entries: list[Entry], names: Sequence[str]) -> Video | None:
        """The video file of which these may be frames."""
        first = entries[0]
        if self._options.video:
            video = self._named
        elif first.listing.reading.kind and first.picture.source:
            video = None
        else:
            folders = (*PurePath(first.listing.source.name).parts[-4:-1], first.listing.source.home)
            hints = (*folders, *first.picture.name.replace("\\", "/").split("/")[:-1])
            try:
                video = self._finder.find(names, hints, first.listing.notes)
            except InputError as error:
                raise first.error(str(error)) from error
        if video is None or video.is_stills or (first.picture.source and _is_only_a_name(video)):
            return None
        return video

    def _find_known(self, entry: Entry, homes: list[int]) -> KnownPicture | None:
        if self._options.video:
            return self._known.find(entry, [self._named.pk] if self._named else [], by_name=True)
        return self._known.find(entry, [*homes, None], by_name=False)

    def _put_on_known(self, entry: Entry, row: KnownPicture) -> None:
        stills = self._stills_of(self._videos[row.video_id])
        stills.spots.append(_Spot(entry, row.frame, (row.width, row.height), row.orientation))
        if entry.picture.split in SPLITS and not row.split:
            stills.change.splits[row.pk] = entry.picture.split

    def _stills_of(self, video: Video) -> _Stills:
        if video.pk not in self._stills:
            self._stills[video.pk] = _Stills(copy(video))  # its length may grow
        return self._stills[video.pk]

    # Frames of a video

    def _match_frames(self) -> Iterator[PictureMatch]:
        """One program numbered all of an import's pictures, so what one video shows holds for the others."""
        numbered = []
        for video, entries in self._frames.items():
            if (numbers := self._numbers_on(video, entries)) is None:
                continue
            comparisons = compare_with_frames(video, entries, numbers)
            if comparisons is None or numbering.show_another_scene(comparisons):
                self._turn_away(
                    video, entries, "its pictures do not show the frames that they are numbered as"
                )
            else:
                numbered.append(
                    (video, entries, numbers, self._first_number(video, entries, numbers, comparisons))
                )
        settled = {first for *_, first in numbered if first is not None}
        for video, entries, numbers, own in numbered:
            first = min(settled) if own is None and len(settled) == 1 and has_footage(video) else own
            frames = count_from(first, entries, numbers, video)
            reading = read_as_frames(entries, frames, video)
            if not has_footage(video):
                reading.assumed_frames = assumed_numbering(entries, first)
            yield PictureMatch(entries[0].listing.source, reading, video)

    def _numbers_on(self, video: Video, entries: list[Entry]) -> Ints | None:
        """None if the pictures turn out not to be the video's frames."""
        numbers, is_sampled = pictures.frame_numbers(entries), any(each.name.is_sample for each in entries)
        if video.state == VideoState.NO_FILE and not any(entry.picture.source for entry in entries):
            return pictures.places_by_name(entries) if numbers is None else numbers
        if is_sampled:
            self._turn_away(video, entries, "Roboflow numbers its samples of a video, and not the frames")
        elif numbers is None:
            self._turn_away(video, entries, "its pictures do not each have a frame number of their own")
        return None if is_sampled else numbers

    def _turn_away(self, video: Video, entries: list[Entry], cause: str) -> None:
        if self._named or not any(entry.picture.source for entry in entries):
            raise entries[0].error(
                f"it cannot be put on the video '{video.name}', since {cause}. "
                "Import it with its pictures and no video named, and they are added as stills"
            )
        entries[0].listing.notes.add(f"It was kept apart from the video {video.name}, since {cause}")
        for entry in entries:
            self._unknown[self._data_set(entry.listing)].append(entry)

    def _first_number(
        self,
        video: Video | None,
        entries: list[Entry],
        numbers: Ints,
        comparisons: list[numbering.Comparison],
    ) -> int | None:
        given = self._options.first_number
        return find_first_number(video, entries, numbers, comparisons) if given is None else given

    def _match_without_footage(self, entries: list[Entry]) -> Iterator[PictureMatch]:
        """Pictures that are nowhere to be found stand for videos that are named after them."""
        is_ours = bool(entries[0].listing.reading.kind)
        clips = defaultdict(list)
        several = len({entry.name.clip for entry in entries}) > 1
        for entry in entries:
            own = pictures.clip_names([entry], is_only_clip=not several)
            clips[entry.listing.reading.names if is_ours else own[:1]].append(entry)
        for names, own_entries in clips.items():
            if self._named or self._stills_called(names):
                self._readable(own_entries)  # none is: they are refused, or skipped
                continue
            numbers = pictures.frame_numbers(own_entries)
            if numbers is None:
                first, frames = None, pictures.places_by_name(own_entries)
            else:
                first = self._first_number(None, own_entries, numbers, [])
                frames = count_from(first, own_entries, numbers, None)
            reading = read_as_frames(own_entries, frames, None)
            reading.names, reading.assumed_frames = names, assumed_numbering(own_entries, first)
            reading.is_sampled = own_entries[0].name.is_sample
            if numbers is None and not is_ours:
                reading.kind = FootageKind.SET
            yield PictureMatch(own_entries[0].listing.source, reading, None)

    # Stills

    def _readable(self, entries: list[Entry], progress: Progress | None = None) -> list[Entry]:
        """Those whose files can be read. Leaving out one with objects must be asked for."""
        readable = []
        for done, entry in enumerate(entries):
            if progress:
                progress((1 + done / len(entries)) / 2, f"Reading {done:,} of {len(entries):,} pictures")
            try:
                if entry.header is None:
                    raise entry.error(
                        f"the picture '{entry.picture.name[-255:]}' is not with it, or in the project"
                    )
                readable.append(entry)
            except InputError as error:
                if entry.object_count and not self._options.skip_missing:
                    raise InputError(f"{error}. Put that right, or {SKIP_ADVICE}") from error
                text = "Pictures that are missing or cannot be read were skipped"
                entry.listing.notes.add(text, 1, "picture", entry.picture.name[-255:])
        return readable

    def _add_as_stills(self, name: str, entries: list[Entry]) -> None:
        if not entries:
            return
        firsts: dict[str, Entry] = {}  # two files may list one picture
        for entry in entries:
            firsts.setdefault(_path_of(entry), entry)
        names = name_pictures(firsts)
        new = [
            NewPicture(
                names[path],
                partial(open_picture_file, _file_of(entry)),
                split=_kept_split(entry),
                header=entry.header,
            )
            for path, entry in firsts.items()
        ]
        stills = self._set_to_extend(name, new) or self._new_stills(name, new, list(firsts.values()))
        if stills.video.frames_are_linked:
            times = [entry.header.taken_at for entry in firsts.values() if entry.header]
            new = [new[place] for place in sequence_order([each.name for each in new], times)]
        else:
            new.sort(key=lambda picture: picture_order(picture.name))
        frames = {picture.name: frame for frame, picture in enumerate(new, stills.video.frame_count)}
        stills.video.frame_count += len(new)
        stills.change.pictures += new
        for entry in entries:
            assert entry.header
            frame = frames[names[_path_of(entry)]]
            stills.spots.append(_Spot(entry, frame, entry.header.size, entry.header.orientation))

    def _set_to_extend(self, name: str, new: list[NewPicture]) -> _Stills | None:
        """A data set may come in parts, or come again when it has grown."""
        found = [self._named] if self._named else self._stills_called([name])
        if (deployment := self._options.deployment) and not self._named:
            found = [each for each in found if name_key(each.deployment.name) == name_key(deployment)]
        if len(found) != 1 or found[0].frames_are_linked or self._asked_kind == FootageKind.SEQUENCE:
            return None
        taken = self._known.names[found[0].pk]
        is_growing = found[0].pk in self._stills and self._stills[found[0].pk].change.pictures
        return None if is_growing or any(each.name in taken for each in new) else self._stills_of(found[0])

    def _new_stills(self, name: str, new: list[NewPicture], entries: list[Entry]) -> _Stills:
        kind, reason = self._choose_kind(new, entries)
        videos = (*self._finder.videos, *(each.video for each in self._stills.values()))
        taken = {name_key(video.name) for video in videos if not _is_only_a_name(video)}
        numbered = (name[:240] if n == 1 else f"{name[:240]} ({n})" for n in count(1))
        name = next(each for each in numbered if name_key(each) not in taken)
        video = Video(project=self._project, name=name, kind=kind, state=VideoState.READY)
        stills = self._stills[name] = _Stills(video, change=StillsChange(reason=reason))
        return stills

    def _choose_kind(self, new: list[NewPicture], entries: list[Entry]) -> tuple[FootageKind, str]:
        headers = [entry.header for entry in entries if entry.header]
        sizes = sorted({header.size for header in headers})
        if stated := self._asked_kind or entries[0].listing.reading.kind:
            if stated == FootageKind.SEQUENCE and len(sizes) > 1:
                raise entries[0].error(
                    f"a sequence's pictures are of one size, and these are {format_size(sizes[0])} and "
                    f"{format_size(sizes[-1])}. Add them as an image set"
                )
            return FootageKind(stated), ""
        is_one_run = len(entries) > 1 and len(sizes) == 1 and len(pictures.group_by_clip(entries)) == 1
        if is_one_run and pictures.frame_numbers(entries) is not None:
            if entries[0].name.is_sample:
                return FootageKind.SEQUENCE, "The pictures are samples of one video."
            if entries[0].listing.reading.rows.has_long_tracks:
                return FootageKind.SEQUENCE, "The file follows fish from picture to picture."
        return propose_kind(new, headers)

    def _match_stills(self, stills: _Stills) -> PictureMatch:
        entries, sizes = [spot.entry for spot in stills.spots], [spot.size for spot in stills.spots]
        marked = pictures.marked_sizes(entries, sizes)
        turns = list(map(_turn_for, stills.spots, marked))
        frames = np.array([spot.frame for spot in stills.spots], np.int64)
        reframing = Reframing.between(marked, sizes, turns)
        reading = pictures.join_entries(entries, frames, reframing, (stills.video.name,))
        return PictureMatch(entries[0].listing.source, reading, stills.video, stills.change)


def _is_only_a_name(video: Video) -> bool:
    """Whether it has neither footage nor marks, as when the adding of its pictures was cut off."""
    return video.state == VideoState.NO_FILE and not video.frame_count


def _file_of(entry: Entry) -> SourceFile:
    assert entry.picture.source
    return entry.picture.source


def _path_of(entry: Entry) -> str:
    """Without any `..` that a zip gives it, since an export writes each picture under its name."""
    return "/".join(part for part in _file_of(entry).name.replace("\\", "/").split("/") if part.strip("."))


def _kept_split(entry: Entry) -> str:
    return entry.picture.split if entry.picture.split in SPLITS else ""


def _turn_for(spot: _Spot, marked: Size) -> int:
    """The EXIF orientation that the marks lack. Some labelling tools show a picture as it is stored."""
    if marked in (spot.size, pictures.FRACTIONS) or not spot.entry.object_count:
        return UPRIGHT
    notes, name = spot.entry.listing.notes, spot.entry.picture.name
    if is_unturned(marked, spot.size, spot.orientation):
        notes.add("Marks made on a picture lying on its side were turned with it", 1, "picture", name)
        return spot.orientation
    if not same_shape(marked, spot.size):
        raise spot.entry.error(describe_other_shape(marked, spot.size, name))
    notes.add("Marks made at another size were scaled to their picture", 1, "picture", name)
    return UPRIGHT
