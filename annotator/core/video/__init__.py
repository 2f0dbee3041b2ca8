"""Decoding and encoding. A frame's number is its place in the decoder's output, counted from 0."""

from annotator.core.video.decoder import VIDEO_SUFFIXES, PictureFormat, VideoProbe, probe_video
from annotator.core.video.index import FrameIndex
from annotator.core.video.playback import write_video
from annotator.core.video.reader import RGB, Footage, FrameReader, VideoFootage

__all__ = [
    "RGB",
    "VIDEO_SUFFIXES",
    "Footage",
    "FrameIndex",
    "FrameReader",
    "PictureFormat",
    "VideoFootage",
    "VideoProbe",
    "probe_video",
    "write_video",
]
