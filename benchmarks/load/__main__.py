"""Simulated players and annotators at once, against `shoalmark serve`, while video is ingested.

python -m benchmarks.load              PostgreSQL and Redis: 200 players and 20 annotators for 5 minutes
python -m benchmarks.load --speed      the same with 109 players and 11 annotators
python -m benchmarks.load --embedded   SQLite: 24 players and 6 annotators

It exits with 1 on any error, any loss, or any click that came too late to score. With --speed or --embedded
it also does so on a 95th percentile of 250 ms or more.
"""

import argparse
from dataclasses import dataclass, replace

from benchmarks.load.servers import installation


@dataclass(frozen=True)
class Target:
    players: int
    annotators: int
    p95_ms: float | None


CAPACITY, SPEED, EMBEDDED = Target(200, 20, None), Target(109, 11, 250), Target(24, 6, 250)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--speed", action="store_true")
    kinds.add_argument("--embedded", action="store_true")
    parser.add_argument("--players", type=int)
    parser.add_argument("--annotators", type=int)
    parser.add_argument("--arrival", type=float, default=60, help="seconds over which people arrive")
    parser.add_argument("--seconds", type=float, default=300, help="once everyone has arrived")
    parser.add_argument("--clicks", type=float, default=1.5, help="a second, for each player in a level")
    given = parser.parse_args()
    target = EMBEDDED if given.embedded else SPEED if given.speed else CAPACITY
    target = replace(
        target, players=given.players or target.players, annotators=given.annotators or target.annotators
    )
    with installation(embedded=given.embedded) as site:
        from benchmarks.load.run import run  # its models need the installation's settings

        if problems := run(site, target, given):
            raise SystemExit("\n".join(["Failed:", *problems]))
    print("Passed.")


if __name__ == "__main__":
    main()
