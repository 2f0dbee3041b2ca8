"""What the list of videos says about each one's fish, work and disputes. Higher apps supply the figures."""

from collections import defaultdict
from dataclasses import dataclass, field

from django.db.models import QuerySet

from annotator.core.annotation import Coverage
from annotator.projects.models import Project, Role, User
from annotator.videos.models import Video

FINISHED_SHARE = 0.99  # of the analysed frames, so that a last second that nobody saw leaves nothing open


@dataclass
class VideoFigures:
    """None means that a figure is not known, or is not for this user to see."""

    is_blind: bool = False  # the user has a blind task on it
    marked_fish: int | None = None  # the tracks in its best ground truth
    proposed_fish: int | None = None  # the detector's likely tracks
    disputes: int | None = None  # that are open
    people: set[int | None] = field(default_factory=set)  # who have submitted; None is the players
    has_drafts: bool = False
    watched: Coverage = field(default_factory=Coverage)  # in submitted work
    frame_count: int = 0
    analysed: Coverage = field(default_factory=Coverage)  # the frames that count in a sample

    @property
    def watched_share(self) -> float | None:
        """Of the frames that count, or of all its frames if none does."""
        wanted = self.analysed or Coverage.whole(self.frame_count)
        unseen = len(wanted | self.watched) - len(self.watched)
        return 1 - unseen / len(wanted) if wanted else None

    @property
    def work(self) -> str:
        """One of "finished", "started" and "waiting", or empty if there is nothing to do yet."""
        if (self.watched_share or 0) >= FINISHED_SHARE:
            return "finished"
        if self.people or self.has_drafts:
            return "started"
        return "waiting" if self.analysed else ""

    @property
    def fish_are_proposed(self) -> bool:
        """Whether `fish` is the detector's figure. People's stands once they have finished, or found more."""
        if self.proposed_fish is None or self.marked_fish is None:
            return self.proposed_fish is not None
        return self.work != "finished" and self.proposed_fish > self.marked_fish

    @property
    def fish(self) -> int | None:
        """It is never 0 unless people or the detector have been through all that counts."""
        if self.fish_are_proposed:
            return self.proposed_fish
        if self.marked_fish == 0 and self.work != "finished":
            return self.proposed_fish
        return self.marked_fish


@dataclass(frozen=True)
class FiguresRequest:
    project: Project
    user: User
    role: Role
    videos: QuerySet[Video]
    figures: defaultdict[int, VideoFigures] = field(default_factory=lambda: defaultdict(VideoFigures))
