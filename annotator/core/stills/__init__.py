"""Still pictures as footage: a sequence of frames, or a set of unrelated pictures. Picture n is frame n.

`StillsFootage` is in `footage`, so that importing this package does not load the video libraries.
"""

from annotator.core.stills.kinds import FootageKind, FrameSizes
from annotator.core.stills.names import original_name, picture_order
from annotator.core.stills.picture_file import (
    PICTURE_SUFFIXES,
    UNREAD_SUFFIXES,
    PictureHeader,
    decode_picture,
    picture_fingerprint,
    read_header,
)
from annotator.core.stills.proposal import KindProposal, NewPicture, propose_kind

__all__ = [
    "PICTURE_SUFFIXES",
    "UNREAD_SUFFIXES",
    "FootageKind",
    "FrameSizes",
    "KindProposal",
    "NewPicture",
    "PictureHeader",
    "decode_picture",
    "original_name",
    "picture_fingerprint",
    "picture_order",
    "propose_kind",
    "read_header",
]
