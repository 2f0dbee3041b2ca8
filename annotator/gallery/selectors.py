"""Which proposals wait for whom, and what a person has marked already."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from django.db.models import CharField, Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Cast, Concat
from django.utils import timezone

from annotator.assist.models import Rejection
from annotator.core.annotation import Coverage
from annotator.gallery.models import DrawnFish, Page, Proposal, Tile
from annotator.gallery.own_fish import OwnFish, counted_frames, is_lone_dot
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind, Track
from annotator.groundtruth.services import free_ground_truths
from annotator.naming.access import videos_open_to_answers
from annotator.projects.access import require_role
from annotator.projects.models import Project, Role, User
from annotator.videos.models import COUNTED, Video
from annotator.work.selectors import tasks_under_way

HELD_FOR = timedelta(minutes=10)  # how long an open page keeps what is on it from other people


def _identity(video: str) -> Concat:
    """A proposal's video and lineage in one value. Two copies of one file have the same lineages."""
    return Concat(Cast(video, CharField()), Value(" "), "lineage", output_field=CharField())


def _among(rows: QuerySet[Track] | QuerySet[Rejection] | QuerySet[Tile], video: str) -> Q:
    return Q(identity__in=rows.annotate(identity=_identity(video)).values("identity"))


@dataclass(frozen=True)
class Pile:
    """The work that one person has before them. People share a project's work, unless they ask not to."""

    user: User
    project: Project
    video_id: int | None = None  # None is every video of a counted camera
    second_opinion: bool = False
    holding: Collection[int] = ()  # the pages that the person has open, or has skipped

    @property
    def videos(self) -> QuerySet[Video]:
        videos = videos_open_to_answers(self.user, self.project)
        return videos.filter(pk=self.video_id) if self.video_id else videos.filter(COUNTED)

    @cached_property
    def runs(self) -> QuerySet[GroundTruth]:
        runs = GroundTruth.objects.filter(video__in=self.videos, kind=GroundTruthKind.DETECTED)
        is_expert = require_role(self.user, self.project.pk, Role.ANNOTATOR) >= Role.EXPERT
        return runs if is_expert else runs.filter(shared=True)

    @property
    def own_work(self) -> QuerySet[GroundTruth]:
        return work_of_people(self.videos).filter(author=self.user)

    @property
    def others_work(self) -> QuerySet[GroundTruth]:
        """What this person need not do again. Gold is left out, since a gap would tell what it holds."""
        others = work_of_people(self.videos).filter(gold=False).exclude(author=self.user)
        return others.none() if self.second_opinion else others

    @property
    def pages_in_hand(self) -> QuerySet[Page]:
        """The open pages, whose tiles and stretches are not dealt again."""
        held = Q(user=self.user, pk__in=self.holding)
        if not self.second_opinion:
            held |= Q(dealt_at__gt=timezone.now() - HELD_FOR) & ~Q(user=self.user)
        return Page.objects.filter(held, project=self.project, answered=False)

    def waiting_proposals(self) -> QuerySet[Proposal]:
        """Those on open pages are included."""
        accepted = Track.objects.filter(
            Q(ground_truth__in=self.own_work)
            | Q(ground_truth__in=self.others_work.filter(submitted_revision__isnull=False))
        )
        rejected = Rejection.objects.filter(
            Q(ground_truth__in=self.own_work) | Q(ground_truth__in=self.others_work)
        )
        return (
            Proposal.objects.filter(run__in=self.runs)
            .alias(identity=_identity("run__video"))
            .exclude(_among(accepted.exclude(lineage=""), "ground_truth__video"))
            .exclude(_among(rejected, "ground_truth__video"))
            .exclude(marked_by=self.user)
        )

    def proposals_to_deal(self) -> QuerySet[Proposal]:
        in_hand = _among(Tile.objects.filter(page__in=self.pages_in_hand), "video")
        return self.waiting_proposals().exclude(in_hand).order_by("-worth", "pk")

    def waiting_drawn_fish(self) -> QuerySet[DrawnFish]:
        return DrawnFish.objects.filter(user=self.user, video__in=self.videos, answered=False)

    def count_waiting(self) -> int:
        return self.waiting_proposals().count() + self.waiting_drawn_fish().count()

    def count_videos_in_tasks(self) -> int:
        tasks = tasks_under_way(self.user).filter(stretch__video__project=self.project)
        return (tasks.filter(stretch__video=self.video_id) if self.video_id else tasks).count()

    def drafts(self) -> list[int]:
        """The ids of the person's ground truths whose fish may be neither dealt nor counted."""
        has_fish = Exists(Track.objects.filter(ground_truth=OuterRef("pk")))
        own = free_ground_truths(self.user).filter(has_fish, video__in=self.videos)
        return [each.pk for each in own if each.state == "draft"]


def work_of_people(videos: QuerySet[Video] | list[Video]) -> QuerySet[GroundTruth]:
    """The draft of a task is left out, since the task may have been skipped."""
    kinds = [GroundTruthKind.DRAWN, GroundTruthKind.IMPORTED]
    work = GroundTruth.objects.filter(video__in=videos, kind__in=kinds)
    return work.exclude(task_start__isnull=False, submitted_revision=None)


def unanswered_tiles(user: User, tiles: Sequence[Tile]) -> list[Tile]:
    """Those that this person has not accepted or rejected meanwhile, in the editor or another tab."""
    own = work_of_people([tile.video for tile in tiles]).filter(author=user)
    wanted = Q(ground_truth__in=own, lineage__in=[tile.lineage for tile in tiles])
    accepted = Track.objects.filter(wanted).values_list("ground_truth__video", "lineage")
    done = set(accepted.union(Rejection.objects.filter(wanted).values_list("ground_truth__video", "lineage")))
    return [tile for tile in tiles if (tile.video_id, tile.lineage) not in done]


def read_own_fish(user: User, video: Video, frames: Coverage) -> OwnFish:
    """The person's fish near these frames: in the ground truth that answers go to, and submitted."""
    own, current = OwnFish(), free_ground_truths(user).filter(video=video).last()
    [(start, stop)] = frames.hull.ranges
    for work in work_of_people([video]).filter(author=user, gold=False):
        submitted = store.read_submission(work) if work.submitted_revision is not None else None
        if submitted:
            own.closed |= (
                submitted.coverage if work.stretch else counted_frames(submitted, video.frames_are_linked)
            )
        if work == current:
            near = work.tracks.filter(first_frame__lt=stop, last_frame__gte=start).values_list(
                "key", flat=True
            )
            for track in store.read_ground_truth(work, list(near)).tracks:
                (own.dots if is_lone_dot(track) else own.tracks).append(track)
        elif submitted:
            own.tracks += submitted.tracks
    return own
