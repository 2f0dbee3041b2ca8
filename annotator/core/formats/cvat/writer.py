"""Writes CVAT's XML: as tracks for video, or picture by picture."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, pairwise
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from annotator.core.annotation import Track
from annotator.core.formats.cvat.inputs import attribute_inputs
from annotator.core.formats.cvat.meta import PICTURES_MODE, STILLS_KIND, TRACK_ID, VIDEO_MODE, WAS_BOX
from annotator.core.formats.datasets import objects_by_picture
from annotator.core.formats.export import (
    UNIDENTIFIED,
    ExportObject,
    format_coordinates,
    iter_objects,
    with_track_offsets,
)
from annotator.core.formats.interface import ExportClip
from annotator.core.formats.notes import Notes
from annotator.core.formats.surveyed import SURVEY_KEY, describe_survey
from annotator.core.formats.xmlfile import escape_xml, quote_xml
from annotator.core.geometry.boxes import bounding_box
from annotator.core.stills import FootageKind

SAME_EDGE = 0.01  # pixels: CVAT's own precision
NO_SUBSET = "default"


class _Labels:
    """A file's labels and their attributes, gathered as its shapes are written."""

    def __init__(self, clip: ExportClip, species: Sequence[str]) -> None:
        self._inputs = attribute_inputs(clip)
        # For each label, its attributes and whether each may change along a track.
        self._mutable: dict[str, dict[str, bool]] = {name: {} for name in species}

    def declare(self, label: str, unchanging: Iterable[str], changing: Iterable[str]) -> None:
        attributes = self._mutable.setdefault(label, {})
        for name in unchanging:
            attributes.setdefault(name, False)
        attributes.update(dict.fromkeys(changing, True))

    def values_xml(self, values: Mapping[str, Any]) -> str:
        return "".join(self._inputs[name].value_xml(name, value) for name, value in values.items())

    def xml(self) -> str:
        lines = ["      <labels>\n"]
        for label, attributes in self._mutable.items():
            lines.append(f"        <label>\n          <name>{escape_xml(label)}</name>\n")
            lines.append("          <attributes>\n")
            lines += (
                f"            {self._inputs[name].declaration_xml(name, mutable)}\n"
                for name, mutable in attributes.items()
            )
            lines.append("          </attributes>\n        </label>\n")
        return "".join([*lines, "      </labels>\n"])


def write_tracks(
    clips: Iterable[ExportClip], species: Sequence[str], folder: Path, notes: Notes
) -> Iterator[Path]:
    for clip, before in with_track_offsets(clips):
        declared, body = _Labels(clip, species), []
        for track, objects in groupby(iter_objects(clip, before, by_frame=False), attrgetter("track")):
            body.append("".join(_track_xml(track, list(objects), clip.frame_count, declared, notes)))
        task = _task_xml(clip, VIDEO_MODE, declared.xml())
        yield _save(
            folder / f"{clip.path}.xml", f"{task}    <source>{escape_xml(clip.full_name)}</source>\n", body
        )


def write_images(
    clips: Iterable[ExportClip], species: Sequence[str], folder: Path, notes: Notes
) -> Iterator[Path]:
    """A clip with a split is written as a CVAT project, since only those have subsets."""
    for clip, before in with_track_offsets(clips):
        declared = _Labels(clip, species)
        subsets = _subsets(clip)
        body = [
            _image_xml(clip, frame, objects, bool(subsets), declared, notes)
            for frame, objects in objects_by_picture(clip, before)
        ]
        mode, labels = PICTURES_MODE if clip.pictures else VIDEO_MODE, declared.xml()
        if subsets:
            listed = "".join(f"<subset>{name}</subset>" for name in subsets)
            meta = f"    <project>\n      <name>{escape_xml(clip.full_name)}</name>\n"
            meta += f"      <subsets>{listed}</subsets>\n{labels}"
            meta += f"      <tasks>\n{_task_xml(clip, mode, '')}      </tasks>\n    </project>\n"
        else:
            meta = _task_xml(clip, mode, labels)
        yield _save(folder / clip.path / "annotations.xml", meta, body)


def image_path(clip: ExportClip, frame: int) -> str:
    """Each clip's folder is laid out as CVAT's own zip is."""
    return "/".join(filter(None, (clip.path, "images", clip.split_at(frame), clip.picture_name(frame))))


def _subsets(clip: ExportClip) -> list[str]:
    sides = set(map(clip.split_at, clip.frames().tolist()))
    return sorted(side or NO_SUBSET for side in sides) if any(sides) else []


def _save(path: Path, meta: str, body: list[str]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write('<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n')
        file.writelines(["  <meta>\n", meta, "  </meta>\n", *body, "</annotations>\n"])
    return path


def _task_xml(clip: ExportClip, mode: str, labels: str) -> str:
    fields: dict[str, Any] = {"name": clip.full_name, "mode": mode}
    if clip.frame_count:
        fields |= {"size": clip.frame_count, "start_frame": 0, "stop_frame": clip.frame_count - 1}
    if mode == PICTURES_MODE:
        fields[STILLS_KIND] = clip.kind
    if survey := describe_survey(clip):
        fields[SURVEY_KEY] = survey
    lines = "".join(f"      <{key}>{escape_xml(str(value))}</{key}>\n" for key, value in fields.items())
    size = f"      <original_size><width>{clip.width}</width><height>{clip.height}</height></original_size>\n"
    return f"    <task>\n{lines}{labels}{size}    </task>\n"


def _own_attributes(each: ExportObject) -> dict[str, Any]:
    """An object's attributes, but for its occlusion, which CVAT has a place for."""
    values = each.all_attributes()
    values.pop("occluded", None)
    return values


def _image_xml(
    clip: ExportClip,
    frame: int,
    objects: list[ExportObject],
    is_split: bool,
    declared: _Labels,
    notes: Notes,
) -> str:
    (width, height), name = clip.size_at(frame), quote_xml(clip.picture_name(frame))
    subset = f' subset="{clip.split_at(frame) or NO_SUBSET}"' if is_split else ""
    lines = [f'  <image id="{frame}" name={name}{subset} width="{width}" height="{height}">\n']
    for each in objects:
        tag = "polygon" if each.contour is not None else "box" if each.box[2] or each.box[3] else "points"
        label, own, fixed = (
            each.track.taxon or UNIDENTIFIED,
            _own_attributes(each),
            dict(each.track.attributes),
        )
        if fixed or clip.kind != FootageKind.SET:
            fixed[TRACK_ID] = each.number
        declared.declare(label, fixed, own)
        lines.append(
            f'    <{tag} label={quote_xml(label)} source="manual" occluded="{each.occluded:d}" '
            f'{_geometry_xml(tag, each, notes)} z_order="0">{declared.values_xml(fixed | own)}</{tag}>\n'
        )
    return "".join([*lines, "  </image>\n"])


def _track_xml(
    track: Track, objects: list[ExportObject], frame_count: int, declared: _Labels, notes: Notes
) -> Iterator[str]:
    outlined = {each.contour is not None for each in objects}
    has_size = any(each.box[2] or each.box[3] for each in objects)
    tag = "polygon" if True in outlined else "box" if has_size else "points"
    values = list(map(_own_attributes, objects))
    if len(outlined) > 1:
        values = [{**own, WAS_BOX: each.contour is None} for own, each in zip(values, objects, strict=True)]
    # CVAT carries a value on to shapes that lack it, so each shape names them all.
    blanks = dict.fromkeys(sorted(set(chain.from_iterable(values))), "")
    label, number = track.taxon or UNIDENTIFIED, objects[0].number
    fixed = dict(sorted({**track.attributes, TRACK_ID: number}.items()))
    declared.declare(label, fixed, blanks)
    constant = declared.values_xml({name: value for name, value in fixed.items() if name not in blanks})
    yield f'  <track id="{number}" label={quote_xml(label)} source="manual">\n'
    for own, (each, following) in zip(values, pairwise([*objects, None]), strict=True):
        assert each
        # Every shape is a keyframe, or CVAT would drop it and interpolate in its own way.
        rest = (
            f'occluded="{each.occluded:d}" keyframe="1" {_geometry_xml(tag, each, notes)} z_order="0">'
            f"{constant}{declared.values_xml(blanks | own) if blanks else ''}</{tag}>\n"
        )
        yield f'    <{tag} frame="{each.frame}" outside="0" {rest}'
        if each.frame + 1 != (following.frame if following else frame_count):
            yield f'    <{tag} frame="{each.frame + 1}" outside="1" {rest}'
    yield "  </track>\n"


def _geometry_xml(tag: str, each: ExportObject, notes: Notes) -> str:
    if each.contour is not None:
        if np.abs(bounding_box(each.contour) - each.box).max() > SAME_EDGE:
            notes.add("CVAT cannot hold a box that differs from its contour's bounds", 1, "object")
        numbers = format_coordinates(each.contour)
        return f'points="{";".join(map(",".join, zip(numbers[::2], numbers[1::2], strict=True)))}"'
    left, top, right, bottom = format_coordinates(each.corners)
    if tag == "box":
        return f'xtl="{left}" ytl="{top}" xbr="{right}" ybr="{bottom}"'
    if tag == "points":
        return f'points="{left},{top}"'
    notes.add("CVAT cannot mix boxes and contours in a track, so its boxes became polygons", 1, "object")
    return f'points="{left},{top};{right},{top};{right},{bottom};{left},{bottom}"'
