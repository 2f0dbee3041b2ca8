"""Takes a folder of pictures with a truth.json. Trains a tiny YOLO on those that it lists, and exports it.

Prints what Ultralytics itself predicts on the other pictures, for each exported file.
"""

import importlib.metadata
import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import cv2
import numpy as np
import torch

SIDE, STEPS, BATCH = 96, 150, 8
EXPORTS = {"raw": {}, "end2end": {"nms": False}, "dynamic": {"dynamic": True}}
LAYERS = """
nc: 2
end2end: true
reg_max: 1
backbone: [[-1, 1, Conv, [8, 3, 2]], [-1, 1, Conv, [16, 3, 2]], [-1, 1, Conv, [40, 3, 2]]]
head: [[[2], 1, Detect, [nc]]]
"""

folder = Path(sys.argv[1])
os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(folder))
os.environ.update(YOLO_VERBOSE="false", ORT_DISABLE_TELEMETRY="1")
# torchvision must match torch's build, and all that Ultralytics wants of it here is an NMS like its own.
with patch.object(importlib.metadata, "version", lambda name: "0.29"):
    from ultralytics import YOLO
    from ultralytics.data.augment import LetterBox
    from ultralytics.utils import DEFAULT_CFG
    from ultralytics.utils.nms import TorchNMS


def training_batch(truth, names):
    pictures, rows = [], []
    for index, name in enumerate(names):
        picture = cv2.imread(str(folder / name))
        size = np.array(picture.shape[1::-1])
        pictures.append(LetterBox(SIDE)(image=picture)[..., ::-1])
        for label, x, y, w, h in truth[name]:
            centre = 0.5 + (np.array([x + w / 2, y + h / 2]) - size / 2) / size.max()
            rows.append([index, label, *centre, w / size.max(), h / size.max()])
    table, pixels = torch.tensor(rows).float(), torch.tensor(np.stack(pictures)).permute(0, 3, 1, 2) / 255
    return {"img": pixels, "batch_idx": table[:, 0], "cls": table[:, 1:2], "bboxes": table[:, 2:]}


def train(labels, truth):
    torch.manual_seed(0)
    (folder / "tiny.yaml").write_text(LAYERS)
    yolo = YOLO(folder / "tiny.yaml", task="detect")
    network, names = yolo.model.train(), list(truth)
    network.names, network.args = dict(enumerate(labels)), DEFAULT_CFG
    batches = [training_batch(truth, names[n : n + BATCH]) for n in range(0, len(names), BATCH)]
    optimiser = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.04, total_steps=STEPS)
    for step in range(STEPS):
        optimiser.zero_grad()
        network(batches[step % len(batches)])[0].sum().backward()
        optimiser.step()
        schedule.step()
    network.args = vars(DEFAULT_CFG)
    yolo.save(folder / "tiny.pt")


labels, truth = json.loads((folder / "truth.json").read_text())
train(labels, truth)
for name, options in EXPORTS.items():
    written = YOLO(folder / "tiny.pt").export(format="onnx", imgsz=SIDE, simplify=False, **options)
    Path(written).rename(folder / f"{name}.onnx")

sys.modules["torchvision"] = SimpleNamespace(ops=SimpleNamespace(nms=TorchNMS.nms))
unseen = sorted(path for path in folder.glob("*.png") if path.name not in truth)
predictions = {}
for name, options in EXPORTS.items():
    yolo, how = YOLO(folder / "tiny.pt"), {"rect": "dynamic" in options, "nms": options.get("nms")}
    predictions[name] = {path.name: yolo(path, imgsz=SIDE, **how)[0].boxes.data.tolist() for path in unseen}
print(json.dumps(predictions))
