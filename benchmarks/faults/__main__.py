"""Kills each server in mid-work, fills the disks and crashes the decoder, and checks that nothing is lost.

python -m benchmarks.faults [--embedded] [FAULT...]

It exits with 1 on any failure. Filling a disk mounts a small tmpfs, which needs root.
"""

import argparse
import os
from pathlib import Path

from benchmarks.load.servers import installation
from tests.paths import ROOT

NAMES = ["worker", "web", "serve", "redis", "postgresql", "data-disk", "database-disk", "decoder"]
NEED_SERVERS = {"redis", "postgresql", "database-disk"}
DISK_MEGABYTES = 700


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--embedded", action="store_true", help="SQLite and the filesystem broker")
    parser.add_argument("faults", nargs="*", metavar="FAULT", help=f"{', '.join(NAMES)}; all unless given")
    given = parser.parse_args()
    possible = [name for name in NAMES if not (given.embedded and name in NEED_SERVERS)]
    if set(names := given.faults or possible) - set(possible):
        parser.error(f"the faults are {', '.join(possible)}")
    with installation(
        embedded=given.embedded,
        disk_megabytes=DISK_MEGABYTES if any("disk" in name for name in names) else None,
        SHOALMARK_JOB_WORKERS="8",  # four jobs in flight, and those that the crowd brings
        PYTHONPATH=os.pathsep.join([str(Path(__file__).with_name("crashing")), str(ROOT)]),
    ) as site:
        from benchmarks.faults.run import run  # its models need the installation's settings

        if problems := run(site, names):
            raise SystemExit("\n".join(["Failed:", *problems]))
    print("Passed.")


if __name__ == "__main__":
    main()
