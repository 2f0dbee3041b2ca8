"""Trains a dataset's classifier, and proposes events with it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from hashlib import sha256

from django.db.models import QuerySet
from scipy.special import expit

from annotator.behaviours import search
from annotator.behaviours.events import canonical_label, propose_event
from annotator.behaviours.models import Classifier, Dataset, Sample
from annotator.behaviours.search import Span
from annotator.challenges.hidden_footage import hidden_frames
from annotator.core.behaviour import evaluation, recogniser
from annotator.core.behaviour.features import describe_excerpt
from annotator.core.behaviour.recogniser import BehaviourExample, Recogniser
from annotator.core.progress import Progress, sub_progress
from annotator.videos.recordings import recording_numbers


def find_classifier(dataset: Dataset) -> Classifier | None:
    return Classifier.objects.filter(dataset=dataset).first()


def teaching_samples(dataset: Dataset) -> QuerySet[Sample]:
    """All but those on footage that an open challenge tests on."""
    return dataset.samples.exclude(video__in=list(hidden_frames(dataset.project)))


def dataset_fingerprint(dataset: Dataset) -> str:
    """A hash of the dataset's rule, source and verdicts. Renaming or merely saving it again has no effect."""
    samples = sorted(teaching_samples(dataset).values_list("video", "start", "stop", "accepted"))
    return sha256(json.dumps([dataset.rule, dataset.source, samples], sort_keys=True).encode()).hexdigest()


def describe_shortfall(dataset: Dataset) -> str:
    recordings, samples = recording_numbers(dataset.project), teaching_samples(dataset)
    verdicts = [(recordings[video], accepted) for video, accepted in samples.values_list("video", "accepted")]
    missing = evaluation.describe_missing_samples(verdicts)
    if missing and len(verdicts) < dataset.samples.count():
        return f"{missing} Samples from an open challenge's test videos do not count until its deadline."
    return missing


VideoExample = tuple[int, BehaviourExample]  # with the id of its video
NEGATIVES_PER_VIDEO = 20


def train_classifier(dataset: Dataset, progress: Progress) -> Classifier:
    progress(0, "Reading the samples")
    fingerprint = dataset_fingerprint(dataset)
    samples = list(teaching_samples(dataset).select_related("video").order_by("video", "start", "stop"))
    recordings = recording_numbers(dataset.project)
    examples = [
        (
            s.video_id,
            BehaviourExample(recordings[s.video_id], describe_excerpt(s.tracks(), s.video.clock), s.accepted),
        )
        for s in samples
    ]
    examples += _negative_examples(dataset, samples, recordings)
    trained = recogniser.train_recogniser(
        [each for _, each in examples], progress=sub_progress(progress, 0.1, 1)
    )
    learnt = [(video, e) for video, e in examples if e.recording in trained.recordings and e.matches_rule]
    tested = [(video, e) for video, e in examples if e.recording not in trained.recordings]
    fields = {
        "recogniser": trained.recogniser.to_json(),
        "videos": sorted({video for video, _ in learnt}),
        "counts": {"training": _count_examples(learnt), "test": _count_examples(tested)},
        "outcomes": {name: asdict(outcome) for name, outcome in trained.outcomes.items()},
        "fingerprint": fingerprint,
    }
    return Classifier.objects.update_or_create(dataset=dataset, defaults=fields)[0]


def _count_examples(examples: Sequence[VideoExample]) -> dict[str, int]:
    return {
        "videos": len({video for video, _ in examples}),
        "accepted": sum(each.accepted for _, each in examples),
        "discarded": sum(each.matches_rule and not each.accepted for _, each in examples),
        "passed_over": sum(not each.matches_rule for _, each in examples),
    }


def _negative_examples(
    dataset: Dataset, samples: Sequence[Sample], recordings: Mapping[int, int]
) -> Iterator[VideoExample]:
    """Negative examples from where the rule does not match, with as many fish as it asks for, of any species.

    Without them, the HMM alone would be tested only on excerpts that the rule had already accepted.
    """
    rule, videos = dataset.as_rule(), {sample.video for sample in samples}
    taken = _spans_by_video(dataset.samples.all())
    for found in search.find_matches(dataset.project, rule, dataset.source, videos):
        taken[found.video.pk] += found.spans
    any_fish = replace(rule, species=None, other_species=None)
    for found in search.find_matches(dataset.project, any_fish, dataset.source, videos):
        video = found.video
        free = [span for span in found.spans if not _shared_frames(span, taken[video.pk])]
        for excerpt in found.excerpts(free[:NEGATIVES_PER_VIDEO]):
            features = describe_excerpt(excerpt.tracks, video.clock)
            yield video.pk, BehaviourExample(recordings[video.pk], features, False, matches_rule=False)


def detect_events(classifier: Classifier, progress: Progress) -> Counter[str]:
    """Propose the events that both the rule and the HMM find, in videos that were not used for training.

    Returns a count for each stage of the search.
    """
    dataset, recogniser = classifier.dataset, Recogniser.from_json(classifier.recogniser)
    videos = list(dataset.project.videos.exclude(pk__in=classifier.videos).order_by("pk"))
    discarded = _spans_by_video(dataset.samples.filter(accepted=False))
    label = canonical_label(dataset.project, dataset.label)
    tally: Counter[str] = Counter()
    for found in search.find_matches(dataset.project, dataset.as_rule(), dataset.source, videos):
        video = found.video
        progress(tally["videos"] / len(videos), video.name)
        tally.update(videos=1, matches=len(found.spans))
        for excerpt in found.excerpts(found.spans):
            start, stop = excerpt.start, excerpt.stop
            if 2 * _shared_frames((start, stop), discarded[video.pk]) >= stop - start:
                tally["discarded"] += 1
            elif (margin := recogniser.margin(describe_excerpt(excerpt.tracks, video.clock))) > 0:
                event = propose_event(video, start, stop, label, excerpt.tracks, float(expit(margin)))
                tally.update(agreed=1, new=int(event is not None))
    return tally


def _spans_by_video(samples: QuerySet[Sample]) -> defaultdict[int, list[Span]]:
    by_video = defaultdict(list)
    for video, start, stop in samples.values_list("video", "start", "stop"):
        by_video[video].append((start, stop))
    return by_video


def _shared_frames(span: Span, others: Iterable[Span]) -> int:
    return sum(max(0, min(span[1], stop) - max(span[0], start)) for start, stop in others)
