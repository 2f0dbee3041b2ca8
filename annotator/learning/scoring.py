"""Scores a model beside the detector in use, on footage that flatters neither of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.utils import timezone

from annotator.assist.detectors import UNTRAINED_DETECTOR, Detector
from annotator.assist.fair_truth import UNKNOWN_TRAINING, LearnedFrames, frames_made_from, passes_by
from annotator.core.annotation import Annotation, Coverage
from annotator.core.errors import prefix_errors
from annotator.core.formats.notes import Notes
from annotator.core.learning import Example
from annotator.core.learning.selection import choose_pictures, choose_stretches, sort_by_mark
from annotator.core.metrics.scores import Pair, score
from annotator.core.progress import Progress, sub_progress
from annotator.core.vision.detection import at_least, stitch
from annotator.learning import selectors, store
from annotator.learning.models import TrainedModel
from annotator.videos.models import Video

MAX_SCORED_VIDEOS = 30  # and as many image sets
MAX_SCORED_FRAMES = 15_000  # shared among the videos
MAX_SCORED_PICTURES = 1000  # of each image set
ONNX_SLOWNESS = 5  # so many times fewer are scored with an ONNX file, which may take a second for each

Json = dict[str, Any]
Examples = dict[Video, Example]


@dataclass(frozen=True)
class ScoringFrames:
    """The frames of each video that may still be scored, and the frames that have fish."""

    left: Mapping[Video, Coverage]
    with_fish: Mapping[Video, Coverage]

    @property
    def has_fish(self) -> bool:
        return any(frames & self.with_fish[video] for video, frames in self.left.items())

    def without(self, dropped: Mapping[int, Coverage]) -> "ScoringFrames":
        left = {video: frames - dropped.get(video.pk, Coverage()) for video, frames in self.left.items()}
        return replace(self, left={video: frames for video, frames in left.items() if frames})


def score_trained_model(model: TrainedModel, progress: Progress) -> Json:
    """Store and return the model's report. It has no `sides` if no fish can be scored fairly."""
    project, own, notes, left_out = model.project, store.load_detector(model), list[str](), Notes()
    in_use = project.trained_models.filter(promoted=True).exclude(pk=model.pk).first()
    rival = store.load_detector(in_use) if in_use else UNTRAINED_DETECTOR
    learned = LearnedFrames(project)
    report: Json = {"at": timezone.now().isoformat(), "notes": notes}

    def leave_out(frames: ScoringFrames, dropped: Mapping[int, Coverage], reason: str) -> ScoringFrames:
        for video, before in frames.left.items():
            if lost := before & dropped.get(video.pk, Coverage()):
                count, unit = (1, "video") if video.frames_are_linked else (len(lost), "picture")
                left_out.add(reason, count, unit, video.name)
        return frames.without(dropped)

    videos = selectors.annotated_videos(project, sort_by_mark(selectors.project_recordings(project)))
    videos += selectors.annotated_sets(project) if model.searches_sets else []
    frames, made_from = _survey_truths(videos, {own, rival, UNTRAINED_DETECTOR}, notes)
    frames = leave_out(frames, learned.by_marks(own.seen), _learned_reason(own))
    frames = leave_out(frames, made_from[own], _accepted_reason(own))
    if frames.without(rival_learned := learned.by_marks(rival.seen)).has_fish:
        frames = leave_out(frames, rival_learned, _learned_reason(rival))
    elif frames.has_fish:
        notes.append(f"{rival.title}, which is in use, learned from these videos. They would flatter it.")
        rival = UNTRAINED_DETECTOR
    if model.kind == "light":  # its boxes are the motion detector's, so the same truth flatters both
        from_motion = made_from[UNTRAINED_DETECTOR]
        if frames.without(from_motion).has_fish:
            frames = leave_out(frames, from_motion, _accepted_reason(UNTRAINED_DETECTOR))
        elif frames.has_fish:
            notes.append(f"{own.title} is flattered here: it reuses boxes that were accepted as this truth.")
    if frames.without(made_from[rival]).has_fish:
        frames = leave_out(frames, made_from[rival], _accepted_reason(rival))
    elif frames.has_fish:
        report["flattered"] = rival.title
        notes.append(
            f"{rival.title} is flattered here, since people made this truth by accepting its proposals. "
            "For a fair comparison, annotate a video without proposals, and score again."
        )
    if frames.has_fish and (examples := _read_examples(frames)):
        detectors = [own]
        if rival.searches_sets or any(video.frames_are_linked for video in examples):
            detectors.append(rival)
            if not rival.searches_sets and not all(video.frames_are_linked for video in examples):
                notes.append(f"{rival.title} cannot search image sets. Their fish count as missed by it.")
        notes += [f"{UNKNOWN_TRAINING.format(each.title)}." for each in detectors if each.seen is None]
        slowness = ONNX_SLOWNESS if any(each and each.is_onnx for each in (model, in_use)) else 1
        report |= _compare_detectors(detectors, examples, slowness, progress) | {
            "unseen": own.seen is not None
        }
    report["left_out"] = left_out.lines()
    TrainedModel.objects.filter(pk=model.pk, revision=model.revision).update(report=report)
    return report


def _learned_reason(detector: Detector) -> str:
    if detector.seen is None:
        return f"A data set's training pictures, which {detector.title} may have learned from"
    return f"What {detector.title} learned from, with its copies and chapters"


def _accepted_reason(detector: Detector) -> str:
    return f"Truth that people made by accepting the proposals of {detector.title}"


def _survey_truths(
    videos: Sequence[Video], detectors: Iterable[Detector], notes: list[str]
) -> tuple[ScoringFrames, dict[Detector, dict[int, Coverage]]]:
    """All the annotated frames, and those whose truth was made from each detector's proposals, by video id.

    Only one truth is in memory at a time.
    """
    covered, with_fish = {}, {}
    made_from: dict[Detector, dict[int, Coverage]] = {detector: {} for detector in detectors}
    for video, example in selectors.training_examples(videos, notes):
        truth = example.annotation
        covered[video] = truth.coverage
        with_fish[video] = Coverage.union(Coverage.of_frames(track.frames) for track in truth.tracks)
        for detector, own in made_from.items():
            own[video.pk] = frames_made_from(video, truth, passes_by(video, detector.key, detector.version))
    return ScoringFrames(covered, with_fish), made_from


def _read_examples(frames: ScoringFrames) -> Examples:
    """The truth on these frames, for a limited number of videos and of sets. Those with fish come first."""
    ranked = sorted(frames.left, key=lambda video: not frames.left[video] & frames.with_fish[video])
    videos = [video for video in ranked if video.frames_are_linked][:MAX_SCORED_VIDEOS]
    sets = [video for video in ranked if not video.frames_are_linked][:MAX_SCORED_VIDEOS]
    return {
        video: replace(example, annotation=example.annotation.clip(frames.left[video]))
        for video, example in selectors.training_examples(videos + sets, [])
    }


def _compare_detectors(
    detectors: Sequence[Detector], examples: Examples, slowness: int, progress: Progress
) -> Json:
    pairs: list[list[Pair]] = [[] for _ in detectors]
    steps = len(examples) * len(detectors)
    for video, example in examples.items():
        if video.frames_are_linked:
            parts = choose_stretches(
                example.annotation.coverage, MAX_SCORED_FRAMES // slowness // len(examples)
            )
        else:
            parts = choose_pictures(example.annotation.coverage, MAX_SCORED_PICTURES // slowness)
        truth = replace(example.annotation, coverage=example.annotation.coverage & Coverage.of(parts))
        for detector, own in zip(detectors, pairs, strict=True):
            done = sum(map(len, pairs))
            step = sub_progress(progress, done / steps, (done + 1) / steps, f"Scoring on {video.name}")
            own.append(Pair(str(video.pk), truth, _detect_likely_tracks(detector, example, parts, step)))
    scores = [score(own) for own in pairs]
    naming_scores = [each if d.names_species else None for d, each in zip(detectors, scores, strict=True)]
    return {
        "frames": sum(len(pair.truth.coverage) for pair in pairs[0]),
        "objects": scores[0].true,
        "sides": [
            {"name": detector.title, "precision": each.precision, "recall": each.recall, "f1": each.f1}
            | {"named_f1": named and named.with_species.f1, "ncs": named and named.ncs}
            for detector, each, named in zip(detectors, scores, naming_scores, strict=True)
        ],
        "videos": [
            {"name": video.name, "objects": scores[0].videos[str(video.pk)].true}
            | {"f1": [each.videos[str(video.pk)].f1 for each in scores]}
            for video in examples
        ],
        "species": [
            {"name": name, "objects": found.true}
            | {"f1": [each and each.species[name].f1 for each in naming_scores]}
            for name, found in sorted(scores[0].species.items(), key=lambda each: -each[1].true)
            if found.true
        ],
    }


def _detect_likely_tracks(
    detector: Detector, example: Example, parts: Sequence[tuple[int, int]], progress: Progress
) -> Annotation:
    """Run the detector and keep its likely tracks, which are what the editor offers and exports hold."""
    linked = example.footage.kind.frames_are_linked
    if not (linked or detector.searches_sets):
        return Annotation()
    with prefix_errors(example.name):
        found = [
            detector.detect(
                example.footage, *part, sub_progress(progress, n / len(parts), (n + 1) / len(parts))
            )
            for n, part in enumerate(parts)
        ]
    return at_least(stitch(found, linked=linked).annotation)


def summarise_report(report: Json) -> str:
    if "sides" not in report:
        return "It is not scored, as no annotated fish is new to it."
    own, *others = report["sides"]
    beside = "".join(f" ({other['name']}: {other['f1']:.2f})" for other in others)
    return f"F1 {own['f1']:.2f}{' on footage that it has not seen' * report['unseen']}{beside}."
