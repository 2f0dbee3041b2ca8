import math

import msgspec

from annotator.core.errors import InputError
from annotator.core.formats import jsonfile
from annotator.core.formats.base import Reading, Source
from annotator.core.formats.coco.images import place_images
from annotator.core.formats.coco.records import Document, Instance
from annotator.core.formats.coco.shapes import contour_of
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import MAX_COUNT, ROTATION_DROPPED_NOTE, SCORES_DROPPED_NOTE, Rows
from annotator.core.geometry.boxes import bounds

MAX_RECORD_BYTES = 4 * 1024**2
_INSTANCE = msgspec.json.Decoder(Instance, strict=False)


def read(source: Source, notes: Notes) -> list[Reading]:
    document = jsonfile.load(source, Document)
    readings, places = place_images(source, document, notes)
    labels: dict[str, str] = {}
    for index, category in enumerate(document.categories):
        if labels.setdefault(str(category.id), category.name) != category.name:
            raise source.error(f"another category also has the id {category.id}", f"categories[{index}]")
    described = {str(track.id): track.attributes for track in document.tracks or () if track.attributes}
    with jsonfile.within(source, "tracks"):
        jsonfile.check_storable(described)
    for index, raw in enumerate(document.annotations):
        where = f"annotations[{index}]"
        with jsonfile.within(source, where):
            if len(raw) > MAX_RECORD_BYTES:
                raise InputError(f"one annotation is larger than {MAX_RECORD_BYTES // 1024**2} MB")
            instance = _INSTANCE.decode(raw)
            if (place := places.get(str(instance.image_id))) is None:
                raise InputError(f"no image has the id {instance.image_id}")
            label = "" if instance.category_id is None else labels.get(str(instance.category_id))
            if label is None:
                raise InputError(f"no category has the id {instance.category_id}")
            _add(place[0].rows, place[1], label, instance, notes, where)
            if described and (attributes := described.get(str(instance.track_id))):
                place[0].rows.add_track_attributes(str(instance.track_id), attributes)
    return readings


def _add(rows: Rows, frame: int, label: str, instance: Instance, notes: Notes, where: str) -> None:
    contour = contour_of(instance.segmentation, notes, where) if instance.segmentation else None
    box = instance.bbox or (None if contour is None else bounds(contour).tolist())
    if instance.keypoints:
        notes.add("Keypoints and skeletons were skipped", 1, "object", where)
    if box is None:
        notes.add("Annotations with neither a box nor a polygon were skipped", 1, "annotation", where)
        return
    if len(box) != 4:
        raise InputError(f"bbox must be 4 numbers (x, y, width, height), but has {len(box)}")

    attributes = instance.attributes or {}
    track = attributes.pop("track_id", None)
    track = track if instance.track_id is None else instance.track_id
    attributes.pop("keyframe", None)
    occluded = attributes.pop("occluded", False) in (True, "true", "True")
    if attributes.pop("rotation", 0):
        notes.add(ROTATION_DROPPED_NOTE, 1, "object", where)
    count = attributes.get("count")
    count = attributes.pop("count") if type(count) is int and 1 <= count <= MAX_COUNT else 1
    if instance.iscrowd:
        attributes["iscrowd"] = 1
    jsonfile.check_storable(attributes)
    score = instance.score
    if score is not None and not 0 <= score <= 1:
        notes.add(SCORES_DROPPED_NOTE, 1, "object", where)
        score = None
    rows.add(
        frame,
        box,
        label,
        track=None if track in (None, -1, "-1", "") else str(track),  # trackers write -1 for no track
        contour=contour,
        occluded=occluded,
        certainty=math.nan if score is None else score,
        count=count,
        attributes=attributes,
    )
