"""Times a trained network against that of an earlier release, on the same LifeCLEF test clips.

Each side runs its own code on its own model, which its `benchmarks.learning --out FILE` makes.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

TARGET = 3
TURNS = 2
TIMED = """
import sys, time
from pathlib import Path
from annotator.core import learning
from benchmarks.learning import one_thread
from benchmarks.lifeclef import clips

one_thread("network")
model, chosen = learning.load(Path(sys.argv[1])), list(clips("test"))[int(sys.argv[2]) :: int(sys.argv[3])]
model.detect(chosen[0].footage, 0, 1)
began = time.process_time()
for clip in chosen:
    model.detect(clip.footage)
print(sum(len(clip.footage) for clip in chosen), time.process_time() - began)
"""


def frames_and_seconds(checkout: Path, model: Path, first: int, every: int) -> tuple[int, float]:
    command = [sys.executable, "-c", TIMED, str(model.resolve()), str(first), str(every)]
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    output = subprocess.run(command, cwd=checkout, env=environment, stdout=subprocess.PIPE, check=True).stdout
    frames, seconds = output.split()
    return int(frames), float(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("release", type=Path, help="a folder with the earlier release's code")
    parser.add_argument("release_model", type=Path)
    parser.add_argument("--every", type=int, default=4, help="time one clip in this many")
    options = parser.parse_args()
    sides = {
        "Now": (Path(__file__).parents[1], options.model),
        "Release": (options.release, options.release_model),
    }
    turns = [
        {
            name: frames_and_seconds(*side, turn * options.every, TURNS * options.every)
            for name, side in sides.items()
        }
        for turn in range(TURNS)
    ]
    rates = {name: sum(t[name][0] for t in turns) / sum(t[name][1] for t in turns) for name in sides}
    for name, rate in rates.items():
        print(f"{name}: {rate:.0f} frames a CPU second")
    print(f"{rates['Now'] / rates['Release']:.2f} times as fast (target {TARGET})")


if __name__ == "__main__":
    main()
