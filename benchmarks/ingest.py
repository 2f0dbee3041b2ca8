"""The whole `ingest` command against the `ffmpeg` program with the same settings, on real clips in a loop."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from annotator.core.video.playback import X264_OPTIONS
from tests.paths import SAMPLES

RATIO, MEGABYTES = 1.3, 500
FFMPEG = ["ffmpeg", "-y", "-loglevel", "error"]
SHOALMARK = [sys.executable, "-m", "annotator"]


def cost(arguments: list[str], data: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    began = time.perf_counter()
    environment = {**os.environ, "SHOALMARK_DATA": str(data), "DATABASE_URL": ""}
    process = subprocess.Popen(
        arguments, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def compare(source: Path, loops: int, folder: Path) -> None:
    clip = folder / f"{source.stem[:8]}-{loops}{source.suffix}"
    cost([*FFMPEG, "-stream_loop", str(loops - 1), "-i", str(source), "-c", "copy", str(clip)], folder)
    settings = [part for name, value in X264_OPTIONS.items() for part in (f"-{name}", value)]
    encoding = ["-an", "-fps_mode", "passthrough", "-c:v", "libx264", "-pix_fmt", "yuv420p", *settings]
    bare, _ = cost([*FFMPEG, "-i", str(clip), *encoding, str(folder / "bare.mp4")], folder)
    ours, peak = cost([*SHOALMARK, "ingest", "Benchmark", str(clip)], folder)
    print(
        f"{source.name} x {loops}: {ours:.1f} s against {bare:.1f} s, {ours / bare:.2f} times "
        f"(target {RATIO}); peak {peak:.0f} MB (target {MEGABYTES})"
    )


def main() -> None:
    small = sorted((SAMPLES / "lifeclef" / "test" / "videos").iterdir())[0]
    large = SAMPLES / "hd" / "limfjord.mp4"
    with tempfile.TemporaryDirectory() as name:
        cost([*SHOALMARK, "migrate"], Path(name))
        for source, loops in ((small, 40), (large, 1), (large, 6)):
            compare(source, loops, Path(name))


if __name__ == "__main__":
    main()
