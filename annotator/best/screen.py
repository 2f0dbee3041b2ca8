"""What the page that plays a best ground truth starts from."""

from collections.abc import Sequence
from typing import Any

from django.urls import reverse

from annotator.best.models import BestGroundTruth
from annotator.best.selectors import Status
from annotator.core.annotation import Marking
from annotator.groundtruth.models import GroundTruth
from annotator.projects.taxa import taxon_props
from annotator.videos.selectors import player_props


def _part(best: BestGroundTruth, row: GroundTruth) -> dict[str, Any]:
    """What consolidation took this ground truth to have done. For the players' it knows only the frames."""
    part = best.contributions.get(str(row.pk), {"marked": row.coverage})
    return {
        "follows": part.get("follows", True),
        "marked": part["marked"],
        "onlyTaxa": part.get("only_taxa", []),
        "ignored": part.get("ignored", False),
        "adds": row.marking == Marking.ADDITIONS,
    }


def props(best: BestGroundTruth, status: Status, versions: Sequence[BestGroundTruth]) -> dict[str, Any]:
    video = status.video
    rows = {row.pk: row for row in video.ground_truths.select_related("author")}
    return {
        "video": player_props(video),
        "backUrl": reverse("videos:detail", args=[video.pk]),
        "reviewUrl": reverse("best:review", args=[video.pk]),
        "disputes": status.disputes,
        "taxa": taxon_props(video.project),
        "id": best.pk,
        "version": best.version,
        "versions": [each.version for each in versions if each.people],
        "stale": status.stale,
        "agreement": best.agreement,
        "surveyed": best.surveyed,
        "coverage": best.coverage,
        "watched": best.watched.as_lists(),
        "inputs": [
            {
                "id": row.pk,
                "author": row.author_label,
                "name": row.name,
                "gold": used["gold"],
                "coverage": row.coverage,
                "part": _part(best, row),
                "scope": row.scope,
                "edited": row.revision != used["revision"],
            }
            for used in best.inputs
            if (row := rows.get(used["ground_truth"]))
        ],
    }
