"""Review's part in building a version: rulings and gold go in, and the gold's copies follow the result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from django.db import transaction

from annotator.best import inputs
from annotator.best.review import store
from annotator.best.store import without_vote
from annotator.core.annotation import Annotation, Coverage, Marking, clip_tracks
from annotator.core.consensus import (
    Consensus,
    FusedTrack,
    Opinion,
    SkillRecord,
    measure_skill_records,
    rulings,
)
from annotator.core.consensus.crop_names import IdentifiedCrop, name_fish_from_crops
from annotator.core.consensus.fusion import Fusion
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.groundtruth.store import (
    discard_ground_truths,
    publish_ground_truths,
    read_submission,
    write_ground_truth,
)
from annotator.projects.models import User
from annotator.projects.taxa import taxon_ancestry, taxon_names
from annotator.videos.models import Video


def apply_review(
    video: Video, consensus: Consensus, review: inputs.ReviewInputs
) -> rulings.ReviewedConsensus:
    """Apply the video's rulings and gold stretches to the consensus."""
    if not review:
        return rulings.apply_rulings(consensus)
    names = taxon_names(video.project_id)
    given = [store.read_ruling(row, names) for row in video.rulings.filter(pk__in=review.get("rulings", []))]
    stretches = video.gold_stretches.filter(pk__in=review.get("gold", []))
    gold = [
        rulings.VouchedStretch(store.unpack_with_taxon_names(row.packed, names), row.last_ruling)
        for row in stretches
    ]
    return rulings.apply_rulings(consensus, given, gold, frames_are_linked=video.frames_are_linked)


def apply_species_votes(
    video: Video,
    reviewed: rulings.ReviewedConsensus,
    review: inputs.ReviewInputs,
    opinions: Sequence[Opinion],
) -> list[FusedTrack]:
    """The fish that are kept, named with the help of the votes on their crops."""
    names = taxon_names(video.project_id)
    crops = [
        IdentifiedCrop(frame, box, [names[pk] for pk in taxa], confidence, by_expert)
        for frame, box, taxa, confidence, by_expert in review["species"]
    ]
    return name_fish_from_crops(
        reviewed, crops, {each.key for each in opinions if each.gold}, taxon_ancestry(video.project)
    )


def as_gold(annotation: Annotation) -> Annotation:
    """The annotation as gold: every fish counts as marked, and the figures of the vote are dropped."""
    tracks = tuple(map(without_vote, annotation.tracks))
    return replace(annotation, tracks=tracks, marking=Marking.EVERY_FISH, watched_only=Coverage())


def write_gold(video: Video, annotation: Annotation, expert: User) -> GroundTruth:
    first, last = annotation.coverage.ranges[0][0], annotation.coverage.ranges[-1][1] - 1
    name = f"reviewed, frames {first} to {last}"
    return write_ground_truth(
        video, annotation, author=expert, kind=GroundTruthKind.IMPORTED, submitted=True, gold=True, name=name
    )


def update_gold_copies(video: Video, result: Annotation, review: inputs.ReviewInputs) -> bool:
    """Copy each gold stretch afresh if later rulings have changed it. Returns whether any was copied."""
    changed = False
    for stretch in video.gold_stretches.filter(pk__in=review.get("gold", [])).select_related("ground_truth"):
        later = video.rulings.filter(pk__in=review.get("rulings", []), pk__gt=stretch.last_ruling)
        followed = sorted(
            later.filter(start__lt=stretch.stop, stop__gt=stretch.start).values_list("pk", flat=True)
        )
        if followed == stretch.followed:
            continue
        vouched, old = (
            store.unpack_with_taxon_names(stretch.packed, taxon_names(video.project_id)),
            stretch.ground_truth,
        )
        tracks = clip_tracks(result.tracks, Coverage.span(stretch.start, stretch.stop) & vouched.coverage)
        new = write_gold(video, as_gold(replace(vouched, tracks=tracks)), stretch.expert)
        with transaction.atomic():
            same = video.gold_stretches.filter(pk=stretch.pk, ground_truth=old)
            swapped = inputs.review_inputs(video) == review and same.update(
                ground_truth=new, followed=followed
            )
            if swapped:
                publish_ground_truths([new])
                # A fork must stay known as a copy of gold, which cannot be shared.
                GroundTruth.with_hidden.filter(derived_from=old).update(derived_from=new)
        discard_ground_truths([old if swapped else new])
        changed |= bool(swapped)
    return changed


def measure_against_gold(
    video: Video, submitted: Sequence[GroundTruth], fusion: Fusion, found: Mapping[str, SkillRecord]
) -> Mapping[str, SkillRecord]:
    """Measure people against the gold stretches. A stretch judges only those whose work is not in it."""
    stretches = list(video.gold_stretches.select_related("ground_truth__video").defer("packed"))
    people: dict[tuple[GroundTruth, ...], list[str]] = {}
    for row in submitted:
        if judges := tuple(each.ground_truth for each in stretches if row.author_id not in each.made_from):
            people.setdefault(judges, []).append(inputs.voter_key(row))
    found = dict(found)
    for judges, judged in people.items():
        gold = [Opinion(str(g.pk), f"#{g.pk}", read_submission(g), gold=True) for g in judges]
        measured = measure_skill_records([*fusion.marks.opinions, *gold], fusion.memo)
        found |= {name: record for name, record in measured.items() if name in judged}
    return found
