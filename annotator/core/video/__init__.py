"""Decoding and encoding. A frame's number is its place in the decoder's output, counted from 0."""

from annotator.core.video.footage import Footage
from annotator.core.video.index import FrameIndex
from annotator.core.video.picture import Picture
from annotator.core.video.playback import write_video
from annotator.core.video.probe import Probe, probe
from annotator.core.video.reader import RGB, FrameReader
from annotator.core.video.source import VIDEO_SUFFIXES
from annotator.core.video.transcode import Transcoded, transcode

__all__ = [
    "RGB",
    "VIDEO_SUFFIXES",
    "Footage",
    "FrameIndex",
    "FrameReader",
    "Picture",
    "Probe",
    "Transcoded",
    "probe",
    "transcode",
    "write_video",
]
