"""Training a dataset's classifier, and proposing events with it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace

from django.db.models import QuerySet
from scipy.special import expit

from annotator.behaviours import matching
from annotator.behaviours.classifiers import selectors
from annotator.behaviours.classifiers.models import Classifier
from annotator.behaviours.events.selectors import as_spelt
from annotator.behaviours.events.services import propose
from annotator.behaviours.matching import Span
from annotator.behaviours.models import Dataset, Sample
from annotator.core.behaviour import training
from annotator.core.behaviour.features import describe
from annotator.core.behaviour.hmm import Recogniser
from annotator.core.behaviour.training import Example
from annotator.core.progress import Progress, share
from annotator.videos.recordings import recording_numbers

VideoExample = tuple[int, Example]  # with the id of its video
PASSED_OVER_PER_VIDEO = 20


def train(dataset: Dataset, progress: Progress) -> Classifier:
    progress(0, "Reading the samples")
    fingerprint = selectors.fingerprint(dataset)
    samples = list(dataset.samples.select_related("video").order_by("video", "start", "stop"))
    recordings = recording_numbers(dataset.project)
    examples = [
        (s.video_id, Example(recordings[s.video_id], describe(s.tracks(), s.video.frame_rate), s.accepted))
        for s in samples
    ]
    examples += _passed_over(dataset, samples, recordings)
    trained = training.train([each for _, each in examples], progress=share(progress, 0.1, 1))
    learnt = [(video, e) for video, e in examples if e.recording in trained.recordings and e.matches_rule]
    tested = [(video, e) for video, e in examples if e.recording not in trained.recordings]
    fields = {
        "recogniser": trained.recogniser.to_json(),
        "videos": sorted({video for video, _ in learnt}),
        "counts": {"training": _count(learnt), "test": _count(tested)},
        "outcomes": {name: asdict(outcome) for name, outcome in trained.outcomes.items()},
        "fingerprint": fingerprint,
    }
    return Classifier.objects.update_or_create(dataset=dataset, defaults=fields)[0]


def _count(examples: Sequence[VideoExample]) -> dict[str, int]:
    return {
        "videos": len({video for video, _ in examples}),
        "accepted": sum(each.accepted for _, each in examples),
        "discarded": sum(each.matches_rule and not each.accepted for _, each in examples),
        "passed_over": sum(not each.matches_rule for _, each in examples),
    }


def _passed_over(
    dataset: Dataset, samples: Sequence[Sample], recordings: Mapping[int, int]
) -> Iterator[VideoExample]:
    """Negative examples from where the rule does not match, with as many fish as it asks for, of any species.

    Without them, the HMM alone would be tested only on excerpts that the rule had already accepted.
    """
    rule, videos = dataset.as_rule(), {sample.video for sample in samples}
    taken = _spans(dataset.samples.all())
    for found in matching.search(dataset.project, rule, dataset.source, videos):
        taken[found.video.pk] += found.spans
    any_fish = replace(rule, species=None, other_species=None)
    for found in matching.search(dataset.project, any_fish, dataset.source, videos):
        video = found.video
        free = [span for span in found.spans if not _shared_frames(span, taken[video.pk])]
        for excerpt in found.excerpts(free[:PASSED_OVER_PER_VIDEO]):
            features = describe(excerpt.tracks, video.frame_rate)
            yield video.pk, Example(recordings[video.pk], features, False, matches_rule=False)


def detect(classifier: Classifier, progress: Progress) -> Counter[str]:
    """Propose the events that both the rule and the HMM find, in videos that were not used for training.

    Returns a count for each stage of the search.
    """
    dataset, recogniser = classifier.dataset, Recogniser.from_json(classifier.recogniser)
    videos = list(dataset.project.videos.exclude(pk__in=classifier.videos).order_by("pk"))
    discarded = _spans(dataset.samples.filter(accepted=False))
    label = as_spelt(dataset.project, dataset.label)
    tally: Counter[str] = Counter()
    for found in matching.search(dataset.project, dataset.as_rule(), dataset.source, videos):
        video = found.video
        progress(tally["videos"] / len(videos), video.name)
        tally.update(videos=1, matches=len(found.spans))
        for excerpt in found.excerpts(found.spans):
            start, stop = excerpt.start, excerpt.stop
            if 2 * _shared_frames((start, stop), discarded[video.pk]) >= stop - start:
                tally["discarded"] += 1
            elif (margin := recogniser.margin(describe(excerpt.tracks, video.frame_rate))) > 0:
                event = propose(video, start, stop, label, excerpt.tracks, float(expit(margin)))
                tally.update(agreed=1, new=int(event is not None))
    return tally


def _spans(samples: QuerySet[Sample]) -> defaultdict[int, list[Span]]:
    by_video = defaultdict(list)
    for video, start, stop in samples.values_list("video", "start", "stop"):
        by_video[video].append((start, stop))
    return by_video


def _shared_frames(span: Span, others: Iterable[Span]) -> int:
    return sum(max(0, min(span[1], stop) - max(span[0], start)) for start, stop in others)
