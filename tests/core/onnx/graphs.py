"""Tiny hand-built ONNX files with the inputs, outputs and metadata that the real exporters write."""

import json

import numpy as np
from onnx import TensorProto, helper, numpy_helper

SIDE = 64
node = helper.make_node


def constants(**arrays):
    """Lists of whole numbers are shapes and axes, and everything else is float."""
    arrays = {name: np.array(each) for name, each in arrays.items()}
    return [
        numpy_helper.from_array(each if each.dtype.kind in "ib" else each.astype(np.float32), name)
        for name, each in arrays.items()
    ]


def build(nodes, weights, outputs, metadata, *, port="images", shape=(1, 3, SIDE, SIDE), half=False, **more):
    kind = TensorProto.FLOAT16 if half else TensorProto.FLOAT
    inputs = [helper.make_tensor_value_info(port, kind, shape)]
    graph = helper.make_graph(
        nodes, "test", inputs, map(helper.make_empty_tensor_value_info, outputs), weights
    )
    domains = [helper.make_opsetid("", 17), helper.make_opsetid("local", 1)]
    model = helper.make_model(graph, ir_version=10, opset_imports=domains, **more)
    helper.set_model_props(model, metadata)
    return model


def ultralytics_metadata(names, **more):
    return {"task": "detect", "names": repr(dict(enumerate(names))), "imgsz": f"[{SIDE}, {SIDE}]", **more}


def fixed_yolo(answer, names=("fish", "shark"), metadata=None, **options):
    """It gives the same answer whatever it sees."""
    nodes, weights = [node("Identity", ["answer"], ["output0"])], constants(answer=np.array([answer], float))
    return build(nodes, weights, ["output0"], ultralytics_metadata(names, **metadata or {}), **options)


def fixed_rf_detr(boxes, logits, names=None):
    notes = {"rfdetr_inference": json.dumps({"class_id_to_name": names})} if names else {}
    nodes = [node("Identity", ["logits"], ["labels"]), node("Identity", ["boxes"], ["dets"])]
    weights = constants(boxes=np.array([boxes], float), logits=np.array([logits], float))
    return build(nodes, weights, ["labels", "dets"], notes, port="input")


def spot_finder(names=("red", "green", "blue")):
    """A YOLO that sees: an 8-pixel box is centred on each 4-pixel square of pure red, green or blue."""
    ys, xs = np.indices((SIDE - 3, SIDE - 3)).reshape(2, -1) + 2.0
    kernel = np.tile((2 * np.eye(3) - 1)[..., None, None], (1, 1, 4, 4)) / 16
    nodes = [
        node("Conv", ["images", "kernel"], ["purity"]),
        node("MaxPool", ["purity"], ["peak"], kernel_shape=[9, 9], pads=[4] * 4),
        node("Equal", ["purity", "peak"], ["is_peak"]),
        node("Where", ["is_peak", "purity", "zero"], ["map"]),
        node("Reshape", ["map", "rows"], ["scores"]),
        node("Concat", ["boxes", "scores"], ["output0"], axis=1),
    ]
    boxes = [[xs, ys, 0 * xs + 8, 0 * xs + 8]]
    weights = constants(kernel=kernel, zero=0.0, rows=[1, 3, -1], boxes=boxes)
    return build(nodes, weights, ["output0"], ultralytics_metadata(names))


def spots(size, *marks, side=4):
    """A black picture with a square for each (x, y, channel), given by its centre."""
    picture = np.zeros((size[1], size[0], 3), np.uint8)
    for x, y, channel in marks:
        picture[y - side // 2 : y + side // 2, x - side // 2 : x + side // 2, channel] = 255
    return picture
