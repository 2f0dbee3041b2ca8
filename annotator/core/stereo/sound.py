"""Finds the moments that two cameras' files share, from what both heard.

Two housings colour a sound differently, so it is the changes in loudness that are compared.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from scipy.signal import fftconvolve

from annotator.core.progress import Progress, no_progress
from annotator.core.video.decoder import VideoDecoder, open_video

Loudness = NDArray[np.float32]  # a value for each step, from the video's first frame

SAMPLE_RATE = 8000
STEPS_A_SECOND = 250
OWN_NOISE_SECONDS = 1  # at each end of a file, where a camera hears its own button and beep
BACKGROUND_SECONDS = 0.1  # slower changes are the camera's automatic gain
PIECE_SECONDS = 120  # over which two cameras' clocks drift by about a step
PIECE_EVERY_SECONDS = 300
PEAK_SECONDS = 0.1
EVENT_SECONDS = 0.5  # one knock, with its echo
MIN_SCORE = 8  # standard deviations. The best of an hour's chance alignments scores about 5.
MIN_SCORE_WITHOUT_LOUDEST = 4  # any knock matches any other, so one alone proves nothing
MIN_LEAD = 1.3  # over the next best alignment, which a regular beat brings level
_STEP = SAMPLE_RATE // STEPS_A_SECOND
_MAX_GAP_SECONDS = 60


class SoundMatch(NamedTuple):
    """One instant, in seconds from the first frame of each file."""

    left: float
    right: float
    score: float


def read_loudness(path: Path, progress: Progress = no_progress) -> Loudness:
    """The changes in a video's loudness. It is empty if the file has no sound."""
    with open_video(path) as video:
        energies, rest, seconds = [np.empty(0, np.float32)], np.empty(0, np.float32), 0.0
        for samples in _samples(video):
            rest = np.concatenate([rest, samples])
            if len(rest) >= SAMPLE_RATE:
                whole, rest = np.split(rest, [len(rest) // _STEP * _STEP])
                energies.append(step_energies(whole))
                seconds += len(whole) / SAMPLE_RATE
                progress(min(1, seconds / (video.declared_seconds or np.inf)))
    return loudness_changes(np.concatenate(energies))


def _samples(video: VideoDecoder) -> Iterator[NDArray[np.float32]]:
    """Mono sound from the instant of the first picture, with silence where the file has none."""
    streams = [stream for stream in video.container.streams.audio if stream.codec_context]
    if not streams:
        return
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    due, surplus = (video.stream.start_time or 0) * video.tick, 0
    try:
        for packet in video.container.demux(streams[0]):
            try:
                frames = streams[0].decode(packet)
            except av.InvalidDataError:
                continue
            for frame in frames:
                late = 0 if frame.time is None else frame.time - due
                if 1 / STEPS_A_SECOND < abs(late) < _MAX_GAP_SECONDS:
                    yield np.zeros(max(0, round(late * SAMPLE_RATE)), np.float32)
                    surplus += max(0, round(-late * SAMPLE_RATE))
                    due += late
                due += frame.samples / frame.sample_rate
                for block in resampler.resample(frame):
                    samples = np.asarray(block.to_ndarray()[0], np.float32)
                    yield samples[surplus:]
                    surplus = max(0, surplus - len(samples))
    except (av.FFmpegError, ValueError):
        return  # the file is cut short, or its sound changes format: what came before will do


def step_energies(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """Taking differences first leaves out rumble, and keeps clicks."""
    return np.square(np.diff(np.nan_to_num(samples).reshape(-1, _STEP))).mean(axis=1)


def loudness_changes(energies: NDArray[np.float32]) -> Loudness:
    if not energies.any():
        return np.empty(0, np.float32)
    levels = np.log(np.maximum(energies, 0.1 * np.median(energies[energies > 0])))
    changes = levels - uniform_filter1d(levels, round(BACKGROUND_SECONDS * STEPS_A_SECOND))
    edge = OWN_NOISE_SECONDS * STEPS_A_SECOND
    changes[:edge] = changes[-edge:] = 0
    return changes


def piece_starts(loudness: Loudness) -> range:
    """The steps at which a long file is matched afresh, so that drift is followed."""
    return range(0, len(loudness), PIECE_EVERY_SECONDS * STEPS_A_SECOND)


def match_piece(left: Loudness, start: int, right: Loudness) -> SoundMatch | None:
    """Where the right file has the left one's piece that starts at this step. None unless it is sure."""
    piece = left[start : start + PIECE_SECONDS * STEPS_A_SECOND]
    if not (piece.any() and right.any()):
        return None
    scores = fftconvolve(right, piece[::-1])
    peak = int(scores.argmax())
    shift = peak - (len(piece) - 1)
    first, stop = max(0, -shift), min(len(piece), len(right) - shift)
    ours, theirs = piece[first:stop], right[first + shift : stop + shift]
    span = round(EVENT_SECONDS * STEPS_A_SECOND)
    loudest = int((ours * theirs).argmax())
    others = np.abs(np.arange(len(ours)) - loudest) > span
    score = _agreement(ours, theirs)
    near = round(PEAK_SECONDS * STEPS_A_SECOND)
    next_best = np.delete(scores, np.s_[max(0, peak - near) : peak + near]).max(initial=0)
    if (
        score < MIN_SCORE
        or scores[peak] < MIN_LEAD * next_best
        or _agreement(ours[others], theirs[others]) < MIN_SCORE_WITHOUT_LOUDEST
    ):
        return None
    at = first + loudest
    return SoundMatch((start + at) / STEPS_A_SECOND, (at + shift) / STEPS_A_SECOND, score)


def _agreement(one: Loudness, other: Loudness) -> float:
    """Their correlation, in standard deviations of what unrelated noise would give."""
    spread = float(np.linalg.norm(one) * np.linalg.norm(other))
    return float(one @ other) / spread * len(one) ** 0.5 if spread else 0.0
