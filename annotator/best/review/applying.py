"""Review's part in building a version: rulings and gold go in, and the gold's copies follow the result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from django.db import transaction

from annotator.best import inputs
from annotator.best.review import store
from annotator.best.store import without_vote
from annotator.core.annotation import Annotation, Marking, clip_tracks
from annotator.core.consensus import Consensus, FusedTrack, Opinion, Record, records, rulings
from annotator.core.consensus.fusion import Fusion
from annotator.core.consensus.identified import Identified, name_fish
from annotator.core.coverage import Coverage
from annotator.groundtruth.models import GroundTruth, Kind
from annotator.groundtruth.store import discard, publish, read_submitted, write
from annotator.projects.ancestry import ancestry
from annotator.projects.models import User
from annotator.projects.taxa import taxon_names
from annotator.videos.models import Video


def apply(video: Video, consensus: Consensus, review: inputs.Review) -> rulings.Reviewed:
    """Apply the video's rulings and gold stretches to the consensus."""
    if not review:
        return rulings.apply(consensus)
    names = taxon_names(video.project_id)
    given = [store.read_ruling(row, names) for row in video.rulings.filter(pk__in=review.get("rulings", []))]
    stretches = video.gold_stretches.filter(pk__in=review.get("gold", []))
    gold = [rulings.Gold(store.unpack(row.packed, names), row.last_ruling) for row in stretches]
    return rulings.apply(consensus, given, gold)


def with_species(
    video: Video, reviewed: rulings.Reviewed, review: inputs.Review, opinions: Sequence[Opinion]
) -> list[FusedTrack]:
    """The fish that are kept, named with the help of the votes on their crops."""
    names = taxon_names(video.project_id)
    crops = [
        Identified(frame, box, [names[pk] for pk in taxa], confidence, by_expert)
        for frame, box, taxa, confidence, by_expert in review["species"]
    ]
    return name_fish(reviewed, crops, {each.key for each in opinions if each.gold}, ancestry(video.project))


def as_gold(annotation: Annotation) -> Annotation:
    """The annotation as gold: every fish counts as marked, and the figures of the vote are dropped."""
    tracks = tuple(map(without_vote, annotation.tracks))
    return replace(annotation, tracks=tracks, marking=Marking.EVERY_FISH, watched_only=Coverage())


def write_gold(video: Video, annotation: Annotation, expert: User) -> GroundTruth:
    first, last = annotation.coverage.ranges[0][0], annotation.coverage.ranges[-1][1] - 1
    name = f"reviewed, frames {first} to {last}"
    return write(video, annotation, author=expert, kind=Kind.IMPORTED, submitted=True, gold=True, name=name)


def update_gold(video: Video, result: Annotation, review: inputs.Review) -> bool:
    """Copy each gold stretch afresh if later rulings have changed it. Returns whether any was copied."""
    changed = False
    for stretch in video.gold_stretches.filter(pk__in=review.get("gold", [])).select_related("ground_truth"):
        later = video.rulings.filter(pk__in=review.get("rulings", []), pk__gt=stretch.last_ruling)
        followed = sorted(
            later.filter(start__lt=stretch.stop, stop__gt=stretch.start).values_list("pk", flat=True)
        )
        if followed == stretch.followed:
            continue
        vouched, old = store.unpack(stretch.packed, taxon_names(video.project_id)), stretch.ground_truth
        tracks = clip_tracks(result.tracks, Coverage.span(stretch.start, stretch.stop) & vouched.coverage)
        new = write_gold(video, as_gold(replace(vouched, tracks=tracks)), stretch.expert)
        with transaction.atomic():
            same = video.gold_stretches.filter(pk=stretch.pk, ground_truth=old)
            swapped = inputs.review_of(video) == review and same.update(ground_truth=new, followed=followed)
            if swapped:
                publish([new])
                # A fork must stay known as a copy of gold, which cannot be shared.
                GroundTruth.with_hidden.filter(derived_from=old).update(derived_from=new)
        discard([old if swapped else new])
        changed |= bool(swapped)
    return changed


def measured_by_gold(
    video: Video, submitted: Sequence[GroundTruth], fusion: Fusion, found: Mapping[str, Record]
) -> Mapping[str, Record]:
    """Measure people against the gold stretches. A stretch judges only those whose work is not in it."""
    stretches = list(video.gold_stretches.select_related("ground_truth__video").defer("packed"))
    people: dict[tuple[GroundTruth, ...], list[str]] = {}
    for row in submitted:
        if judges := tuple(each.ground_truth for each in stretches if row.author_id not in each.made_from):
            people.setdefault(judges, []).append(inputs.person(row))
    found = dict(found)
    for judges, judged in people.items():
        gold = [Opinion(str(g.pk), f"#{g.pk}", read_submitted(g), gold=True) for g in judges]
        measured = records([*fusion.marks.opinions, *gold], fusion.memo)
        found |= {name: record for name, record in measured.items() if name in judged}
    return found
