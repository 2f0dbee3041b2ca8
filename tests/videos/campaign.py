"""A generated campaign: two drops, each with two cameras whose chapters have the same names."""

from annotator.videos.models import Video
from tests.core.video.clips import make_clip, numbered

CHAPTERS = ("GX010042", "GX020042")
CHAPTER_FRAMES = 50  # two seconds
IN_A_ROW = [("GX010042", 0), ("GX020042", 2)]


def camera_clip(path, first=0, frames=CHAPTER_FRAMES, **tags):
    """Numbered frames from `first`, with these tags in the header."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pictures = [numbered(number) for number in range(first, first + frames)]
    return make_clip(path, pictures, prepare=lambda out, _: out.metadata.update(tags))


def write_campaign(folder):
    """As from a GoPro, both chapters of a recording have the same time."""
    first = 0
    for drop, hour in (("DROP2", 8), ("DROP10", 9)):
        for camera in ("Left", "Right"):
            card = folder / drop / camera / "DCIM" / "100GOPRO"
            for chapter in CHAPTERS:
                camera_clip(card / f"{chapter}.MP4", first, creation_time=f"2024-06-01T0{hour}:00:00Z")
                (card / f"{chapter}.THM").write_text("a thumbnail")
                first += CHAPTER_FRAMES
    return folder


def layout(deployment):
    """Each camera's files and their places, with a star on the counted camera."""
    cameras = {}
    for video in Video.objects.filter(deployment__name=deployment).order_by("offset"):
        label = video.camera.name + "*" * video.camera.counted
        cameras.setdefault(label, []).append((video.name, round(video.offset, 3)))
    return cameras
