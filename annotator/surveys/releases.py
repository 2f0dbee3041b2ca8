"""What a release's MaxN and Darwin Core need besides its fish, kept as it was when the release was made."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from annotator.best.releases import selectors as releases
from annotator.best.releases.models import Release
from annotator.best.selectors import named_bounds
from annotator.core.survey.eml import Dataset
from annotator.core.survey.maxn import Bounds
from annotator.core.survey.samples import Count, Part, Place, Sample, Stretch
from annotator.core.survey.taxa import Species
from annotator.core.survey.timeline import Period, Placed
from annotator.projects.taxa import taxon_names
from annotator.surveys import selectors
from annotator.surveys.layout import lay_out_samples
from annotator.surveys.models import ReleasedSurvey
from annotator.work.coverage import is_watched


@dataclass(frozen=True)
class FrozenFile:
    placed: Placed
    stretches: list[Stretch]
    unsettled: list[tuple[str | None, Bounds]]


@dataclass(frozen=True)
class FrozenSample:
    place: Place
    period: Period | None
    files: list[FrozenFile]


@dataclass(frozen=True)
class FrozenSurvey:
    """A release's survey. It is stored as JSON, so a change to any type inside it needs a migration."""

    samples: list[FrozenSample]
    species: dict[str, Species]
    dataset: Dataset


def freeze_survey(release: Release) -> ReleasedSurvey:
    project, rows = release.project, list(release.videos.defer("packed"))
    names = taxon_names(release.project_id)
    versions = {best.video_id: best for best in releases.pinned_versions(release)}
    videos = {row.video_id for row in rows}
    used = {each["ground_truth"] for row in rows for each in row.inputs["ground_truths"]}
    stretches = selectors.done_stretches(project, only=used)

    def frozen(placed: Placed) -> FrozenFile:
        if (best := versions.get(placed.file.id)) is None:
            return FrozenFile(placed, [], [])
        held = [
            each
            for each in stretches.get(best.video_id, ())
            if is_watched(each.start, each.stop, best.watched)
        ]
        return FrozenFile(placed, held, list(named_bounds(best.unsettled, names).items()))

    samples = [
        FrozenSample(sample.place, sample.period, [frozen(part.placed) for part in sample.parts])
        for sample in lay_out_samples(project)
        if any(part.placed.file.id in videos for part in sample.parts)
    ]
    survey = FrozenSurvey(samples, _species_as_named(release), selectors.dataset_of(project, release.date))
    content = msgspec.json.encode(survey).decode()
    return ReleasedSurvey.objects.get_or_create(release=release, defaults={"content": content})[0]


def _species_as_named(release: Release) -> dict[str, Species]:
    """The species by the names that the release uses. A renamed taxon has its old name as a synonym."""
    species = selectors.species_of(release.project)
    for name, synonyms in release.project.taxa.values_list("name", "synonyms"):
        for old in set(synonyms).intersection(release.species) - species.keys():
            species[old] = replace(species[name], name=old)
    return species


def survey_of(release: Release) -> FrozenSurvey:
    stored = ReleasedSurvey.objects.filter(release=release).first() or freeze_survey(release)
    return msgspec.json.decode(stored.content, type=FrozenSurvey)


def samples_of(release: Release, survey: FrozenSurvey) -> Sequence[Sample]:
    files = {file.placed.file.id: file for sample in survey.samples for file in sample.files}
    counts = {
        video.pk: Count.from_annotation(annotation, files[video.pk].placed.window)._replace(
            unsettled=dict(files[video.pk].unsettled)
        )
        for video, annotation in releases.annotations(release)
    }
    return [
        Sample(
            sample.place,
            [Part(file.placed, counts.get(file.placed.file.id), file.stretches) for file in sample.files],
            sample.period,
        )
        for sample in survey.samples
    ]
