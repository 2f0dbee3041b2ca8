import shutil
from pathlib import Path

import numpy as np
from PIL import Image


def write_pictures(folder, count=4, *, first=0, scene=0):
    """Numbered pictures of one scene, or with `scene` as None each of its own."""
    folder.mkdir(parents=True, exist_ok=True)
    for n in range(first, first + count):
        random = np.random.default_rng(1000 + n if scene is None else scene)
        pixels = random.integers(0, 255, (12, 16, 3), np.uint8).repeat(4, 0).repeat(4, 1)
        pixels[:2, :2] = n
        Image.fromarray(pixels).save(folder / f"IMG_{n}.png")
    return folder


def zip_folder(folder):
    return Path(shutil.make_archive(str(folder), "zip", folder.parent, folder.name))
