from typing import Protocol


class Progress(Protocol):
    """Told how far long work has come, from 0 to 1. It may raise, to stop the work."""

    def __call__(self, fraction: float, message: str = "") -> None: ...


def silent(fraction: float, message: str = "") -> None:
    """For callers with nobody to tell."""


def share(progress: Progress, start: float, stop: float, label: str = "") -> Progress:
    """Progress for one step, which takes the whole from `start` to `stop`."""

    def report(fraction: float, message: str = "") -> None:
        progress(start + fraction * (stop - start), label or message)

    return report
