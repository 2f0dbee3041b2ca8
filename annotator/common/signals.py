"""Typed signals, by which a higher app hears of a lower one's events.

An app declares its signals in `signals.py`, and connects to other apps' in `receivers.py`. They differ from
Django's in that mypy checks the arguments of every sender and receiver.
"""

from collections.abc import Callable
from functools import cache
from typing import Generic, ParamSpec, TypeVar

from django.utils.module_loading import autodiscover_modules

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


@cache
def load_from_every_app(module: str) -> None:
    """Import each app's module of this name. Doing so at first use lets a command start without them."""
    autodiscover_modules(module)


class Signal(Generic[Arguments, Answer]):
    """For example, receivers of a `Signal[[Video], None]` take a video and return nothing."""

    def __init__(self) -> None:
        self.receivers: list[Callable[Arguments, Answer]] = []

    def connect(self, receiver: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
        self.receivers.append(receiver)
        return receiver

    def send(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> list[Answer]:
        """Call the receivers in the sender's transaction, highest app first, and return their answers."""
        load_from_every_app("receivers")
        return [receiver(*args, **kwargs) for receiver in self.receivers]
