"""What pictures' names say of their order."""

import re

from annotator.core.camera_files import natural_key

# Roboflow turns IMG_1.jpg into IMG_1_jpg.rf.<hash>.jpg, and does so again to a picture that it gets back.
_ROBOFLOW_HASH = re.compile(r"[._]rf[._][0-9a-zA-Z]{20,32}(?=\.[A-Za-z]+$|$|_(?i:jpe?g|png)[._]rf[._])")
_FOLDED_SUFFIXES = re.compile(r"(?:_(?:jpe?g|png|bmp|webp|tiff?))+(?=\.[a-z]+$|$)", re.IGNORECASE)


def original_name(name: str) -> str:
    """A picture's or a label file's name as it was before Roboflow renamed it. Any other is unchanged.

    Its folders and its present suffix are kept, and a bare stem gives a bare stem.
    """
    bare, hashes = _ROBOFLOW_HASH.subn("", name)
    return _FOLDED_SUFFIXES.sub("", bare) if hashes else name


def picture_order(name: str) -> tuple[tuple[tuple[str, int], ...], str]:
    """The key that sorts pictures by their original names, with frame2 before frame10."""
    return natural_key(original_name(name)), name
