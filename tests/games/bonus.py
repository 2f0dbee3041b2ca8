"""An open clip of painted discs, and sessions that have earned the bonus levels."""

import numpy as np
from django.core.files.base import ContentFile
from django.utils import timezone

from annotator.core.annotation import Annotation, Coverage, Track
from annotator.videos.files import encode_jpeg
from games.flash.models import AttemptState, Clip, Opening
from games.flash.rules.clips import ClipReference, ReferenceSource
from tests.factories import make_video

COUNT, STEP, SIZE = 14, 5, (320, 240)  # the video itself is twice that size
RED, SIDE = (220, 30, 30), 24
COLOURS = [RED, (240, 220, 30), (30, 200, 60), (250, 250, 250), (150, 40, 220), RED]


def centre(fish, position):
    """The first fish swims across the top. The others rest in a row."""
    return (30 + 18 * position, 50) if fish == 0 else (55 * fish, 170)


def open_clip(project, colours=COLOURS, name="clip"):
    video = make_video(project, name, width=2 * SIZE[0], height=2 * SIZE[1])
    Opening.objects.create(video=video)
    frames, pictures = STEP * np.arange(COUNT), np.full((COUNT, *SIZE[::-1], 3), (10, 60, 90), np.uint8)
    rows, columns = np.indices(SIZE[::-1])
    tracks = []
    for fish, colour in enumerate(colours):
        path = np.array([centre(fish, position) for position in range(COUNT)])
        for picture, (x, y) in zip(pictures, path, strict=True):
            picture[np.hypot(columns - x, rows - y) < SIDE / 2] = colour
        tracks.append(Track.of(frames, np.hstack([path - SIDE / 2, np.full((COUNT, 2), SIDE)])))
    drawn = Annotation(tuple(tracks), Coverage.whole(video.frame_count))
    jpegs = list(map(encode_jpeg, pictures))
    return Clip.objects.create(
        video=video,
        start=0,
        step=STEP,
        count=COUNT,
        width=SIZE[0],
        height=SIZE[1],
        pack=ContentFile(b"".join(jpegs), "pack"),
        sizes=list(map(len, jpegs)),
        packed_reference=ClipReference.from_layers([(ReferenceSource.DRAWN, drawn)], frames, SIZE).pack(),
        fish_share=1,
    )


def pass_level(session, level, clip=None, photographed=()):
    attempt = session.flash_attempts.create(
        level=level,
        rate=5,
        frame_count=COUNT,
        target=10,
        score=10,
        state=AttemptState.FINISHED,
        clock_at=timezone.now(),
        stored=True,
    )
    if clip:
        segment = attempt.segments.create(clip=clip, first=0, skip=0, count=COUNT, fresh=True)
        for index, fish in enumerate(photographed):
            x, y = np.divide(centre(fish, index), SIZE)
            attempt.clicks.create(
                segment=segment, number=index, index=index, x=x, y=y, fish=fish, outcome="hit", points=90
            )
