"""Disputes, rulings and gold stretches to and from the core's values.

What is packed holds taxon ids in place of names, so that it follows a renaming.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from annotator.best.models import BestGroundTruth, Dispute, Ruling
from annotator.core.annotation import Annotation, Coverage, Track
from annotator.core.consensus import disputes, rulings
from annotator.core.consensus.rulings import QuestionKind
from annotator.core.consensus.verdicts import RulingSubject
from annotator.core.serialization import pack_annotation, unpack_annotation

DISPUTES_PER_UPDATE = 900
DISPUTES_PER_INSERT = 100  # disputes in one transaction; each holds a whole fish several times over


def pack_with_taxon_ids(annotation: Annotation, ids: Mapping[str, int]) -> bytes:
    """Pack with taxon ids in place of names, so that what is stored follows a renaming."""
    return pack_annotation(annotation, lambda name: str(ids[name]) if name in ids else None)


def unpack_with_taxon_names(packed: bytes | memoryview, names: Mapping[int, str]) -> Annotation:
    return unpack_annotation(packed, lambda pk: names.get(int(pk)))


def match_stored_disputes(
    last: BestGroundTruth | None, found: Iterable[disputes.FoundDispute]
) -> list[int | None]:
    """For each dispute, the id of the row that `last` already has for it."""
    known = dict(last.disputes.order_by().values_list("digest", "pk")) if last else {}
    return [known.get(dispute.digest) for dispute in found]


def carry_disputes_over(ids: Sequence[int], best: BestGroundTruth) -> None:
    for start in range(0, len(ids), DISPUTES_PER_UPDATE):
        Dispute.objects.filter(pk__in=ids[start : start + DISPUTES_PER_UPDATE]).update(best=best)


def write_disputes(
    best: BestGroundTruth,
    found: Iterable[disputes.FoundDispute],
    ids: Mapping[str, int],
    authors: Mapping[str, str],
) -> None:
    rows = (_dispute_row(best, dispute, ids, authors) for dispute in found)
    while batch := list(islice(rows, DISPUTES_PER_INSERT)):
        Dispute.objects.bulk_create(batch)


def _dispute_row(
    best: BestGroundTruth, dispute: disputes.FoundDispute, ids: Mapping[str, int], authors: Mapping[str, str]
) -> Dispute:
    """The packed tracks are the fish, each person's in turn, and then the bystanders."""
    fish, frames = dispute.fish, dispute.frames
    drawn = [track for version in dispute.versions for track in version.tracks]
    return Dispute(
        best=best,
        key=dispute.key,
        kind=dispute.question.value,
        digest=dispute.digest,
        severity=dispute.severity,
        decides_maxn=dispute.decides_maxn,
        kept=dispute.kept,
        spans=frames.as_lists(),
        start=frames.ranges[0][0],
        stop=frames.ranges[-1][1],
        frame=int(fish.frames[dispute.row]),
        box=fish.boxes[dispute.row].tolist(),
        taxon_id=ids.get(fish.taxon or ""),
        support=dispute.support,
        looked=dispute.looked,
        people=[
            {
                "ground_truth": int(version.opinion),
                "author": authors[version.opinion],
                "taxon": ids.get(version.taxon or ""),
                "tracks": len(version.tracks),
                "looked": version.looked.as_lists(),
                "own_peak": version.own_peak,
            }
            for version in dispute.versions
        ],
        packed=pack_with_taxon_ids(Annotation((fish, *drawn, *dispute.bystanders)), ids),
        settled_by_id=dispute.ruling,
    )


def read_dispute(
    row: Dispute, names: Mapping[int, str]
) -> tuple[RulingSubject, Sequence[disputes.DisputeSide]]:
    tracks = iter(unpack_with_taxon_names(row.packed, names).tracks)
    fish = next(tracks)
    versions = [
        disputes.DisputeSide(
            str(person["ground_truth"]),
            tuple(islice(tracks, person["tracks"])),
            names.get(person["taxon"]),
            Coverage.of(person["looked"]),
        )
        for person in row.people
    ]
    return RulingSubject(QuestionKind(row.kind), fish, tuple(tracks), Coverage.of(row.spans)), versions


def ruling_fields(ruling: rulings.ExpertRuling, ids: Mapping[str, int]) -> dict[str, Any]:
    tracks: tuple[Track, ...] = (ruling.anchor, ruling.shapes, *ruling.bystanders)
    tracks += (ruling.values,) * bool(ruling.corrects)
    return {
        "taxon_id": ids.get(ruling.anchor.taxon or ""),
        "effect": {
            "keep": ruling.keep.as_lists(),
            "drop": ruling.drop.as_lists(),
            "renames": ruling.renames,
            "joins": ruling.joins,
            "corrects": sorted(ruling.corrects),
        },
        "packed": pack_with_taxon_ids(Annotation(tracks), {}),
    }


def read_ruling(row: Ruling, names: Mapping[int, str]) -> rulings.ExpertRuling:
    anchor, shapes, *bystanders = unpack_with_taxon_names(row.packed, {}).tracks
    corrects = frozenset(map(QuestionKind, row.effect.get("corrects", ())))
    values = bystanders.pop() if corrects else Track.of([], [])
    return rulings.ExpertRuling(
        replace(anchor, taxon=names.get(row.taxon_id or 0)),
        tuple(bystanders),
        corrects=corrects,
        values=values,
        keep=Coverage.of(row.effect["keep"]),
        drop=Coverage.of(row.effect["drop"]),
        shapes=shapes,
        renames=row.effect["renames"],
        joins=row.effect["joins"],
        number=row.pk,
    )
