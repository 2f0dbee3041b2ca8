"""How fast this machine is just now, by which runs at different times and places can be compared."""

import time
from statistics import median


def yardstick():
    """Seconds of processor time for a fixed piece of Python."""
    began = time.thread_time()
    sorted(str(number) for number in range(20_000))
    return time.thread_time() - began


def speed(yardsticks):
    return f"This machine's speed: the yardstick took {1000 * median(yardsticks):.1f} ms of processor time"
