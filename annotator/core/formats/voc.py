"""Pascal VOC: an XML file for each picture, and lists of the pictures on each side of the split.

Its pixels count from 1 and a box includes both ends, so our x of 0 to 10 is an xmin of 1 and an xmax of 10.
Polygons are written as Roboflow and supervision write them, and attributes as CVAT does.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from annotator.core.errors import InputError
from annotator.core.formats import datasets, xmlfile
from annotator.core.formats.attributes import extract_object_fields, format_attribute, parse_attribute
from annotator.core.formats.datasets import (
    OWN_EXPORT,
    SIDES,
    TRAIN,
    FileKey,
    OwnStills,
    PictureLister,
    Place,
    flat_picture_name,
    folder_of,
)
from annotator.core.formats.export import (
    UNIDENTIFIED,
    ExportObject,
    FormatFeature,
    format_coordinates,
    note_losses,
    with_track_offsets,
)
from annotator.core.formats.interface import (
    MAX_RATE,
    MIN_RATE,
    ExportClip,
    FileFormat,
    ListedPicture,
    SourceFile,
    VideoReading,
)
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import DECIMALS, ROTATION_DROPPED_NOTE, box_from_corners, check_frame
from annotator.core.formats.segmentation import read_contour
from annotator.core.formats.xmlfile import escape_xml
from annotator.core.stills import FootageKind

TITLE = "Pascal VOC"
ANNOTATIONS, IMAGES, LISTS = "Annotations", "JPEGImages", "ImageSets/Main"
NO_SPLIT = "default"  # as CVAT names the list of a data set that has no split
CORNERS = ("xmin", "ymin", "xmax", "ymax")
FLAGS = ("truncated", "occluded", "difficult")
TRACK_ID = "track_id"
MAX_FILE_BYTES = 16 * 1024**2
_ROOT = re.compile(rb"\s*(<[?!][^>]*>\s*)*<annotation[\s>/]")
_LIST = re.compile(r"(^|/)ImageSets/", re.IGNORECASE)
_TRUE = ("1", "true", "True")

_Files = Mapping[str, SourceFile]


def is_voc(source: SourceFile, head: bytes) -> bool:
    return bool(_ROOT.match(head))


def is_xml(path: str) -> bool:
    return path[-4:].lower() == ".xml"


def _voc_folders(files: _Files) -> dict[str, list[str]]:
    """The XML files of each folder of VOC. Only its first and last are opened, as there may be 100,000."""
    folders = defaultdict(list)
    for path in sorted(filter(is_xml, files)):
        folders[folder_of(path)].append(path)
    found = {}
    for folder, paths in folders.items():
        ends = [is_voc(files[path], files[path].head()) for path in {paths[0], paths[-1]}]
        if all(ends):
            found[folder] = paths
        elif any(ends):
            found[folder] = [path for path in paths if not _is_other_format(files[path])]
    return found


def _is_other_format(source: SourceFile) -> bool:
    return xmlfile.root_tag(source, source.head()) not in (None, "annotation")


def find_data_sets(files: _Files) -> dict[str, str]:
    """The folder of each data set, with one of its XML files."""
    return {datasets.data_set_root(folder): paths[0] for folder, paths in _voc_folders(files).items()}


def own_files(files: _Files) -> list[str]:
    lists = [path for path in files if path.endswith(".txt") and _LIST.search(path)]
    return [path for paths in _voc_folders(files).values() for path in paths] + lists


class _VocObject(NamedTuple):
    label: str
    corners: list[float]
    polygons: list[list[float]]
    attributes: dict[str, Any]


class _VocFile(NamedTuple):
    source: SourceFile
    place: Place
    objects: list[_VocObject]
    is_own: bool


def read_voc(source: SourceFile, notes: Notes) -> list[VideoReading]:
    files = datasets.index_files(source.within)
    described = {path: files[path] for path in own_files(files) if is_xml(path)}
    reader = _VocReader(source.home or source.stem, files, notes)
    parsed = [
        reader.parse(path, each) for path, each in (described or {Path(source.name).name: source}).items()
    ]
    reader.list_other_pictures()
    # CVAT and Datumaro count pixels from 0, against the specification. Only then can a box start there.
    from_zero = any(0 in each.corners[:2] for file in parsed if not file.is_own for each in file.objects)
    notes.add(
        "Some boxes start at pixel 0, so pixels were counted from 0, and not from 1 as in VOC", from_zero
    )
    for file in parsed:
        for number, each in enumerate(file.objects, 1):
            try:
                _add_object(each, file.place, 0 if from_zero and not file.is_own else 1, notes)
            except InputError as error:
                raise file.source.error(str(error), f"object {number}") from error
    return reader.lister.readings()


class _VocReader:
    """Parses each XML file of a data set, and lists its picture."""

    def __init__(self, name: str, files: _Files, notes: Notes) -> None:
        self.lister = PictureLister(name)
        self._files, self._notes = files, notes
        self._pictures = datasets.index_pictures(files)
        self._by_name = defaultdict(list)
        for paths in self._pictures.values():
            for path in paths:
                self._by_name[path.rpartition("/")[2]].append(path)
        self._splits = _listed_splits(files)
        self._found: set[str] = set()

    def parse(self, path: str, source: SourceFile) -> _VocFile:
        if source.size() > MAX_FILE_BYTES:
            raise source.error(f"a file of {TITLE} is at most {MAX_FILE_BYTES // 1024**2} MB")
        root, where, objects = xmlfile.parse_xml(source, source.text()), "", []
        try:
            if root.tag != "annotation":
                raise InputError(f"{TITLE} starts with <annotation>, not <{root.tag[:40]}>")
            origin = root.find("source")
            own = origin if origin is not None and origin.findtext("database") == OWN_EXPORT else None
            place = self._list_picture(FileKey.from_path(path), root, own)
            for number, element in enumerate(root.findall("object"), 1):
                where = f"object {number}"
                if each := _parse_object(element, self._notes):
                    objects.append(each)
        except InputError as error:
            raise source.error(str(error), where) from error
        return _VocFile(source, place, objects, own is not None)

    def _list_picture(self, key: FileKey, root: Element, own: Element | None) -> Place:
        width, height = (
            0
            if (given := root.find("size")) is None
            else xmlfile.side_length(_text(given, side), f"<{side}>")
            for side in ("width", "height")
        )
        size = (width, height) if width and height else None
        written = _text(root, "filename").replace("\\", "/").rpartition("/")[2]
        if path := self._find_picture(key, written):
            self._found.add(path)
        else:  # <filename> is often left over from before a picture was renamed
            suffix = written.rpartition(".")[2] if "." in written else "jpg"
            path = f"{key.folder}/{key.stem}.{suffix}".lstrip("/")
        stills = None
        if own is not None and (name := _text(own, "name")):
            if (kind := _text(own, "kind")) not in (FootageKind.SEQUENCE, FootageKind.SET):
                return self.lister.add_frame(_own_video(name, own, size), check_frame(_number(own, "frame")))
            stills = OwnStills(name, FootageKind(kind))
        return self.lister.add_picture(
            ListedPicture(path, size, self._split_of(key), self._files.get(path)), stills
        )

    def _find_picture(self, key: FileKey, written: str) -> str | None:
        if paths := self._pictures.get(key):
            return next((path for path in paths if f"/{path}".endswith(f"/{written}")), paths[0])
        for name in (f"{key.stem}.{written.rpartition('.')[2]}", written):
            if len(paths := self._by_name.get(name, [])) == 1 and paths[0] not in self._found:
                return paths[0]
        return None

    def _listed_split(self, key: FileKey) -> str | None:
        return self._splits.get(f"{key.folder}/{key.stem}", self._splits.get(key.stem))

    def _split_of(self, key: FileKey) -> str:
        return self._listed_split(key) or datasets.split_from_path(key.folder)

    def list_other_pictures(self) -> None:
        """List the pictures that lie among the others with no XML file.

        CVAT writes none for an empty picture, but lists it. A list with no XML files at all, such as a
        challenge's test set, is unlabelled, and so is a picture that is in no list.
        """
        folders = set(map(folder_of, self._found))
        described = {self._listed_split(FileKey.from_path(path)) for path in self._found} - {None}
        for key, paths in self._pictures.items():
            for path in paths:
                if path not in self._found and (folder_of(path) in folders or path.startswith(f"{IMAGES}/")):
                    picture = ListedPicture(path, None, self._split_of(key), self._files[path])
                    self.lister.add_picture(picture, labelled=self._listed_split(key) in described)


def _listed_splits(files: _Files) -> dict[str, str]:
    """Each listed picture's split. One that is only in `trainval` is for training."""
    lists = {
        path: FileKey.from_path(path).stem for path in files if path.endswith(".txt") and _LIST.search(path)
    }
    # VOC's own lists for segmentation split the same pictures otherwise.
    main = {path: stem for path, stem in lists.items() if f"{LISTS}/" in path} or lists
    splits = {}
    for path, stem in sorted(main.items(), key=lambda pair: pair[1] not in ("trainval", NO_SPLIT)):
        split = TRAIN if stem == "trainval" else datasets.split_from_name(stem)
        if split or stem == NO_SPLIT:
            splits.update(dict.fromkeys(map(str.strip, files[path].text().splitlines()), split))
    return splits


def _own_video(name: str, own: Element, size: tuple[int, int] | None) -> VideoReading:
    rate = _number(own, "fps") if _text(own, "fps") else None
    if rate is not None and not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"<fps> must be from {MIN_RATE} to {MAX_RATE:,}")
    count = check_frame(_number(own, "frame_count"))
    return VideoReading((name,), size=size, frame_count=count, video_rate=rate, is_own_export=True)


def _text(parent: Element, tag: str) -> str:
    return (parent.findtext(tag) or "").strip()


def _number(parent: Element, tag: str) -> float:
    if (text := parent.findtext(tag)) is None:
        raise InputError(f"<{parent.tag}> has no <{tag}>")
    return _parse_number(text, tag)


def _parse_number(text: str, tag: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise InputError(f"<{tag}> must be a number such as 12 or 12.5, not '{text.strip()[:40]}'")


def _parse_object(element: Element, notes: Notes) -> _VocObject | None:
    fields = {child.tag: child for child in element}
    if "part" in fields:
        notes.add("Parts of objects were skipped", 1, "object")
    if (box := fields.get("bndbox")) is None:
        notes.add("Objects with no <bndbox> were skipped", 1, "object")
        return None
    attributes: dict[str, Any] = {flag: True for flag in FLAGS if _text(element, flag) in _TRUE}
    for tag, name in (("trackid", TRACK_ID), ("confidence", "score"), ("score", "score")):
        if tag in fields:
            attributes[name] = parse_attribute(_text(element, tag))
    for child in fields.get("attributes", ()):
        if (name := _text(child, "name")) and (value := _text(child, "value")):
            attributes[name] = parse_attribute(value)
    polygons = [
        [
            _parse_number(value.text or "", value.tag)
            for value in polygon.iter()
            if not len(value) and value is not polygon
        ]
        for polygon in (element.findall("polygon") if "polygon" in fields else ())
    ]
    return _VocObject(_text(element, "name"), [_number(box, tag) for tag in CORNERS], polygons, attributes)


def _add_object(each: _VocObject, place: Place, first_pixel: int, notes: Notes) -> None:
    left, top, right, bottom = each.corners
    if right < left - first_pixel or bottom < top - first_pixel:
        left, top, width, height = box_from_corners(each.corners, notes, "")
        right, bottom = left + width, top + height
    left, top = round(left - first_pixel, DECIMALS), round(top - first_pixel, DECIMALS)
    contour = read_contour([*each.polygons], notes, "") if each.polygons else None
    attributes = each.attributes
    track = attributes.pop(TRACK_ID, None)
    attributes.pop("keyframe", None)
    if attributes.pop("rotation", 0):
        notes.add(ROTATION_DROPPED_NOTE, 1, "object")
    place.rows.add(
        place.frame,
        (left, top, round(right - left, DECIMALS), round(bottom - top, DECIMALS)),
        each.label,
        track=None if track in (None, -1, "") else str(track),
        contour=None if contour is None else (contour - first_pixel).round(DECIMALS),
        **extract_object_fields(attributes),
    )


def image_path(clip: ExportClip, frame: int) -> str:
    return f"{IMAGES}/{flat_picture_name(clip, frame)}"


def write_voc(
    clips: Iterable[ExportClip], species: Sequence[str], folder: Path, notes: Notes
) -> Iterator[Path]:
    labels = dict.fromkeys(["background", *species])  # readers expect that class first
    lists: dict[str, list[str]] = {side: [] for side in (*SIDES, NO_SPLIT)}
    (annotations := folder / ANNOTATIONS).mkdir(parents=True, exist_ok=True)
    (folder / LISTS).mkdir(parents=True, exist_ok=True)
    for clip, before in with_track_offsets(clips):
        origin = _origin_xml(clip)
        for frame, objects in datasets.objects_by_picture(clip, before):
            stem = datasets.without_suffix(flat_picture_name(clip, frame))
            (annotations / f"{stem}.xml").write_bytes(_picture_xml(clip, frame, origin, objects).encode())
            lists[clip.split_at(frame) or NO_SPLIT].append(f"{stem}\n")
        labels.update(dict.fromkeys(track.taxon or UNIDENTIFIED for track in clip.annotation.tracks))
        note_losses(clip, TITLE, notes, FormatFeature.CLICKS)
    for side, stems in lists.items():
        (listing := folder / LISTS / f"{side}.txt").unlink(missing_ok=True)  # an earlier export's
        if stems:
            listing.write_bytes("".join(stems).encode())
    (folder / "labelmap.txt").write_bytes("".join(f"{label}:::\n" for label in labels).encode())
    yield annotations


def _origin_xml(clip: ExportClip) -> str:
    """What lets an import put the picture back where it came from."""
    fields: dict[str, Any] = {"database": OWN_EXPORT, "name": clip.full_name, "kind": clip.kind}
    if not clip.pictures:
        fields |= {"frame_count": clip.frame_count, **({"fps": clip.rate} if clip.rate else {})}
    return "".join(f"<{tag}>{escape_xml(str(value))}</{tag}>" for tag, value in fields.items())


def _picture_xml(clip: ExportClip, frame: int, origin: str, objects: list[ExportObject]) -> str:
    width, height = clip.size_at(frame)
    body = "".join(_object_xml(each, clip.kind != FootageKind.SET) for each in objects)
    return (
        f"<annotation>\n  <folder>{IMAGES}</folder>\n"
        f"  <filename>{escape_xml(flat_picture_name(clip, frame))}</filename>\n"
        f"  <source>{origin}<frame>{frame}</frame></source>\n"
        f"  <size><width>{width}</width><height>{height}</height><depth>3</depth></size>\n"
        f"  <segmented>0</segmented>\n{body}</annotation>\n"
    )


def _object_xml(each: ExportObject, is_tracked: bool) -> str:
    attributes = {**each.track.attributes, **each.all_attributes()}
    truncated, occluded, difficult = [bool(attributes.pop(flag, False)) for flag in FLAGS]
    if is_tracked:
        attributes[TRACK_ID] = each.number
    left, top, right, bottom = each.corners
    corners = [round(left + 1, DECIMALS), round(top + 1, DECIMALS), right, bottom]
    xmin, ymin, xmax, ymax = format_coordinates(corners)
    text = (
        f"  <object>\n    <name>{escape_xml(each.track.taxon or UNIDENTIFIED)}</name>\n"
        f"    <pose>Unspecified</pose><truncated>{truncated:d}</truncated><occluded>{occluded:d}</occluded>"
        f"<difficult>{difficult:d}</difficult>\n"
        f"    <bndbox><xmin>{xmin}</xmin><ymin>{ymin}</ymin><xmax>{xmax}</xmax><ymax>{ymax}</ymax></bndbox>\n"
    )
    if each.contour is not None:
        numbers = format_coordinates((each.contour + 1).round(DECIMALS))
        vertices = enumerate(zip(numbers[::2], numbers[1::2], strict=True), 1)
        pairs = "".join(f"<x{n}>{x}</x{n}><y{n}>{y}</y{n}>" for n, (x, y) in vertices)
        text += f"    <polygon>{pairs}</polygon>\n"
    if attributes:
        pairs = "".join(
            f"<attribute><name>{escape_xml(name)}</name>"
            f"<value>{escape_xml(format_attribute(value))}</value></attribute>"
            for name, value in attributes.items()
        )
        text += f"    <attributes>{pairs}</attributes>\n"
    return f"{text}  </object>\n"


FORMAT = FileFormat(
    name="voc",
    title=TITLE,
    summary="a file for each picture, with boxes, contours and species.",
    suffixes=(".xml",),
    recognises=is_voc,
    read=read_voc,
    write=write_voc,
    image_path=image_path,
    unit="data set",
    needs_frames=True,
    lists_pictures=True,
    flat_pictures=True,
)
