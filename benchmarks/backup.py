"""CPU time and peak memory of `backup` and `restore`, on a ground truth of generated boxes.

python -m benchmarks.backup [OBJECTS]
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.servers import postgresql

FRAMES = 1000
FILL = """
import numpy as np
from annotator.core.annotation import Annotation, Track
from annotator.groundtruth import store
from annotator.common.commands import migrate
from annotator.projects.services import create_project
from tests.factories import make_video

migrate()
boxes = np.random.default_rng(0).uniform(1, 200, ({tracks}, {frames}, 4))
tracks = tuple(Track.of(np.arange({frames}), each) for each in boxes)
video = make_video(create_project("Reef"), frame_count={frames})
store.publish([store.write(video, Annotation(tracks), author=None, kind="detected")])
"""


def run(label: str, data: Path, *arguments: str | Path, database: str = "") -> None:
    environment = {**os.environ, "SHOALMARK_DATA": str(data), "DATABASE_URL": database}
    with subprocess.Popen([sys.executable, "-m", "annotator", *arguments], env=environment) as process:
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    print(f"{label}: {used.ru_utime + used.ru_stime:.1f} s of CPU, {used.ru_maxrss // 1024} MB", flush=True)


def main(objects: int) -> None:
    with TemporaryDirectory() as name, postgresql() as url:
        folder = Path(name)
        fill = FILL.format(tracks=objects // FRAMES, frames=FRAMES)
        run("Filling", folder / "old", "shell", "--no-imports", "-c", fill)
        run("Backup of SQLite", folder / "old", "backup", folder / "a.zip")
        run("Restore on PostgreSQL", folder / "new", "restore", folder / "a.zip", database=url)
        run("Backup of PostgreSQL", folder / "new", "backup", folder / "b.zip", database=url)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
