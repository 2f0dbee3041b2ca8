"""Takes YOLO data sets' folders. Prints, for each side of each, every picture's objects in pixels."""

import json
import sys
from pathlib import Path

import supervision


def pictures(folder, side):
    paths = (folder / "images" / side, folder / "labels" / side, folder / "data.yaml")
    data = supervision.DetectionDataset.from_yolo(*map(str, paths))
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


print(json.dumps([{side: pictures(Path(each), side) for side in ("train", "val")} for each in sys.argv[1:]]))
