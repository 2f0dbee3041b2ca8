"""Simulated players, whose plays are stored as real ones are."""

import numpy as np

from annotator.clicks.services import store_play
from annotator.core.annotation import Annotation, Coverage
from annotator.core.demo.annotators import PLAYER_PROFILES, simulate_play
from annotator.projects.models import User


def simulate_players(video, *fish, seeds=range(8), profile="careful", step=2):
    """One play each, by guests with no membership."""
    truth = Annotation(fish, Coverage.whole(video.frame_count))
    shown, stored = np.arange(0, video.frame_count, step), []
    for seed in seeds:
        user, _ = User.objects.get_or_create(username=f"simulated-{seed}", is_simulated=True)
        play = simulate_play(truth, shown, 5, (video.width, video.height), PLAYER_PROFILES[profile], seed)
        stored.append(store_play(video, user, play.shown, play.rate, play.frames, play.points))
    return stored
