"""Says in plain words how a model compares with the detector in use, for whoever is about to promote it."""

from dataclasses import dataclass
from typing import Any

from annotator.assist.detectors import UNTRAINED_DETECTOR
from annotator.assist.provenance import join_names
from annotator.learning.models import TrainedModel

SKILLS = {
    "f1": ("finding fish", "F1"),
    "named_f1": ("naming them", "F1 with species"),
    "ncs": ("counting them", "NCS"),
}

Side = dict[str, Any]  # one detector's scores in a report


@dataclass(frozen=True)
class Verdict:
    text: str
    is_worse: bool = False


def compare_with_detector_in_use(model: TrainedModel, in_use: TrainedModel | None) -> Verdict:
    """Only scores from one report are compared, since two reports may rest on different videos."""
    rival = in_use.name if in_use else UNTRAINED_DETECTOR.title
    described = f"{rival if in_use else 'the motion detector'}, which is in use"
    reports = [each.report for each in (model, in_use) if each and each.report]
    for report in sorted(reports, key=lambda report: report["at"], reverse=True):
        sides = {side["name"]: side for side in report.get("sides", ())}
        if model.name in sides and rival in sides:
            break
    else:
        return Verdict(f"{model.name} has not been compared with {described}.")
    own, other = sides[model.name], sides[rival]
    worse, better = _describe_differences(own, other, -1), _describe_differences(own, other, 1)
    if not worse:
        how = f"better than {described}, at {better}" if better else f"as good as {described}"
        text = f"{model.name} is {how}."
    else:
        text = f"{model.name} is worse than {described}, at {worse}."
        text += f" It is better at {better}." if better else ""
    loses_names = own["named_f1"] is None and other["named_f1"] is not None
    text += f" It names no species, and {rival} does." if loses_names else ""
    if flattered := report.get("flattered"):
        text += f" The truth was made from the proposals of {flattered}, which raises its scores."
    return Verdict(text, bool(worse) or loses_names)


def _describe_differences(own: Side, other: Side, sign: int) -> str:
    """The skills in which `own` is above the other, or below for a sign of -1, as the page rounds them."""
    return join_names(
        f"{skill} ({measure} {own[key]:.2f} against {other[key]:.2f})"
        for key, (skill, measure) in SKILLS.items()
        if None not in (own[key], other[key]) and sign * (round(own[key], 2) - round(other[key], 2)) > 0
    )
