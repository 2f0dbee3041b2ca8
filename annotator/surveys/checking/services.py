"""Confirming, correcting and sending back a MaxN frame. Corrections become rulings, so they change the best
ground truth and nobody's work.

Every call takes a key that its sender made. A second call with the same key changes nothing.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils import timezone

from annotator.best.models import BestGroundTruth, Ruling, RulingVerdict
from annotator.best.review.services import UNCHANGED, give_ruling, withdraw_ruling
from annotator.best.selectors import current_version
from annotator.comments.services import NewComment, send_back_to_markers
from annotator.core.annotation import Track
from annotator.core.attributes import AppliesTo, AttributeRole
from annotator.core.errors import InputError
from annotator.core.survey.checks import CheckVerdict
from annotator.projects.attributes import life_stages
from annotator.projects.models import Attribute, User
from annotator.surveys.checking import selectors
from annotator.surveys.checking.selectors import FishOnFrame
from annotator.surveys.models import Check
from annotator.videos.models import Video, VideoState

FRAME_HAS_CHANGED = "The fish on this frame changed while you were looking. Check it again."


@dataclass(frozen=True)
class FishCorrection:
    """One fish as it should be. A count of 0 says that it is not a fish."""

    box: list[float]
    added: bool
    taxon: int | None
    stage: str
    count: int


@dataclass(frozen=True)
class CheckerNote:
    """What goes back to the people who counted. It is on the fish at `box`, or else on that place."""

    text: str
    frame: int
    box: list[float] | None = None


@transaction.atomic
def check_frame(
    video: Video,
    checker: User,
    *,
    key: str,
    frame: int,
    taxon: int | None,
    seen: Mapping[str, int],
    corrections: Sequence[FishCorrection] = (),
    note: CheckerNote | None = None,
) -> Check:
    """Say that a frame's fish of one taxon are right, once corrected. With a note, send them back instead.

    `seen` is the fish that the checker was shown, by stage. A check of fish that have changed since is kept
    and vouches for nothing, but corrections to them are refused.
    """
    Video.objects.select_for_update(no_key=True).get(pk=video.pk)
    if repeated := video.maxn_checks.filter(key=key).first():
        return repeated
    best = _version_to_check(video, frame, taxon)
    everybody = selectors.fish_on_frame(best, frame, life_stages(video.project_id))
    fish = [each for each in everybody if each.track.taxon_id == taxon]
    if selectors.counted_alone(fish, video.ground_truths.filter(author=checker).values_list("pk", flat=True)):
        raise InputError("You counted these fish yourself. A check takes a second person.")

    verdict, left, rulings = CheckVerdict.CONFIRMED, +Counter(seen), []
    if note:
        verdict = CheckVerdict.SENT_BACK
        there = (each.track for each in everybody if note.frame == frame and each.box == note.box)
        comment = NewComment(key, note.text, note.frame, note.box)
        send_back_to_markers(video, checker, comment, next(there, None))
    elif corrections:
        if left != +selectors.count_by_stage(fish) or selectors.awaits_merge(best, frame, taxon):
            raise InputError(FRAME_HAS_CHANGED)
        correcting = _FrameCorrector(video, checker, frame, taxon, everybody)
        rulings = [ruling.pk for each in corrections if (ruling := correcting.apply(each))]
        verdict, left = CheckVerdict.CORRECTED if rulings else verdict, +correcting.fish_by_stage
    return video.maxn_checks.create(
        key=key,
        checker=checker,
        frame=frame,
        taxon_id=taxon,
        verdict=verdict.value,
        before=sum(seen.values()),
        fish=left,
        rulings=rulings,
    )


def _version_to_check(video: Video, frame: int, taxon: int | None) -> BestGroundTruth:
    if video.state != VideoState.READY:
        raise InputError(f"{video.name} has no footage to check against.")
    if frame >= video.frame_count:
        raise InputError(f"{video.name} has no frame {frame}.")
    if taxon is not None and not video.project.taxa.filter(pk=taxon).exists():
        raise InputError("That species is no longer in this project's list.")
    if (best := current_version(video)) is None:
        raise InputError(f"Nobody has submitted work on {video.name}.")
    return best


class _FrameCorrector:
    """Turns corrections on one frame into rulings, and counts the fish of one taxon that they leave."""

    def __init__(
        self, video: Video, checker: User, frame: int, taxon: int | None, everybody: Sequence[FishOnFrame]
    ) -> None:
        self.video, self.checker, self.frame, self.taxon = video, checker, frame, taxon
        self.uncorrected = list(everybody)
        self.fish_by_stage = selectors.count_by_stage(f for f in everybody if f.track.taxon_id == taxon)
        self.life_stage = Attribute.objects.filter(
            project=video.project_id, role=AttributeRole.LIFE_STAGE.value
        ).first()
        self.added: list[Track] = []

    def apply(self, right: FishCorrection) -> Ruling | None:
        """The ruling, or None if the fish is already so."""
        if right.taxon == self.taxon:
            self.fish_by_stage[right.stage] += right.count
        if right.added:
            return self._add(right) if right.count else None
        fish = self._take_fish_at(right.box)
        if fish.track.taxon_id == self.taxon:
            self.fish_by_stage[fish.stage] -= fish.count
        if not right.count:
            return self._rule(RulingVerdict.REJECT, frame=self.frame, box=fish.box)
        changes = self._stage_change(right.stage, fish) if right.stage != fish.stage else {}
        changes |= {"count": right.count} if right.count != fish.count else {}
        renames = right.taxon != fish.track.taxon_id
        if not (changes or renames):
            return None
        # A name and a track's stage belong to the whole fish. The rest changes on this frame alone.
        return self._rule(
            RulingVerdict.RENAME if renames else RulingVerdict.CORRECT,
            **{"frame": self.frame, "box": fish.box, "start": self.frame, "stop": self.frame + 1},
            taxon=right.taxon if renames else UNCHANGED,
            **changes,
        )

    def _take_fish_at(self, box: list[float]) -> FishOnFrame:
        there = [each for each in self.uncorrected if each.box == box]
        if len(there) > 1:  # a ruling knows its fish only by where it is
            raise InputError("Two marks lie exactly on each other there. Send that fish back instead.")
        if not there:
            raise InputError(FRAME_HAS_CHANGED)
        self.uncorrected.remove(there[0])
        return there[0]

    def _add(self, right: FishCorrection) -> Ruling:
        # Everything is stated, since the mark may bring back a fish that was voted down or rejected.
        ruling = self._rule(
            RulingVerdict.EDIT,
            keyframes=[{"frame": self.frame, "box": right.box}],
            also_added=self.added,
            taxon=right.taxon,
            count=right.count,
            **(self._stage_change(right.stage, None) if self.life_stage or right.stage else {}),
        )
        self.added.append(Track.of([self.frame], [right.box]))
        return ruling

    def _stage_change(self, stage: str, fish: FishOnFrame | None) -> dict[str, Any]:
        defined = self.life_stage
        if defined is None or stage not in ("", *defined.definition.choices):
            raise InputError("That life stage is no longer one of this project's.")
        change, of_track = {defined.key: stage or None}, defined.applies_to == AppliesTo.TRACK
        return {
            "attributes": change if of_track or not stage else None,
            "object_attributes": change if not of_track or (fish and fish.has_own_stage) else None,
        }

    def _rule(self, verdict: str, **given: Any) -> Ruling:
        return give_ruling(self.video, self.checker, verdict, **given)


@transaction.atomic
def withdraw_check(video: Video, user: User, key: str) -> None:
    """Take a check back with its corrections. One that was refused is not there, which is no fault."""
    check = video.maxn_checks.select_for_update(of=["self"]).filter(key=key, withdrawn_at=None).first()
    if check is None:
        return
    if check.verdict == CheckVerdict.SENT_BACK:
        raise InputError("The note has been sent. Resolve it among the comments, or check the frame again.")
    for ruling in video.rulings.filter(pk__in=check.rulings):
        withdraw_ruling(ruling, user)
    check.withdrawn_at = timezone.now()
    check.save(update_fields=["withdrawn_at"])
