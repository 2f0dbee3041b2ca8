"""How long work reports its progress."""

from typing import Protocol


class Progress(Protocol):
    """A callback that is told how far long work has come, from 0 to 1. It may raise, to stop the work."""

    def __call__(self, fraction: float, message: str = "") -> None: ...


def no_progress(fraction: float, message: str = "") -> None:
    """The `Progress` for callers that have nobody to tell."""


def sub_progress(progress: Progress, start: float, stop: float, label: str = "") -> Progress:
    """The `Progress` for one step of the work, which moves the whole from `start` to `stop`."""

    def report(fraction: float, message: str = "") -> None:
        progress(start + fraction * (stop - start), label or message)

    return report
