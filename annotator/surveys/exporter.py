"""Exports a survey's results as MaxN tables or a Darwin Core Archive. What these need besides the fish is
frozen with each release, as it was when the release was made.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from annotator.best.models import Release
from annotator.best.releases import selectors as releases
from annotator.best.selectors import unsettled_maxn_bounds
from annotator.core.annotation import Annotation
from annotator.core.formats.notes import Notes, format_count
from annotator.core.survey import darwin_core, maxn_tables
from annotator.core.survey.eml import EmlDataset
from annotator.core.survey.maxn import UnsettledRange
from annotator.core.survey.samples import (
    PlannedStretch,
    SampleDeployment,
    SamplePart,
    SurveySample,
    SurveyTaxon,
    VideoCount,
)
from annotator.core.survey.timeline import AnalysedPeriod, PlacedFile
from annotator.projects.models import Project
from annotator.projects.taxa import taxon_names
from annotator.surveys import selectors
from annotator.surveys.models import ReleasedSurvey
from annotator.surveys.tallies import lay_out_samples
from annotator.videos.models import Video
from annotator.work.coverage import is_watched


@dataclass(frozen=True)
class FrozenFile:
    placed: PlacedFile
    stretches: list[PlannedStretch]
    unsettled: list[tuple[str | None, UnsettledRange]]


@dataclass(frozen=True)
class FrozenSample:
    place: SampleDeployment
    period: AnalysedPeriod | None
    files: list[FrozenFile]


@dataclass(frozen=True)
class FrozenSurvey:
    """A release's survey. It is stored as JSON, so a change to any type inside it needs a migration."""

    samples: list[FrozenSample]
    species: dict[str, SurveyTaxon]
    dataset: EmlDataset


def freeze_survey(release: Release) -> ReleasedSurvey:
    project, rows = release.project, list(release.videos.defer("packed"))
    names = taxon_names(release.project_id)
    versions = {best.video_id: best for best in releases.pinned_versions(release)}
    videos = {row.video_id for row in rows}
    used = {each["ground_truth"] for row in rows for each in row.inputs["ground_truths"]}
    stretches = selectors.done_stretches(project, only=used)

    def frozen(placed: PlacedFile) -> FrozenFile:
        if (best := versions.get(placed.file.id)) is None:
            return FrozenFile(placed, [], [])
        held = [
            each
            for each in stretches.get(best.video_id, ())
            if is_watched(each.start, each.stop, best.watched)
        ]
        return FrozenFile(placed, held, list(unsettled_maxn_bounds(best.unsettled, names).items()))

    samples = [
        FrozenSample(sample.place, sample.period, [frozen(part.placed) for part in sample.parts])
        for sample in lay_out_samples(project)
        if any(part.placed.file.id in videos for part in sample.parts)
    ]
    survey = FrozenSurvey(
        samples, _species_as_named(release), selectors.project_dataset(project, release.date)
    )
    content = msgspec.json.encode(survey).decode()
    return ReleasedSurvey.objects.get_or_create(release=release, defaults={"content": content})[0]


def _species_as_named(release: Release) -> dict[str, SurveyTaxon]:
    """The species by the names that the release uses. A renamed taxon has its old name as a synonym."""
    species = selectors.project_species(release.project)
    for name, synonyms in release.project.taxa.values_list("name", "synonyms"):
        for old in set(synonyms).intersection(release.species) - species.keys():
            species[old] = replace(species[name], name=old)
    return species


def load_frozen_survey(release: Release) -> FrozenSurvey:
    stored = ReleasedSurvey.objects.filter(release=release).first() or freeze_survey(release)
    return msgspec.json.decode(stored.content, type=FrozenSurvey)


def release_samples(release: Release, survey: FrozenSurvey) -> Sequence[SurveySample]:
    files = {file.placed.file.id: file for sample in survey.samples for file in sample.files}
    counts = {
        video.pk: VideoCount.from_annotation(annotation, files[video.pk].placed.window)._replace(
            unsettled=dict(files[video.pk].unsettled)
        )
        for video, annotation in releases.annotations(release)
    }
    return [
        SurveySample(
            sample.place,
            [
                SamplePart(file.placed, counts.get(file.placed.file.id), file.stretches)
                for file in sample.files
            ],
            sample.period,
        )
        for sample in survey.samples
    ]


UNSETTLED_WARNING = "Some MaxN values are unsettled: people disagree, and no expert has ruled"


@dataclass(frozen=True)
class SurveyFormat:
    name: str
    title: str
    summary: str


MAXN_FORMAT = SurveyFormat("maxn", "MaxN tables", "MaxN, first arrival, richness and effort, for a paper.")
DWCA_FORMAT = SurveyFormat(
    "dwca", "Darwin Core Archive", "each deployment's species and MaxN, for OBIS and GBIF."
)
SURVEY_FORMATS = {each.name: each for each in (MAXN_FORMAT, DWCA_FORMAT)}


def samples_from_annotations(
    project: Project,
    work: Iterable[tuple[Video, Annotation | None]],
    stretches: Mapping[int, Sequence[PlannedStretch]],
) -> list[SurveySample]:
    """Every sample of the project, counted from annotations that have no stored tally."""
    samples = lay_out_samples(project)
    windows = {placed.file.id: placed.window for sample in samples for placed, _, _ in sample.parts}
    counts = {
        video.pk: VideoCount.from_annotation(found, windows[video.pk])
        for video, found in work
        if found is not None
    }
    return selectors.fill_samples(samples, counts, stretches)


def write_survey(
    project: Project,
    name: str,
    samples: Sequence[SurveySample],
    folder: Path,
    notes: Notes,
    *,
    by_machine: bool,
    frozen: FrozenSurvey | None,
) -> str:
    """Write the format called `name` into the folder, and say in a sentence what was written."""
    species = frozen.species if frozen else selectors.project_species(project)
    done = [sample for sample in samples if sample.surveyed]
    notes.add(UNSETTLED_WARNING, sum(len(sample.unsettled) for sample in samples), "value")
    partial = sum(any(map(each.is_partial_for, each.results)) for each in done)
    notes.add("MaxN is a lower bound where only some frames were searched", partial, "sample")
    if name == MAXN_FORMAT.name:
        files = maxn_tables.write_maxn_tables(samples, species, folder)
        notes.add("Samples that were not surveyed are NA in samples.csv", len(samples) - len(done), "sample")
        what = format_count(sum(len(each.results) for each in samples), "MaxN value")
    else:
        about = frozen.dataset if frozen else selectors.project_dataset(project)
        files = darwin_core.write_darwin_core(samples, species, about, folder, notes, by_machine=by_machine)
        if frozen and (
            darwin_core.missing_from_dataset(about) or any(map(darwin_core.missing_from_sample, done))
        ):
            notes.add("A release keeps what was known when it was made, so then make a new one")
        used = {placed.file.id for each in done for placed, count, _ in each.parts if count}
        generated = used.intersection(project.videos.filter(is_generated=True).values_list("pk", flat=True))
        notes.add("Generated footage shows no real fish, so do not publish this", len(generated), "video")
        what = format_count(sum(bool(taxon) for each in done for taxon in each.results), "occurrence")
    return (
        f"Exported {what} from {format_count(len(done), 'sample')}: {', '.join(file.name for file in files)}."
    )
