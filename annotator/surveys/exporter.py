"""Exports a survey's results as MaxN tables, CheckEM's files or a Darwin Core Archive. What these need
besides the fish is frozen with each release, as it was when the release was made.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from annotator.best.models import Release
from annotator.best.releases import selectors as releases
from annotator.best.selectors import unsettled_maxn_bounds
from annotator.core.annotation import Annotation
from annotator.core.attributes import LifeStages
from annotator.core.clock import FrameClock
from annotator.core.formats.notes import Notes
from annotator.core.lengths import FishLengths
from annotator.core.survey import checkem, darwin_core, maxn_tables
from annotator.core.survey.checks import FrameCheck
from annotator.core.survey.eml import EmlDataset
from annotator.core.survey.guided import GuidedWork
from annotator.core.survey.maxn import AnalysedWindow, UnsettledRange
from annotator.core.survey.occurrences import MachineShare, SurveyOccurrences
from annotator.core.survey.sample_lengths import lengths_by_sample
from annotator.core.survey.samples import (
    PlannedStretch,
    SampleDeployment,
    SamplePart,
    SurveySample,
    count_annotation,
    miss_rate,
    windows_by_video,
)
from annotator.core.survey.taxa import SurveyTaxon
from annotator.core.survey.timeline import AnalysedPeriod, DeploymentFile, PlacedFile
from annotator.core.wording import format_count
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.projects.attributes import life_stages
from annotator.projects.models import Project, User
from annotator.projects.taxa import taxon_names
from annotator.surveys import selectors
from annotator.surveys.checking.selectors import checks_by_video
from annotator.surveys.machine_share import machine_share_of_best, machine_share_of_person
from annotator.surveys.models import ReleasedSurvey
from annotator.surveys.tallies import CountsByPart, image_set_places, lay_out_samples
from annotator.videos.models import Video
from annotator.work.coverage import is_watched


@dataclass(frozen=True)
class FrozenFile:
    id: int
    name: str
    clock: dict[str, Any]  # a `FrameClock` as JSON
    start: float
    window: AnalysedWindow
    when: datetime | None
    stretches: list[PlannedStretch]
    unsettled: list[tuple[str | None, UnsettledRange]]
    checks: list[FrameCheck] = field(default_factory=list)  # with no names, since an account can be removed

    def as_part(self, counts: CountsByPart, people: Mapping[int, str]) -> SamplePart:
        file = DeploymentFile(self.id, self.name, FrameClock.from_json(self.clock), self.start)
        count = counts.get((self.id, self.window))
        checks = [each._replace(checker=people[each.checker_id]) for each in self.checks]
        return SamplePart(
            PlacedFile(file, self.start, self.window, self.when),
            count._replace(unsettled=dict(self.unsettled), checks=checks) if count else None,
            self.stretches,
        )


@dataclass(frozen=True)
class FrozenSample:
    place: SampleDeployment
    period: AnalysedPeriod
    is_video: bool
    files: list[FrozenFile]


@dataclass(frozen=True)
class FrozenSurvey:
    """A release's survey. It is stored as JSON, so a change inside it needs a default or a migration."""

    samples: list[FrozenSample]
    species: dict[str, SurveyTaxon]
    dataset: EmlDataset
    stages: LifeStages = field(default_factory=LifeStages)
    guided: dict[int, GuidedWork] = field(default_factory=dict)
    image_sets: dict[int, SampleDeployment] = field(default_factory=dict)  # see `image_set_places`
    machine_share: MachineShare = field(default_factory=MachineShare)


def freeze_survey(release: Release) -> ReleasedSurvey:
    project, rows = release.project, list(release.videos.defer("packed"))
    names = taxon_names(release.project_id)
    versions = {best.video_id: best for best in releases.pinned_versions(release)}
    videos = {row.video_id for row in rows}
    used = {each["ground_truth"] for row in rows for each in row.inputs["ground_truths"]}
    stretches = selectors.done_stretches(project, only=used)
    stages = life_stages(project.pk)
    checks = checks_by_video(project, names, stages)

    deployments = {home for pk, home in project.videos.values_list("pk", "deployment") if pk in videos}

    def frozen(placed: PlacedFile) -> FrozenFile:
        file, held, unsettled = placed.file, [], {}
        if best := versions.get(file.id):
            planned = stretches.get(file.id, ())
            held = [each for each in planned if is_watched(each.start, each.stop, best.watched)]
            unsettled = unsettled_maxn_bounds(best.unsettled, names, placed.window)
        return FrozenFile(
            *(file.id, file.name, file.clock.to_json()),
            *(placed.start, placed.window, placed.when),
            *(held, list(unsettled.items())),
            [each._replace(checker="") for each in checks.get(file.id, ())] if best else [],
        )

    samples = [
        FrozenSample(each.place, each.period, each.is_video, [frozen(part.placed) for part in each.parts])
        for each in lay_out_samples(project)
        if (each.parts[0].placed.file.id in videos if each.is_video else each.place.id in deployments)
    ]
    about = selectors.project_dataset(project, release.date)
    guided = {
        video: work._replace(frames=work.frames if video in versions else [])
        for video, work in selectors.guided_work(project).items()
    }
    share = machine_share_of_best(project, releases.pinned_versions(release))
    survey = FrozenSurvey(
        samples, _species_as_named(release), about, stages, guided, image_set_places(project), share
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


def _count_annotations(
    work: Iterable[tuple[Video, Annotation | None]],
    windows: Mapping[int, Collection[AnalysedWindow]],
    stages: LifeStages,
) -> CountsByPart:
    return {
        (video.pk, window): count
        for video, annotation in work
        if annotation is not None and video.pk in windows
        for window, count in count_annotation(annotation, windows[video.pk], stages).items()
    }


def release_samples(release: Release, survey: FrozenSurvey) -> Sequence[SurveySample]:
    checkers = {check.checker_id for each in survey.samples for file in each.files for check in file.checks}
    people = {user.pk: user.label for user in User.objects.filter(pk__in=checkers)}

    def samples(counts: CountsByPart) -> list[SurveySample]:
        return [
            SurveySample(
                each.place,
                [file.as_part(counts, people) for file in each.files],
                each.period,
                is_video=each.is_video,
                guided=survey.guided,
            )
            for each in survey.samples
        ]

    return samples(
        _count_annotations(releases.annotations(release), windows_by_video(samples({})), survey.stages)
    )


UNSETTLED_WARNING = "Some MaxN values are unsettled: people disagree, and no expert has ruled"


@dataclass(frozen=True)
class SurveyFormat:
    name: str
    title: str
    summary: str


MAXN_FORMAT = SurveyFormat(
    "maxn",
    "MaxN tables",
    "MaxN by species and life stage, first arrival, richness, effort and checks, for a paper.",
)
DWCA_FORMAT = SurveyFormat(
    "dwca", "Darwin Core Archive", "each sample's species, absences, MaxN and lengths, for OBIS and GBIF."
)
CHECKEM_FORMAT = SurveyFormat(
    "checkem", "CheckEM files", "a campaign's counts, lengths and metadata, for CheckEM and GlobalArchive."
)
SURVEY_FORMATS = {each.name: each for each in (MAXN_FORMAT, CHECKEM_FORMAT, DWCA_FORMAT)}


def samples_from_annotations(
    project: Project, work: Iterable[tuple[Video, Annotation | None]], username: str | None
) -> list[SurveySample]:
    """Every sample of the project, counted from one person's annotations. None is the detector."""
    stretches = selectors.done_stretches(project, username) if username else {}
    guided = selectors.guided_work(project, username=username) if username else {}
    samples = lay_out_samples(project)
    counts = _count_annotations(work, windows_by_video(samples), life_stages(project.pk))
    return selectors.fill_samples(samples, counts, stretches, guided)


def _counters(project: Project, source: str, release: Release | None) -> dict[int, set[str]]:
    """The names of those whose work was counted, by video id. `source` is a username, or empty for all."""
    kinds = [GroundTruthKind.DRAWN, GroundTruthKind.IMPORTED]
    work = GroundTruth.objects.filter(video__project=project, kind__in=kinds)
    work = work.filter(author__username__iexact=source) if source else work.exclude(submitted_revision=None)
    inputs = release.videos.values_list("inputs", flat=True) if release else ()
    used = {each["ground_truth"] for own in inputs for each in own["ground_truths"]}
    names, found = _people(project), defaultdict(set)
    for pk, video, author in work.values_list("pk", "video", "author"):
        if author in names and (pk in used or not release):
            found[video].add(names[author])
    return found


def _people(project: Project) -> dict[int, str]:
    return {user.pk: user.label for user in User.objects.filter(memberships__project=project)}


def _machine_share(project: Project, username: str, machine: str) -> MachineShare:
    if machine:
        return MachineShare()
    if username:
        return machine_share_of_person(project, username)
    return machine_share_of_best(project, releases.current_releasable_versions(project))


def write_survey(
    project: Project,
    name: str,
    samples: Sequence[SurveySample],
    folder: Path,
    notes: Notes,
    *,
    machine: str,
    frozen: FrozenSurvey | None,
    lengths: FishLengths,
    username: str = "",
    release: Release | None = None,
) -> str:
    """Write the format called `name` into the folder, and say in a sentence what was written."""
    species = frozen.species if frozen else selectors.project_species(project)
    done = [sample for sample in samples if sample.surveyed]
    notes.add(UNSETTLED_WARNING, sum(len(sample.unsettled) for sample in samples), "value")
    partial = sum(any(map(each.is_partial_for, each.results)) for each in done)
    notes.add("MaxN is a lower bound where only some frames were searched", partial, "sample")
    screened = sum(each.rests_on_screening for each in done)
    notes.add(
        "A person counted only some frames, and the rest were machine-screened, not watched",
        screened,
        "sample",
    )
    if (misses := miss_rate(samples)).frames:
        notes.add(f"The chosen frames missed a higher count on {misses}")
    uncounted = 0 if frozen else selectors.count_uncounted_videos(project)
    notes.add("Work on cameras that are not counted was left out", uncounted, "video")
    image_sets = 0 if frozen else selectors.count_image_sets(project)
    notes.add("Image sets have no times, and so no MaxN. Export their fish as CSV", image_sets, "image set")
    conflicts = {each.place.id for each in done if each.place.date_conflict}
    notes.add(
        "The camera's clock gives another date, and the deployment's was used", len(conflicts), "deployment"
    )
    if name != MAXN_FORMAT.name:
        places = frozen.image_sets if frozen else image_set_places(project)
        measured = lengths_by_sample(samples, lengths, places, notes)
    if name == MAXN_FORMAT.name:
        files = maxn_tables.write_maxn_tables(samples, species, folder)
        notes.add("Samples that were not surveyed are NA in samples.csv", len(samples) - len(done), "sample")
        what = format_count(sum(len(each.results) for each in samples), "MaxN value")
    elif name == CHECKEM_FORMAT.name:
        counters = (
            {part.placed.file.id: {machine} for each in samples for part in each.parts}
            if machine
            else _counters(project, username, release)
        )
        campaign = checkem.Campaign(project.name, measured, species, counters, _people(project))
        files, what = checkem.write_checkem(campaign, folder, notes)
        done = [sample for sample, own in measured.items() if own or sample.surveyed]
    else:
        about = frozen.dataset if frozen else selectors.project_dataset(project)
        share = frozen.machine_share if frozen else _machine_share(project, username, machine)
        found = SurveyOccurrences(
            measured, species, share, rejected=lengths.rejected, by_detector=bool(machine)
        )
        what = darwin_core.write_darwin_core(found, species, about, folder, notes, machine=machine)
        files, done = [folder / each for each in darwin_core.FILE_NAMES], found.events
        notes.add("Samples that were not surveyed were left out", len(measured) - len(done), "sample")
        if frozen and (
            darwin_core.missing_from_dataset(about) or any(map(darwin_core.missing_from_sample, done))
        ):
            notes.add("A release keeps what was known when it was made, so then make a new one")
        used = {placed.file.id for each in done for placed, count, _ in each.parts if count}
        generated = used.intersection(project.videos.filter(is_generated=True).values_list("pk", flat=True))
        notes.add("Generated footage shows no real fish, so do not publish this", len(generated), "video")
    return (
        f"Exported {what} from {format_count(len(done), 'sample')}: {', '.join(file.name for file in files)}."
    )
