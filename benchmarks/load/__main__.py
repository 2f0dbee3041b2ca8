"""Simulated players and annotators at once, against `shoalmark serve`, while video is ingested.

python -m benchmarks.load              PostgreSQL and Redis: 200 players and 20 annotators for 5 minutes
python -m benchmarks.load --embedded   SQLite: 24 players and 6 annotators

It exits with 1 on any error, any loss, or a 95th percentile of 250 ms or more.
"""

import argparse

from benchmarks.load.servers import installation


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--embedded", action="store_true")
    parser.add_argument("--players", type=int)
    parser.add_argument("--annotators", type=int)
    parser.add_argument("--seconds", type=float, default=300, help="once everyone has arrived")
    parser.add_argument("--clicks", type=float, default=1.5, help="a second, for each player in a level")
    given = parser.parse_args()
    players, annotators = (24, 6) if given.embedded else (200, 20)
    with installation(embedded=given.embedded) as site:
        from benchmarks.load.run import run  # its models need the installation's settings

        if problems := run(site, given.players or players, given.annotators or annotators, given):
            raise SystemExit("\n".join(["Failed:", *problems]))
    print("Passed.")


if __name__ == "__main__":
    main()
