"""What a video's pixel values mean, and the one conversion of them to the colours that everything shows.

Stills, crops, thumbnails, games, models and the playback copy all get 8-bit pictures of ordinary range (SDR)
with BT.709's primaries. Checksums are taken before this step, so they do not depend on it.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import av
import numpy as np
from av.video import VideoFrame
from av.video.codeccontext import VideoCodecContext
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

# A PyAV from version 17 on converts a frame on every core unless told otherwise.
ONE_THREAD: dict[str, Any] = {"threads": 1} if int(av.__version__.partition(".")[0]) >= 17 else {}

# The code points of ITU-T H.273, which FFmpeg uses. Matrices, primaries and transfers share the first three.
BT709, UNSPECIFIED, BT2020 = 1, 2, 9
BT601 = 5
SRGB, PQ, HLG = 13, 16, 18
DISPLAY_P3 = 12
# FFmpeg's ranges: 16 to 235, and 0 to 255.
LIMITED, FULL = 1, 2

# Each matrix that a file may state, as the one that FFmpeg's scaler converts it with.
_MATRICES = {BT709: BT709, 4: BT601, BT601: BT601, 6: BT601, 7: 7, BT2020: BT2020, 10: BT2020}
# Transfers that a browser shows as they are: BT.709, BT.601 and sRGB.
_PLAIN_TRANSFERS = (BT709, UNSPECIFIED, 6, SRGB)
# Linear light in wider primaries, to BT.709's. The first is from ITU-R BT.2407.
_TO_BT709 = {
    BT2020: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    DISPLAY_P3: [[1.2249, -0.2249, 0.0], [-0.0421, 1.0421, 0.0], [-0.0196, -0.0786, 1.0982]],
}
_HD_WIDTH, _SD_HEIGHT = 1280, 576


@dataclass(frozen=True)
class Colour:
    """How a video's pixels are to be read, with the usual meaning filled in where the file is silent."""

    matrix: int
    transfer: int
    primaries: int
    stated: bool  # whether the file itself names the matrix

    @classmethod
    def of(cls, frame: VideoFrame, codec: VideoCodecContext) -> Self:
        """From a video's first frame, and the codec that decoded it."""
        transfer, primaries = codec.color_trc, codec.color_primaries
        hdr = transfer in (PQ, HLG)
        high_definition = max(frame.width, frame.height) >= _HD_WIDTH or (
            min(frame.width, frame.height) > _SD_HEIGHT
        )
        usual = BT2020 if hdr or primaries == BT2020 else BT709 if high_definition else BT601
        matrix = _MATRICES.get(frame.colorspace, usual)
        if primaries == UNSPECIFIED and (hdr or matrix == BT2020):
            primaries = BT2020
        return cls(matrix, transfer, primaries, frame.colorspace in _MATRICES)

    @property
    def needs_mapping(self) -> bool:
        """Whether it holds brighter or purer colours than an ordinary screen shows."""
        return self.transfer in (PQ, HLG) or self.primaries in _TO_BT709

    @property
    def browsers_agree(self) -> bool:
        """Whether a browser that plays the original shows these colours. Each guesses at missing tags."""
        return (
            self.stated
            and self.matrix in (BT709, BT601)
            and self.transfer in _PLAIN_TRANSFERS
            and self.primaries in (BT709, UNSPECIFIED)
        )

    @property
    def copy_matrix(self) -> int:
        """The matrix of `ColourConverter.to_yuv`'s frames."""
        return BT601 if self.matrix == BT601 and not self.needs_mapping else BT709

    def tag_encoder(self, encoder: VideoCodecContext) -> None:
        """Describe `to_yuv`'s frames so that a browser shows them as it shows a JPEG of the same frame."""
        encoder.colorspace, encoder.color_range = self.copy_matrix, LIMITED
        encoder.color_primaries, encoder.color_trc = BT709, SRGB


class ColourConverter:
    """Converts the decoded frames of one video, on one thread. A `size` is a (width, height) to scale to."""

    def __init__(self, colour: Colour) -> None:
        self._colour = colour
        # A scaler is set up anew whenever its formats change, so each kind of conversion has its own.
        self._rgb_scaler, self._yuv_scaler = VideoReformatter(), VideoReformatter()

    @classmethod
    def for_copy(cls, colour: Colour) -> Self:
        """A converter of the frames that `to_yuv` makes from a video of this colour."""
        return cls(Colour(colour.copy_matrix, SRGB, BT709, stated=True))

    def to_rgb(self, frame: VideoFrame, size: tuple[int, int] | None = None) -> NDArray[np.uint8]:
        """A (height, width, 3) array that the caller may keep and change."""
        layout = "rgb48le" if self._colour.needs_mapping else "rgb24"
        # RGB has no matrix, but an old PyAV heeds the source's only if the two differ.
        rgb = self._scale(self._rgb_scaler, frame, size, layout, BT601, FULL)
        if self._colour.needs_mapping:
            return _map_to_screen(np.asarray(rgb.to_ndarray(), np.uint16), self._colour)
        return np.array(rgb.to_ndarray(), np.uint8, order="C", copy=True if rgb is frame else None)

    def to_yuv(self, frame: VideoFrame, size: tuple[int, int] | None = None) -> VideoFrame:
        """An 8-bit 4:2:0 frame of limited range, for an encoder. It may be `frame` itself."""
        if self._colour.needs_mapping or self._colour.matrix != self._colour.copy_matrix:
            frame = VideoFrame.from_ndarray(self.to_rgb(frame, size), "rgb24")
        yuv = self._scale(self._yuv_scaler, frame, size, "yuv420p", self._colour.copy_matrix, LIMITED)
        if yuv is not frame:  # an old PyAV leaves the source's tags on it
            yuv.colorspace, yuv.color_range = self._colour.copy_matrix, LIMITED
        return yuv

    def _scale(
        self,
        scaler: VideoReformatter,
        frame: VideoFrame,
        size: tuple[int, int] | None,
        layout: str,
        matrix: int,
        value_range: int,
    ) -> VideoFrame:
        width, height = size or (frame.width, frame.height)
        is_rgb = frame.format.is_rgb or frame.format.has_palette
        # Files of grey alone use every value, unless they say otherwise.
        is_grey = frame.format.name.startswith(("gray", "ya", "mono"))
        is_full = is_rgb or frame.color_range == FULL or frame.format.name.startswith("yuvj")
        return scaler.reformat(
            frame,
            width,
            height,
            layout,
            src_colorspace=matrix if is_rgb else self._colour.matrix,
            dst_colorspace=matrix,
            src_color_range=FULL if is_full or (is_grey and frame.color_range != LIMITED) else LIMITED,
            dst_color_range=value_range,
            interpolation="AREA" if size else "BILINEAR",
            **ONE_THREAD,
        )


SCREEN_GAMMA = 2.4  # ITU-R BT.1886
WHITE_NITS = 203  # where HDR puts the white of an ordinary picture, by ITU-R BT.2408
HLG_PEAK_NITS, HLG_GAMMA = 1000, 1.2  # ITU-R BT.2100's reference display
HLG_A, HLG_B, HLG_C = 0.17883277, 0.28466892, 0.55991073
PQ_PEAK_NITS = 10_000
PQ_M1, PQ_M2, PQ_C1, PQ_C2, PQ_C3 = 0.1593017578125, 78.84375, 0.8359375, 18.8515625, 18.6875
KNEE = 0.6  # the share of white above which highlights are squeezed, so that they keep their detail
_TOP = 2**16 - 1
_BAND_ROWS = 32  # are mapped at a time, which keeps the work in the processor's cache


def _map_to_screen(signal: NDArray[np.uint16], colour: Colour) -> NDArray[np.uint8]:
    """Map 16-bit RGB of high range or wide gamut to the screen's.

    The curve is fixed, so a fish keeps its colour whatever else is in the picture.
    """
    import cv2  # only such footage needs it, and it is slow to import

    to_light, to_screen = _light_table(colour.transfer), _screen_table()
    gamut = np.array(_TO_BT709.get(colour.primaries, np.eye(3)), np.float32)
    pixels = np.empty(signal.shape, np.uint8)
    for top in range(0, len(signal), _BAND_ROWS):
        band = slice(top, top + _BAND_ROWS)
        light = cv2.transform(to_light.take(signal[band]), gamut)  # clips what the screen cannot show
        pixels[band] = to_screen.take(np.asarray(light, np.uint16))
    return pixels


@cache
def _light_table(transfer: int) -> NDArray[np.uint16]:
    """For each 16-bit value of a channel, its linear light, with the screen's white at the top."""
    signal = np.linspace(0, 1, _TOP + 1)
    if transfer == HLG:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - HLG_C) / HLG_A) + HLG_B) / 12)
        light = _squeeze_highlights(HLG_PEAK_NITS * scene**HLG_GAMMA / WHITE_NITS)
    elif transfer == PQ:
        root = signal ** (1 / PQ_M2)
        share = (np.maximum(root - PQ_C1, 0) / (PQ_C2 - PQ_C3 * root)) ** (1 / PQ_M1)
        light = _squeeze_highlights(PQ_PEAK_NITS * share / WHITE_NITS)
    else:
        light = signal**SCREEN_GAMMA
    return np.rint(light * _TOP).astype(np.uint16)


def _squeeze_highlights(light: NDArray[np.float64]) -> NDArray[np.float64]:
    """Leave light under the knee as it is, and bend all above it smoothly towards 1."""
    over = np.maximum(light - KNEE, 0)
    return np.minimum(light, KNEE) + over / (1 + over / (1 - KNEE))


@cache
def _screen_table() -> NDArray[np.uint8]:
    return np.rint(255 * np.linspace(0, 1, _TOP + 1) ** (1 / SCREEN_GAMMA)).astype(np.uint8)
