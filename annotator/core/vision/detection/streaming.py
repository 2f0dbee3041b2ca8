"""The detector for frames that are being decoded anyway: it is handed them in order, and reads none itself.

A picture is compared with the scene both before and after it. So it waits, at the working size, until the
last sample of its background has gone by, which is about 30 s later at most.
"""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
from av.video import VideoFrame

from annotator.core.progress import Progress
from annotator.core.video.colour import Colour, ColourConverter
from annotator.core.video.reader import RGB, Footage, FrameReader, VideoFootage
from annotator.core.vision.detection.background import Backgrounds, working_size
from annotator.core.vision.detection.detector import DetectorResult, Step, StretchSearch


class StreamingDetector:
    """Finds what `detect` finds on each of the stretches, which are half-open and in rising order."""

    def __init__(self, footage: Footage, colour: Colour, stretches: Sequence[tuple[int, int]]) -> None:
        self._size = working_size(footage.size)
        self._shrinker, self._converter = ColourConverter(colour), ColourConverter.for_copy(colour)
        self._backgrounds = Backgrounds(footage, self._take_sample)
        self._searches: deque[tuple[StretchSearch, list[Step]]] = deque(
            (StretchSearch(footage, *stretch), []) for stretch in stretches
        )
        self._is_looked_at, self._is_sample = np.zeros((2, len(footage)), bool)
        for search, _ in self._searches:
            looked = search.looked
            first, last = (self._backgrounds.window(frame) for frame in (looked[0], looked[-1]))
            self._is_looked_at[looked.start : looked.stop : looked.step] = True
            self._is_sample[first[0] : last[-1] + 1 : first.step] = True
        self.wanted: list[int] = np.flatnonzero(self._is_looked_at | self._is_sample).tolist()
        # These are kept as 4:2:0 frames, which take half the memory of RGB.
        self._waiting: deque[tuple[int, VideoFrame, bool]] = deque()
        self._samples: dict[int, VideoFrame] = {}

    def feed(self, number: int, picture: VideoFrame, damaged: bool) -> list[DetectorResult]:
        """Take an upright frame, and return the results of the stretches that it completes.

        Every frame in `wanted` has to come, in order. Others are ignored.
        """
        if not (self._is_looked_at[number] or self._is_sample[number]):
            return []
        small = self._shrinker.to_yuv(picture, self._size)
        if self._is_sample[number]:
            self._samples[number] = small
        if self._is_looked_at[number]:
            self._waiting.append((number, small, damaged))
        results: list[DetectorResult] = []
        while self._waiting and self._backgrounds.window(self._waiting[0][0])[-1] <= number:
            results += self._look_at(*self._waiting.popleft())
        return results

    def _take_sample(self, number: int) -> RGB:
        return self._converter.to_rgb(self._samples.pop(number))

    def _look_at(self, number: int, small: VideoFrame, damaged: bool) -> Iterator[DetectorResult]:
        foreground = self._backgrounds.compare(number, self._converter.to_rgb(small))
        for search, steps in self._searches:  # neighbours overlap a little
            if number < search.looked.start:
                break
            steps += search.look_at(number, foreground, damaged)
        while self._searches and self._searches[0][0].looked[-1] == number:
            search, steps = self._searches.popleft()
            yield search.result(steps)


def detect_stretches(
    footage: VideoFootage, stretches: Sequence[tuple[int, int]], progress: Progress
) -> Iterator[DetectorResult]:
    """The result for each stretch in turn, from one decode of the footage around them."""
    damaged = footage.damaged
    with FrameReader(footage.path, footage.index) as reader:
        detector = StreamingDetector(footage, reader.picture.colour, stretches)
        for done, number in enumerate(detector.wanted):
            progress(done / len(detector.wanted))
            yield from detector.feed(number, reader.decoded(number), number in damaged)
