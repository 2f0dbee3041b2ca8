"""The bonus level "follow a fish": the player's line is scored against a track, and stored as a play."""

import random
from base64 import b64encode
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from annotator.clicks.services import store_play
from annotator.core.errors import InputError
from annotator.core.geometry.boxes import box_centres
from annotator.videos.models import Video
from games.flash.bonus import rounds, rules
from games.flash.bonus.models import BonusKind
from games.flash.bonus.rounds import Json
from games.flash.clips import clip_pictures
from games.flash.models import Clip
from games.flash.rules.clips import ClipReference
from games.models import Session

CLIPS_SEARCHED, ENOUGH_SWIMS = 60, 30
# The ring's radius, as a share of the picture's longer side. It is the same for every fish, so that it
# reveals nothing about the box.
RING_RADIUS = 0.06
CLOCK_SLACK = 0.9
REMARKS = ((0.85, "Like its shadow!"), (0.5, "Good tracking."), (rules.WORTH_KEEPING, "It gave you a chase."))


@lru_cache(CLIPS_SEARCHED)
def _cached_swims(packed: bytes, size: tuple[int, int]) -> list[rules.Swim]:
    """Cached, because a crowd that began together reaches this level together and is dealt the same clips."""
    return rules.find_swims(ClipReference.unpack(packed), size)


def _choose_swim(session: Session) -> tuple[Clip, rules.Swim]:
    """Draw a swim, preferring those that the player has not followed before."""
    found: list[tuple[Clip, rules.Swim]] = []
    for clip in rounds.clips_with_fish(session.arcade.project_id)[:CLIPS_SEARCHED]:
        found += [
            (clip, swim) for swim in _cached_swims(bytes(clip.packed_reference), (clip.width, clip.height))
        ]
        if len(found) >= ENOUGH_SWIMS:
            break
    if not found:
        raise InputError("No fish on this reef swims far enough to follow just now.")
    followed = [each.key["boxes"] for each in session.bonus_rounds.filter(kind=BonusKind.FOLLOW)]
    found = [(clip, swim) for clip, swim in found if swim.boxes.tolist() not in followed] or found
    return random.choices(found, [swim.appeal for _, swim in found])[0]


def deal_follow_round(session: Session) -> Json:
    rounds.require_offer(session, BonusKind.FOLLOW)
    clip, swim = _choose_swim(session)
    jpegs = clip_pictures(clip, int(swim.positions[0]), len(swim.positions))
    key = {
        "videos": [clip.video_id],
        "frames": clip.cut.frames[swim.positions].tolist(),
        "boxes": swim.boxes.tolist(),
        "size": [clip.width, clip.height],
        "scale": rounds.scale_to_video(clip).tolist(),
    }
    x, y = box_centres(swim.boxes)[0].round()
    return {
        "round": rounds.begin_round(session, BonusKind.FOLLOW, key).pk,
        "pictures": [b64encode(each).decode() for each in jpegs],
        "rate": rules.follow_rate(len(jpegs)),
        "width": clip.width,
        "height": clip.height,
        "generated": clip.video.is_generated,
        "ring": {"x": x, "y": y, "radius": RING_RADIUS * max(clip.width, clip.height)},
    }


def answer_follow_round(session: Session, round_id: int, points: Sequence[Sequence[float] | None]) -> Json:
    def judge(key: Json, seconds: float) -> Json:
        frames = np.array(key["frames"])
        rate = rules.follow_rate(len(frames))
        if len(points) != len(frames):
            raise InputError(f"The line needs a point, or null, for each of the {len(frames)} pictures.")
        if seconds < CLOCK_SLACK * len(frames) / rate:
            return {"points": 0, "remark": rounds.TOO_QUICK, "near": [False] * len(frames)}
        line = np.array([point or (np.nan, np.nan) for point in points], dtype=np.float64)
        inside = ((line >= 0) & (line <= key["size"])).all(axis=1)
        line[~inside] = np.nan
        match, near = rules.line_match(line, np.array(key["boxes"]), key["size"])
        if match >= rules.WORTH_KEEPING:
            video, trail = Video.objects.get(pk=key["videos"][0]), line[inside] * key["scale"]
            store_play(video, session.user, frames, rate, frames[inside], trail, trail=True)
        remark = next((words for least, words in REMARKS if match >= least), "That one got away.")
        return {"points": rules.bonus_points(match), "remark": remark, "near": near.tolist()}

    return rounds.score_round(session, BonusKind.FOLLOW, round_id, judge)
