"""Reading each exporter's answers, and refusing what is unsafe or is no detector."""

import numpy as np
import pytest
from onnx import TensorProto, helper

from annotator.core.errors import InputError
from annotator.core.onnx import session
from annotator.core.onnx.detector import is_foreign_model, load_network
from annotator.core.onnx.exporters import open_network
from tests.core.onnx.graphs import build, constants, fixed_rf_detr, fixed_yolo, node, ultralytics_metadata
from tests.learning.shoal import write_blank_model

WIDE = np.zeros((64, 128, 3), np.uint8)  # letterboxed, it is halved and has 16 grey rows above it
NAN = float("nan")
# A shark, a weaker box on it, a box that is too unsure, and one that is not a number.
ANCHORS = np.transpose(
    [[20, 26, 20, 10, 0.1, 0.9], [21, 26, 20, 10, 0, 0.8], [50, 30, 9, 9, 0.1, 0], [NAN, 30, 9, 9, 0.9, 0]]
)
ROWS = [[10, 21, 30, 31, 0.9, 1], [0, 0, 0, 0, 0, 0], [1, 20, 9, 30, 0.9, 7]]
CENTRED = [40 / 128, 20 / 64, 40 / 128, 20 / 64]
READINGS = {
    "raw": fixed_yolo(ANCHORS),
    "half precision, in a batch": fixed_yolo(ANCHORS, half=True, shape=(2, 3, 64, 64)),
    "with masks": fixed_yolo(np.vstack([ANCHORS, np.ones((32, 4))]), metadata={"task": "segment"}),
    "end to end": fixed_yolo(ROWS, metadata={"end2end": "True"}),
    "NMS inside": fixed_yolo(ROWS, metadata={"args": "{'batch': 1, 'nms': True}", "end2end": "False"}),
    "RT-DETR": fixed_yolo([[*CENTRED, 0.9, 1]], metadata={"head": "RTDETRDecoder"}),
    "RF-DETR, whose last slot is background": fixed_rf_detr(
        [CENTRED, [0.5] * 4], [[0, np.log(9), 5], [-5, -5, 5]], {0: "fish", 1: "shark"}
    ),
    "RF-DETR with no names": fixed_rf_detr([CENTRED], [[-5, np.log(9)]]),
}


@pytest.fixture
def runtime(monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    from annotator.core.onnx import runtime

    return runtime


@pytest.fixture
def in_process(monkeypatch, runtime):
    """Saves starting a process for each of many small files."""

    def start(self):
        self.loaded = runtime.load_model(self._content)
        return runtime.describe_model(self.loaded)

    def run(self, pixels, outputs):
        request = session.Request(session.PackedArray.pack(pixels), outputs)
        return [each.unpack() for each in runtime.run_model(self.loaded, request)]

    for name, method in {"_start": start, "run": run, "close": lambda self: None}.items():
        monkeypatch.setattr(session.Session, name, method)


@pytest.mark.parametrize("name", READINGS)
def test_every_kind_of_answer_gives_the_same_shark(name, in_process):
    found = open_network(READINGS[name].SerializeToString()).find(WIDE, 0.25)
    assert found.boxes.tolist() == [pytest.approx([20, 10, 40, 20], abs=1e-4)]
    assert (found.scores.tolist(), found.classes.tolist()) == (pytest.approx([0.9]), [1])


def test_labels_are_one_line_of_text(in_process):
    model = fixed_yolo(ANCHORS, names=[" récif\n\0测试 ", "x" * 999])
    assert open_network(model.SerializeToString()).labels == {0: "récif 测试", 1: "x" * 200}


def named(text):
    model = fixed_yolo(ANCHORS)
    helper.set_model_props(model, {"names": text} if text else {})
    return model


NOT_DETECTORS = [
    (named(""), "neither the first's names"),
    (named("__import__('os').getcwd()"), "labels and size is damaged"),
    (named("{0: 5}"), "labels and size is damaged"),
    (named("[" * 9999), "labels and size is damaged"),
    (named("{0: 'a', 999999999: 'b'}"), "more than 5,000 labels"),
    (fixed_yolo(ANCHORS, metadata={"task": "classify"}), "its task is 'classify'"),
    (fixed_yolo(np.ones((30, 7))), r"shape \[1, 30, 7\]"),
    (fixed_yolo(ANCHORS, shape=(1, 64, 64, 3)), "one colour picture"),
    (fixed_yolo(ANCHORS, shape=(1, 3, 99999, 99999)), "99999 × 99999"),
    (fixed_yolo(ANCHORS, shape=(1, 3, "h", "w"), metadata={"imgsz": "[99999, 64]"}), "64 × 99999"),
    (fixed_yolo(ANCHORS, shape=(99999, 3, 64, 64)), "batch of 1"),
    (fixed_rf_detr([CENTRED], [[0, 0]], {5: "fish"}), "labels and size is damaged"),
    (fixed_rf_detr([CENTRED], [[0], [0]]), "has the shape"),
]


@pytest.mark.parametrize(("model", "cause"), NOT_DETECTORS, ids=range(len(NOT_DETECTORS)))
def test_what_is_no_detector_is_refused_with_the_cause(model, cause, in_process):
    with pytest.raises(InputError, match=cause):
        open_network(model.SerializeToString())


def external():
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[1], data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="weights.bin")
    return tensor


def branch(inner):
    return node("If", ["c"], ["y"], then_branch=helper.make_graph([inner], "then", [], []))


def function(inner, domain="local", name="F"):
    return helper.make_function(domain, name, [], ["y"], [inner], [helper.make_opsetid("", 17)])


PLAIN = node("Relu", ["x"], ["y"])
PLACES = {
    "graph": lambda inner: build([inner], [], [], {}),
    "subgraph of a subgraph": lambda inner: build([branch(branch(inner))], [], [], {}),
    "subgraph of a function": lambda inner: build([PLAIN], [], [], {}, functions=[function(branch(inner))]),
}
SPARSE = helper.make_sparse_tensor(external(), *constants(at=[0]), [1])
UNSAFE = {
    "weights": (node("Constant", [], ["y"], value=external()), "another file"),
    "sparse weights": (node("Constant", [], ["y"], sparse_value=SPARSE), "another file"),
    "custom": (node("PyOp", [], ["y"], domain="ai.onnx.contrib"), "ai.onnx.contrib.PyOp"),
    "compiled context": (node("EPContext", [], ["y"], domain="com.microsoft"), "EPContext"),
    "not in the standard": (node("MemcpyToHost", [], ["y"]), "MemcpyToHost"),
    "locale": (node("StringNormalizer", [], ["y"]), "StringNormalizer"),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("what", UNSAFE)
def test_other_files_and_operators_are_refused_wherever_they_are(place, what, runtime):
    inner, cause = UNSAFE[what]
    runtime.check_model(PLACES[place](PLAIN).SerializeToString())
    with pytest.raises(InputError, match=cause):
        runtime.check_model(PLACES[place](inner).SerializeToString())


def test_a_files_own_functions_are_allowed_unless_they_take_a_reserved_name(runtime):
    def calling(domain, name):
        call = node(name, [], ["y"], domain=domain)
        return build([call], [], [], {}, functions=[function(PLAIN, domain, name)]).SerializeToString()

    runtime.check_model(calling("local", "F"))
    with pytest.raises(InputError, match="EPContext"):
        runtime.check_model(calling("com.microsoft", "EPContext"))


def costly(nodes, **weights):
    return build(nodes, constants(**weights), ["output0"], ultralytics_metadata(["fish"])).SerializeToString()


def test_a_file_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr(session, "MAX_SECONDS", 1)
    ports = [
        helper.make_tensor_value_info(name, kind, [])
        for name, kind in [("i", TensorProto.INT64), ("go", TensorProto.BOOL), ("x", TensorProto.FLOAT)]
    ]
    steps = [node("Identity", ["go"], ["again"]), node("Neg", ["x"], ["y"])]
    body = helper.make_graph(steps, "body", ports, map(helper.make_empty_tensor_value_info, ["again", "y"]))
    with pytest.raises(InputError, match="takes more than 1 seconds"):
        open_network(costly([node("Loop", ["", "yes", "one"], ["output0"], body=body)], yes=True, one=1.0))


def test_a_file_that_eats_memory_is_stopped(monkeypatch):
    monkeypatch.setattr(session, "MAX_MEMORY_BYTES", 256 * 1024**2)
    with pytest.raises(InputError, match=r"more than 0\.25 GB of memory"):
        open_network(costly([node("Tile", ["images", "times"], ["output0"])], times=[1, 1, 200, 200]))


def test_a_process_that_has_ended_is_started_again():
    network = open_network(READINGS["raw"].SerializeToString())
    network.session.close()
    assert len(network.find(WIDE, 0.25)) == 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.onnx", READINGS["raw"].SerializeToString()[:150], "damaged or cut short"),
        ("empty.onnx", b"", "damaged or cut short"),
        ("pointer.onnx", b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        ("best.pt", b"PK\3\4", "Export it as ONNX"),
        ("beside.onnx", build([PLAIN], [external()], [], {}).SerializeToString(), "another file"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_used_is_named_with_the_cause(name, content, cause, tmp_path, in_process):
    (tmp_path / name).write_bytes(content)
    assert is_foreign_model(tmp_path / name, name)
    with pytest.raises(InputError, match=f"^{name}: .*{cause}"):
        load_network(tmp_path / name, name)


def test_a_file_is_known_by_its_content_before_its_name(tmp_path):
    (tmp_path / "theirs").write_bytes(READINGS["raw"].SerializeToString())
    assert is_foreign_model(tmp_path / "theirs", "model.safetensors")
    assert not is_foreign_model(write_blank_model(tmp_path / "ours"), "model.onnx")
