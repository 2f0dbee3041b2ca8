"""The process in which an ONNX file is checked and run. Only here are onnx and onnxruntime imported.

It is sent the file, and answers with its `Interface`. Then it answers each `Request` with arrays.
"""

import os
import resource
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection

import msgspec
import numpy as np
import onnx
import onnxruntime
from google.protobuf.message import DecodeError, Message

from annotator.core.errors import InputError
from annotator.core.onnx.session import (
    IDLE_SECONDS,
    MAX_OUTPUT_BYTES,
    Interface,
    PackedArray,
    Port,
    Reply,
    Request,
)

STANDARD_DOMAINS = ("", "ai.onnx")
# The one standard operator that names something on the machine: a locale, which is read from disk.
REFUSED_OPERATORS = frozenset({"StringNormalizer"})
# The arithmetic that onnxruntime's quantiser writes. The rest of its domain can load other files.
QUANTISED_DOMAIN = "com.microsoft"
QUANTISED_OPERATORS = frozenset(
    {"QuantizeLinear", "DequantizeLinear", "QGemm", "DynamicQuantizeMatMul", "MatMulIntegerToFloat"}
    | {f"QLinear{name}" for name in ("Add", "Mul", "Concat", "Sigmoid", "Softmax", "LeakyRelu", "Where")}
    | {"QLinearAveragePool", "QLinearGlobalAveragePool"}
)
DAMAGED = "it is damaged or cut short, or is not an ONNX file"
MAX_REASON = 300


def check_model(content: bytes) -> None:
    """Refuse a model that refers to another file, or to an operator that is not built in."""
    try:
        model = onnx.ModelProto.FromString(content)
    except DecodeError as error:
        raise InputError(DAMAGED) from error
    if not model.graph.node:
        raise InputError(DAMAGED)
    functions = {(each.domain, each.name) for each in model.functions if each.domain != QUANTISED_DOMAIN}
    for part in _all_parts(model):
        if isinstance(part, onnx.TensorProto) and (part.external_data or part.data_location):
            raise InputError("it keeps weights in another file, which is never opened. Export it as one file")
        if isinstance(part, onnx.NodeProto) and not _is_allowed(part, functions):
            name = f"{part.domain}.{part.op_type}".lstrip(".")[:80]
            raise InputError(f"it needs the operator {name!r}, and only ONNX's own arithmetic is run")


def _all_parts(message: Message) -> Iterator[Message]:
    """Every message at any depth, so that no subgraph, function, attribute or sparse tensor is missed."""
    yield message
    for field in message.DESCRIPTOR.fields:
        if field.message_type:
            value = getattr(message, field.name)
            if isinstance(value, Message):
                value = [value] if message.HasField(field.name) else []
            for inner in value:
                yield from _all_parts(inner)


def _is_allowed(node: onnx.NodeProto, functions: set[tuple[str, str]]) -> bool:
    if node.domain in STANDARD_DOMAINS and onnx.defs.has(node.op_type):
        return node.op_type not in REFUSED_OPERATORS
    if node.domain == QUANTISED_DOMAIN:
        return node.op_type in QUANTISED_OPERATORS
    # onnxruntime would prefer an operator of its own to a function with the same name.
    is_reserved = node.domain in STANDARD_DOMAINS or node.domain.startswith(("com.m", "ai.onnx"))
    return (node.domain, node.op_type) in functions and not is_reserved


def load_model(content: bytes) -> onnxruntime.InferenceSession:
    check_model(content)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
    # Otherwise it guesses the format, and might read the bytes as something other than what was checked.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"], enable_fallback=False)


def describe_model(session: onnxruntime.InferenceSession) -> Interface:
    inputs = [
        Port(each.name, each.type, [side if isinstance(side, int) else None for side in each.shape])
        for each in session.get_inputs()
    ]
    outputs = [each.name for each in session.get_outputs()]
    return Interface(inputs, outputs, session.get_modelmeta().custom_metadata_map)


def run_model(session: onnxruntime.InferenceSession, request: Request) -> list[PackedArray]:
    [port] = session.get_inputs()
    pixels = request.pixels.unpack().astype(np.float16 if port.type == "tensor(float16)" else np.float32)
    outputs = session.run(request.outputs, {port.name: pixels})
    if 4 * sum(each.size for each in outputs) > MAX_OUTPUT_BYTES:
        raise InputError("its answer for one picture is larger than any detector's")
    return [PackedArray.pack(each) for each in outputs]


def _allow_seconds(seconds: int) -> None:
    """Have the system end this process after so much more processor time, even if its parent has gone."""
    _, hard = resource.getrlimit(resource.RLIMIT_CPU)
    soft = round(time.process_time()) + seconds
    resource.setrlimit(resource.RLIMIT_CPU, (soft if hard < 0 else min(soft, hard), hard))


def serve(connection: Connection, seconds: int) -> None:
    session = None
    while connection.poll(IDLE_SECONDS):
        message = connection.recv_bytes()
        _allow_seconds(seconds)
        try:
            if session is None:
                session = load_model(message)
                reply = Reply(interface=describe_model(session))
            else:
                reply = Reply(arrays=run_model(session, msgspec.msgpack.decode(message, type=Request)))
        except InputError as error:
            reply = Reply(refusal=str(error))
        except Exception as error:  # onnxruntime's errors have no base class of their own
            reason = " ".join(str(error).split())[-MAX_REASON:].rstrip(".")
            reply = Reply(refusal=f"onnxruntime cannot run it: {reason}")
        connection.send_bytes(msgspec.msgpack.encode(reply))


if __name__ == "__main__":
    signal.signal(signal.SIGXCPU, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    onnxruntime.disable_telemetry_events()
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])), int(sys.argv[2]))
