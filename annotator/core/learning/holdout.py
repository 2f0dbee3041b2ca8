"""Which videos a model has seen, and which to keep from the next one so that it can be scored."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from annotator.core.splitting import recording_of, together
from annotator.core.video.identity import time_in_name

HELD_SHARE = 0.15  # of the boxes: enough to stop at
MOST_HELD = 0.35  # of the boxes: too many to do without
MAX_HELD = 10  # recordings


@dataclass(frozen=True)
class Recording:
    """Videos that show the same fish, and so belong on one side of a split."""

    videos: tuple[int, ...]
    marks: frozenset[str]  # any one of these tells the recording, in any installation
    boxes: int

    def is_among(self, seen: Collection[str]) -> bool:
        return not self.marks.isdisjoint(seen)


@dataclass(frozen=True)
class Clip:
    video: int
    names: tuple[str, ...]  # its own and its file's, which still tells the recording after a renaming
    fingerprint: str
    deployment: str
    recorded_at: datetime | None
    boxes: int


def recordings_of(clips: Sequence[Clip]) -> list[Recording]:
    marks = [frozenset(map(mark, _signs(clip))) for clip in clips]
    parts = defaultdict(list)
    for n, group in enumerate(together(marks)):
        parts[group].append(n)
    return [
        Recording(
            tuple(clips[n].video for n in own),
            frozenset(each for n in own for each in marks[n]),
            sum(clips[n].boxes for n in own),
        )
        for own in parts.values()
    ]


def recording_numbers(clips: Sequence[Clip]) -> dict[int, int]:
    """By video: the place of its recording among `recordings_of`, without the cost of the marks."""
    groups = together([_signs(clip) for clip in clips])
    return {clip.video: group for clip, group in zip(clips, groups, strict=True)}


def _signs(clip: Clip) -> Iterator[str]:
    """Clips that have a sign in common are of one recording."""
    yield f"file {clip.fingerprint}" if clip.fingerprint else f"video {clip.deployment}/{clip.names[0]}"
    # A LifeCLEF name is the same everywhere and says all. Any camera may number its files as another did.
    names = dict.fromkeys(clip.names)
    lifeclef = any(map(time_in_name, names))
    for recording in filter(None, map(recording_of, names)):
        yield f"name {'' if lifeclef else clip.deployment}/{recording}"
    if clip.recorded_at and not lifeclef:
        yield f"start {clip.deployment}/{clip.recorded_at.timestamp()}"


def mark(text: str) -> str:
    """Short, and it gives away no name when a model is passed on."""
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def shuffled(recordings: Iterable[Recording]) -> list[Recording]:
    """In an order that owes nothing to names or dates, and that holds as recordings are added."""
    return sorted(recordings, key=lambda each: min(each.marks))


def held_out(recordings: Sequence[Recording], seen: Collection[str] = ()) -> list[Recording]:
    """Some of those with fish, but never all. `seen` is what the model in use learned from.

    It would be flattered by those, so they are held out only if there are no others.
    """
    with_fish = shuffled(each for each in recordings if each.boxes)
    if len(with_fish) < 2:
        return []
    candidates = [each for each in with_fish if not each.is_among(seen)] or with_fish
    total, held = sum(each.boxes for each in with_fish), 0
    chosen: list[Recording] = []
    for each in candidates:
        if held < HELD_SHARE * total and held + each.boxes <= MOST_HELD * total and len(chosen) < MAX_HELD:
            chosen.append(each)
            held += each.boxes
    return chosen or [min(candidates, key=lambda each: each.boxes)]


def fair_test(
    recordings: Sequence[Recording], seen: Collection[str], rival_seen: Collection[str]
) -> tuple[list[Recording], bool]:
    """Recordings that a model has not seen, and whether its rival has not seen them either."""
    unseen = shuffled(each for each in recordings if not each.is_among(seen))
    to_both = [each for each in unseen if not each.is_among(rival_seen)]
    for fair, chosen in ((True, to_both), (False, unseen)):
        if any(each.boxes for each in chosen):
            return sorted(chosen, key=lambda each: not each.boxes)[:MAX_HELD], fair
    return [], False
