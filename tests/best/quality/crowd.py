"""Simulated people on made-up fish."""

from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_video

FISH = [swim(y=30 * row) for row in range(8)]


def junk(count=8):
    return [swim(x=200, y=30 * row) for row in range(count)]


def gold_video(project, name="checked"):
    """Careful marks every fish, lazy a quarter, and the two spammers nothing but the same junk."""
    video = make_video(project, name)
    submit(video, "reference", *FISH, gold=True)
    submit(video, "careful", *FISH)
    submit(video, "lazy", *FISH[:2])
    for spammer in ("spam-1", "spam-2"):
        submit(video, spammer, *junk())
    return video


def open_video(project, name="open"):
    """On its own, the two spammers outvote the careful person."""
    video = make_video(project, name)
    submit(video, "careful", FISH[0])
    for spammer in ("spam-1", "spam-2"):
        submit(video, spammer, swim(x=200 + (spammer == "spam-1")))
    return video
