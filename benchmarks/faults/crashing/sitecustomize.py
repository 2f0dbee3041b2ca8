"""A simulated decoder bug for `serve`: a file commented "crash at N" segfaults on frame N."""

import os
import signal

from annotator.core.video.decoder import VideoDecoder

_decode = VideoDecoder.decode


def _crashing(source):
    for number, frame in enumerate(_decode(source)):
        if source.container.metadata.get("comment") == f"crash at {number}":
            os.kill(os.getpid(), signal.SIGSEGV)
        yield frame


VideoDecoder.decode = _crashing
