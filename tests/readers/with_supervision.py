"""Takes the folders of YOLO, COCO or VOC data sets. Prints each picture's objects in pixels, by side."""

import json
import sys
from pathlib import Path

from supervision import DetectionDataset


def load(folder, side):
    """The side's data set, or None if there is no such side."""
    if (labels := folder / "labels" / side).is_dir():
        return DetectionDataset.from_yolo(*map(str, (folder / "images" / side, labels, folder / "data.yaml")))
    if (listing := folder / f"instances_{side}.json").exists():
        return DetectionDataset.from_coco(str(folder), str(listing))
    if (listing := folder / f"ImageSets/Main/{side}.txt").exists():
        data = DetectionDataset.from_pascal_voc(str(folder / "JPEGImages"), str(folder / "Annotations"))
        paths = [path for path in data.image_paths if Path(path).stem in listing.read_text().splitlines()]
        return DetectionDataset(data.classes, paths, {path: data.annotations[path] for path in paths})
    return None


def pictures(data):
    return {
        Path(path).stem: [
            {
                "label": data.classes[found.class_id[n]],
                "corners": found.xyxy[n].round(1).tolist(),
                "pixels": None if found.mask is None else int(found.mask[n].sum()),
            }
            for n in range(len(found))
        ]
        for path, _, found in data
    }


def sides(folder):
    loaded = {side: load(folder, side) for side in ("train", "val", "test")}
    return {side: pictures(data) for side, data in loaded.items() if data is not None}


print(json.dumps([sides(Path(each)) for each in sys.argv[1:]]))
