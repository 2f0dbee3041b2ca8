"""The exports that hold a survey's results, and not its objects."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from annotator.core.annotation import Annotation
from annotator.core.formats.notes import Notes, counted
from annotator.core.survey import darwin, tables
from annotator.core.survey.samples import Count, Sample, Stretch
from annotator.projects.models import Project
from annotator.surveys import selectors
from annotator.surveys.layout import lay_out_samples
from annotator.surveys.releases import FrozenSurvey
from annotator.videos.models import Video

UNSETTLED = "Some MaxN values are unsettled: people disagree, and no expert has ruled"


@dataclass(frozen=True)
class SurveyFormat:
    name: str
    title: str
    summary: str


MAXN = SurveyFormat("maxn", "MaxN tables", "MaxN, first arrival, richness and effort, for a paper.")
DWCA = SurveyFormat("dwca", "Darwin Core Archive", "each deployment's species and MaxN, for OBIS and GBIF.")
SURVEY_FORMATS = {each.name: each for each in (MAXN, DWCA)}


def samples_from(
    project: Project,
    work: Iterable[tuple[Video, Annotation | None]],
    stretches: Mapping[int, Sequence[Stretch]],
) -> list[Sample]:
    """Every sample of the project, counted from annotations that have no stored tally."""
    samples = lay_out_samples(project)
    windows = {placed.file.id: placed.window for sample in samples for placed, _, _ in sample.parts}
    counts = {
        video.pk: Count.from_annotation(found, windows[video.pk])
        for video, found in work
        if found is not None
    }
    return selectors.filled(samples, counts, stretches)


def write(
    project: Project,
    name: str,
    samples: Sequence[Sample],
    folder: Path,
    notes: Notes,
    *,
    by_machine: bool,
    frozen: FrozenSurvey | None,
) -> str:
    """Write the format called `name` into the folder, and say in a sentence what was written."""
    species = frozen.species if frozen else selectors.species_of(project)
    done = [sample for sample in samples if sample.surveyed]
    notes.add(UNSETTLED, sum(len(sample.unsettled) for sample in samples), "value")
    partial = sum(any(map(each.is_partial_for, each.results)) for each in done)
    notes.add("MaxN is a lower bound where only some frames were searched", partial, "sample")
    if name == MAXN.name:
        files = tables.write(samples, species, folder)
        notes.add("Samples that were not surveyed are NA in samples.csv", len(samples) - len(done), "sample")
        what = counted(sum(len(each.results) for each in samples), "MaxN value")
    else:
        about = frozen.dataset if frozen else selectors.dataset_of(project)
        files = darwin.write(samples, species, about, folder, notes, by_machine=by_machine)
        if frozen and (darwin.missing_from_dataset(about) or any(map(darwin.missing_from_sample, done))):
            notes.add("A release keeps what was known when it was made, so then make a new one")
        used = {placed.file.id for each in done for placed, count, _ in each.parts if count}
        generated = used.intersection(project.videos.filter(is_generated=True).values_list("pk", flat=True))
        notes.add("Generated footage shows no real fish, so do not publish this", len(generated), "video")
        what = counted(sum(bool(taxon) for each in done for taxon in each.results), "occurrence")
    return f"Exported {what} from {counted(len(done), 'sample')}: {', '.join(file.name for file in files)}."
