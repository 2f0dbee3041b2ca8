"""Kombu's filesystem broker, which by itself stops the worker at a message that a full disk left empty."""

from queue import Empty
from typing import Any

from kombu.transport import filesystem


class Channel(filesystem.Channel):  # type: ignore[misc]
    def _get(self, queue: str) -> Any:
        """Despite its name, this is the method that kombu has every virtual transport implement."""
        try:
            return super()._get(queue)
        except ValueError as error:
            raise Empty from error  # the sweep sends another


class Transport(filesystem.Transport):  # type: ignore[misc]
    Channel = Channel
