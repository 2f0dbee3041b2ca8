from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise
from operator import attrgetter
from pathlib import Path

import numpy as np

from annotator.core.annotation import Track
from annotator.core.formats.attributes import as_text
from annotator.core.formats.base import Clip
from annotator.core.formats.cvat.meta import TRACK_ID, WAS_BOX
from annotator.core.formats.losses import note_losses
from annotator.core.formats.notes import Notes
from annotator.core.formats.objects import UNIDENTIFIED, Object, numbered, objects_of, written
from annotator.core.formats.xmlfile import escaped, quoted
from annotator.core.geometry.boxes import bounds

TITLE = "CVAT for video"
SAME_EDGE = 0.01  # pixels: CVAT's own precision

Declared = dict[str, dict[str, bool]]
"""For each label, its attributes and whether each may change along a track."""


def write(clips: Iterable[Clip], species: Sequence[str], folder: Path, notes: Notes) -> Iterator[Path]:
    for clip, before in numbered(clips):
        declared = _declared(clip, species)
        path = folder / f"{clip.path}.xml"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", newline="\n") as file:
            file.write('<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n')
            file.writelines(_meta(clip, declared))
            for track, objects in groupby(objects_of(clip, before, by_frame=False), attrgetter("track")):
                file.writelines(_track(track, objects, clip.frame_count, notes))
            file.write("</annotations>\n")
        note_losses(clip, TITLE, notes)
        yield path


def _changing(track: Track) -> list[str]:
    """The names of the attributes that any of the track's shapes has."""
    names = dict.fromkeys(chain.from_iterable(filter(None, track.object_attributes)))
    needed = {
        "count": (track.counts != 1).any(),
        "score": np.isfinite(track.certainty).any(),
        WAS_BOX: len({contour is None for contour in track.contours}) > 1,
    }
    return sorted({*names, *(name for name, is_needed in needed.items() if is_needed)})


def _declared(clip: Clip, species: Sequence[str]) -> Declared:
    declared: Declared = defaultdict(dict, {name: {} for name in species})
    for track in clip.tracks_in_order():
        attributes = declared[track.taxon or UNIDENTIFIED]
        for name in (TRACK_ID, *sorted(track.attributes)):
            attributes.setdefault(name, False)
        attributes.update(dict.fromkeys(_changing(track), True))
    return declared


def _meta(clip: Clip, declared: Declared) -> Iterator[str]:
    name = escaped(clip.full_name)
    yield f"  <meta>\n    <task>\n      <name>{name}</name>\n      <mode>interpolation</mode>\n"
    if clip.frame_count:
        yield f"      <size>{clip.frame_count}</size>\n      <start_frame>0</start_frame>\n"
        yield f"      <stop_frame>{clip.frame_count - 1}</stop_frame>\n"
    yield "      <labels>\n"
    for label, attributes in declared.items():
        yield f"        <label>\n          <name>{escaped(label)}</name>\n          <attributes>\n"
        for attribute, mutable in attributes.items():
            yield (
                f"            <attribute><name>{escaped(attribute)}</name><mutable>{mutable}</mutable>"
                "<input_type>text</input_type><default_value/><values/></attribute>\n"
            )
        yield "          </attributes>\n        </label>\n"
    yield "      </labels>\n"
    yield f"      <original_size><width>{clip.width}</width><height>{clip.height}</height></original_size>\n"
    yield f"    </task>\n    <source>{name}</source>\n  </meta>\n"


def _track(track: Track, objects: Iterator[Object], frame_count: int, notes: Notes) -> Iterator[str]:
    has_contours = any(contour is not None for contour in track.contours)
    tag = "polygon" if has_contours else "box" if track.boxes[:, 2:].any() else "points"
    # CVAT carries a value on to shapes that lack it, so each shape names them all.
    changing = {name: f"<attribute name={quoted(name)}>" for name in _changing(track)}
    first = next(objects)
    constant = "".join(
        f"<attribute name={quoted(name)}>{escaped(as_text(value))}</attribute>"
        for name, value in sorted({**track.attributes, TRACK_ID: first.number}.items())
        if name not in changing
    )
    label = quoted(track.taxon or UNIDENTIFIED)
    yield f'  <track id="{first.number}" label={label} source="manual">\n'
    for each, following in pairwise(chain([first], objects, [None])):
        assert each
        values = {**each.all_attributes(), WAS_BOX: each.contour is None} if changing else {}
        children = "".join(
            f"{start}{escaped(as_text(values.get(name, '')))}</attribute>" for name, start in changing.items()
        )
        # Every shape is a keyframe, or CVAT would drop it and interpolate in its own way.
        rest = (
            f'occluded="{each.occluded:d}" keyframe="1" {_geometry(tag, each, notes)} z_order="0">'
            f"{constant}{children}</{tag}>\n"
        )
        yield f'    <{tag} frame="{each.frame}" outside="0" {rest}'
        if each.frame + 1 != (following.frame if following else frame_count):
            yield f'    <{tag} frame="{each.frame + 1}" outside="1" {rest}'
    yield "  </track>\n"


def _geometry(tag: str, each: Object, notes: Notes) -> str:
    if each.contour is not None:
        if np.abs(bounds(each.contour) - each.box).max() > SAME_EDGE:
            notes.add(f"{TITLE} cannot hold a box that differs from its contour's bounds", 1, "object")
        numbers = written(each.contour)
        return f'points="{";".join(map(",".join, zip(numbers[::2], numbers[1::2], strict=True)))}"'
    left, top, right, bottom = written(each.corners)
    if tag == "box":
        return f'xtl="{left}" ytl="{top}" xbr="{right}" ybr="{bottom}"'
    if tag == "points":
        return f'points="{left},{top}"'
    notes.add(f"{TITLE} cannot mix boxes and contours in a track, so its boxes became polygons", 1, "object")
    return f'points="{left},{top};{right},{top};{right},{bottom};{left},{bottom}"'
