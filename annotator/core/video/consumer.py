"""How work that needs every frame of a video shares the one decode that checks it."""

from typing import Protocol

from av.video import VideoFrame


class FrameConsumer(Protocol):
    """Is handed a video's pictures in order. It keeps its own work, so that it can carry on after a stop."""

    @property
    def start(self) -> int:
        """The first frame that it still needs. This is read once, before any is fed."""

    def feed(self, number: int, picture: VideoFrame, damaged: bool) -> None:
        """Take the next upright picture, in the file's own pixel format and colours.

        Other consumers get the same object, so its pixels must not be changed.
        """

    def finish(self) -> None:
        """Every frame has been fed, and the index that the consumer was made for has proved right."""

    def close(self) -> None:
        """Always called last, also when the decode stops early."""
