"""How long a person waits for an outline: deep in a long group of pictures, and beside a busy process.

The footage is the real 1080p clip, encoded again at a camera's bit rate with one keyframe. Times are on the
wall clock, so run it on an idle machine.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import av
import cv2
from threadpoolctl import threadpool_limits

from annotator.core.video import VideoFootage
from annotator.core.video.open_readers import PooledFootage, reader_pool
from annotator.core.vision.outline import OutlinePrompt, SamOutliner
from tests.paths import SAMPLES

PROMPT = OutlinePrompt(box=(800, 500, 240, 120))
DEEP = 200  # frames after the keyframe
REPEATS = 9


def write_long_gop(path: Path) -> Path:
    with av.open(SAMPLES / "hd" / "limfjord.mp4") as source, av.open(path, "w") as out:
        stream = out.add_stream("libx264", 60, {"preset": "superfast", "g": "600", "sc_threshold": "0"})
        stream.width, stream.height, stream.bit_rate = 1920, 1080, 45_000_000
        for number, frame in enumerate(source.decode(video=0)):
            frame.pts, frame.time_base, frame.pict_type = number, 1 / stream.average_rate, 0
            out.mux(stream.encode(frame))
        out.mux(stream.encode(None))
    return path


def wait(outliner: SamOutliner, footage: VideoFootage, frame: int) -> float:
    began = time.perf_counter()
    [(_, picture)] = footage.read([frame])
    outliner.outline(picture, PROMPT)
    return time.perf_counter() - began


def on_next_frames(outliner: SamOutliner, footage: VideoFootage) -> float:
    reader_pool.close_idle()
    return median([wait(outliner, footage, DEEP + step) for step in range(REPEATS + 1)][1:])


def main() -> None:
    threadpool_limits(1, "blas")  # as the inference process has them
    cv2.setNumThreads(1)
    outliner = SamOutliner()
    with tempfile.TemporaryDirectory() as folder:
        footage = PooledFootage.of(write_long_gop(Path(folder, "long.mp4")))
        unpooled = VideoFootage(footage.path, footage.index, footage.size)
        keyframe = median(wait(outliner, unpooled, 0) for _ in range(REPEATS))
        print(f"On a keyframe: {keyframe:.2f} s")
        print(f"A first outline, {DEEP} frames after it: {wait(outliner, unpooled, DEEP):.2f} s")
        idle = on_next_frames(outliner, footage)
        print(f"On the next frame: {idle:.2f} s, {idle / keyframe:.2f} times a keyframe's (target 1)")
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
            try:
                beside = on_next_frames(outliner, footage)
            finally:
                busy.kill()
        print(f"Beside a busy process: {beside:.2f} s, {beside / idle:.2f} times that (target 1.5)")


if __name__ == "__main__":
    main()
