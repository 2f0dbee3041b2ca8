"""Runs an ONNX file in a process of its own, which is ended if it takes too much memory or time.

What a graph will cost cannot be told by reading it, since it may compute its own sizes and loop.
"""

import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from contextlib import suppress
from importlib.util import find_spec
from multiprocessing import Pipe
from typing import Self

import msgspec
import numpy as np
import psutil
from numpy.typing import NDArray

from annotator.core.errors import InputError

MAX_MEMORY_BYTES = 4 * 1024**3
MAX_SECONDS = 30  # of processor time, to load the file or to answer for one picture
MAX_OUTPUT_BYTES = 256 * 1024**2
IDLE_SECONDS = 120  # after which the process ends, and gives its memory back
WATCH_SECONDS = 0.02
PASSED_ON = ("OMP_NUM_THREADS", "LD_LIBRARY_PATH", "PYTHONHOME")  # the rest may hold the site's secrets

Tensor = NDArray[np.float32]


class Port(msgspec.Struct):
    name: str
    type: str
    shape: list[int | None]  # None where any size will do


class Interface(msgspec.Struct):
    inputs: list[Port]
    outputs: list[str]
    metadata: dict[str, str]


class PackedArray(msgspec.Struct):
    shape: tuple[int, ...]
    data: bytes

    @classmethod
    def pack(cls, array: NDArray) -> Self:
        return cls(array.shape, array.astype(np.float32, copy=False).tobytes())

    def unpack(self) -> Tensor:
        return np.frombuffer(self.data, np.float32).reshape(self.shape)


class Request(msgspec.Struct):
    pixels: PackedArray
    outputs: list[str]


class Reply(msgspec.Struct):
    refusal: str = ""
    interface: Interface | None = None
    arrays: list[PackedArray] = []


class Session:
    """A loaded file. Its process is started again when it is needed, if it has ended meanwhile."""

    def __init__(self, content: bytes) -> None:
        if not find_spec("onnxruntime"):
            raise InputError("ONNX files need onnxruntime, which on this Mac needs Python 3.13 or earlier")
        self._content, self._lock = content, threading.Lock()
        self.interface = self._start()

    def run(self, pixels: Tensor, outputs: list[str]) -> list[Tensor]:
        with self._lock:
            if self._process.poll() is not None or time.time() - self._last_used > IDLE_SECONDS / 2:
                self.close()
                self._start()
            reply = self._ask(msgspec.msgpack.encode(Request(PackedArray.pack(pixels), outputs)))
        return [each.unpack() for each in reply.arrays]

    def close(self) -> None:
        self._end_process()
        self._connection.close()

    def _start(self) -> Interface:
        self._connection, theirs = Pipe()
        environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        environment |= {"PYTHONPATH": os.pathsep.join(sys.path), "ORT_DISABLE_TELEMETRY": "1"}
        module, descriptor = "annotator.core.onnx.runtime", theirs.fileno()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(descriptor), str(MAX_SECONDS)],
                env=environment,
                stdin=subprocess.DEVNULL,
                pass_fds=[descriptor],
                process_group=0,  # so that Ctrl+C reaches only its parent
            )
        self._end_process = weakref.finalize(self, _end_process, self._process)
        interface = self._ask(self._content).interface
        assert interface
        return interface

    def _ask(self, message: bytes) -> Reply:
        try:
            reply = self._await_reply(message)
            if reply.refusal:
                raise InputError(reply.refusal)
        except BaseException:
            self.close()
            raise
        self._last_used = time.time()
        return reply

    def _await_reply(self, message: bytes) -> Reply:
        with suppress(EOFError, ConnectionError, psutil.NoSuchProcess):
            self._connection.send_bytes(message)
            watched = psutil.Process(self._process.pid)
            while not self._connection.poll(WATCH_SECONDS):
                if watched.memory_info().rss > MAX_MEMORY_BYTES:
                    raise InputError(f"it needs more than {MAX_MEMORY_BYTES / 1024**3:g} GB of memory")
            return msgspec.msgpack.decode(self._connection.recv_bytes(), type=Reply)
        if self._process.wait() == -signal.SIGXCPU:
            raise InputError(f"it takes more than {MAX_SECONDS} seconds to load, or to search one picture")
        raise InputError("onnxruntime stopped while running it. It may be damaged, or need more memory")


def _end_process(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
