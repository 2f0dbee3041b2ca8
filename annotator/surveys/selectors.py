from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from django.forms import model_to_dict
from django.http import Http404
from django.utils import timezone

from annotator.best.releases.selectors import current_releasable_versions
from annotator.core.formats.notes import Notes
from annotator.core.survey.eml import EmlDataset
from annotator.core.survey.guided import ChosenBy, GuidedFrame, GuidedWork, Screening
from annotator.core.survey.occurrences import MachineShare, SurveyOccurrences
from annotator.core.survey.sample_lengths import lengths_by_sample
from annotator.core.survey.samples import PlannedStretch, SamplePart, SurveySample
from annotator.core.survey.taxa import SurveyTaxon
from annotator.lengths.selectors import fish_lengths
from annotator.projects.models import Project, Rank
from annotator.projects.taxa import higher_taxon_names
from annotator.surveys import tallies
from annotator.surveys.models import CountedFrame, Publication, ScreenedStretch
from annotator.surveys.tallies import CountsByPart, lay_out_samples
from annotator.videos.models import COUNTED, IMAGE_SETS, Deployment
from annotator.work import models as work


def best_samples(project: Project, only: Deployment | None = None) -> list[SurveySample]:
    """The samples by the current best ground truth, in a few queries however many videos there are."""
    samples = lay_out_samples(project, only)
    stretches = done_stretches(project, deployments=[only.pk] if only else None)
    counts = tallies.tallied_counts(project, samples, only)
    return fill_samples(samples, counts, stretches, guided_work(project, only))


def tallied_samples(project: Project) -> list[SurveySample]:
    """The samples without their stretches, which is quicker for figures over many samples.

    Their `selection` is wrong until they have passed through `with_stretches`.
    """
    samples = lay_out_samples(project)
    return fill_samples(samples, tallies.tallied_counts(project, samples, None), {}, guided_work(project))


def with_stretches(project: Project, samples: Sequence[SurveySample]) -> list[SurveySample]:
    counts = {
        (placed.file.id, placed.window): count for each in samples for placed, count, _ in each.parts if count
    }
    stretches = done_stretches(project, deployments={each.place.id for each in samples})
    return fill_samples(samples, counts, stretches, samples[0].guided if samples else {})


def fill_samples(
    samples: Sequence[SurveySample],
    counts: CountsByPart,
    stretches: Mapping[int, Sequence[PlannedStretch]],
    guided: Mapping[int, GuidedWork],
) -> list[SurveySample]:
    return [
        replace(
            sample,
            guided=guided,
            parts=[
                SamplePart(
                    placed, counts.get((placed.file.id, placed.window)), stretches.get(placed.file.id, ())
                )
                for placed, _, _ in sample.parts
            ],
        )
        for sample in samples
    ]


def done_stretches(
    project: Project,
    username: str = "",
    deployments: Collection[int] | None = None,
    only: Collection[int] | None = None,
) -> dict[int, list[PlannedStretch]]:
    """The planned stretches that were watched through, by video id.

    Gold stretches are left out, because they only test their annotator. `username` keeps the stretches that
    one person had a part in, and `only` keeps those of the given ground truths.
    """
    tasks = work.Task.objects.filter(ground_truth__submitted_revision__isnull=False)
    tasks = tasks.filter(user__username__iexact=username) if username else tasks
    rows = work.Stretch.objects.filter(plan__project=project, done__gt=0, pk__in=tasks.values("stretch"))
    if only is not None:
        given = tasks.filter(stretch__plan__project=project).values_list("stretch", "ground_truth")
        held = {stretch for stretch, ground_truth in given if ground_truth in only}
    rows = rows if deployments is None else rows.filter(video__deployment__in=deployments)
    plans = {plan.pk: (plan.name, plan.design.get("seed")) for plan in project.plans.all()}
    labels, found = dict(work.StretchMethod.choices), defaultdict(list)
    columns = ("pk", "video", "plan", "start", "stop", "method", "stratum", "chance")
    for pk, video, plan, start, stop, method, stratum, chance in rows.exclude(
        method=work.StretchMethod.GOLD
    ).values_list(*columns):
        if only is None or pk in held:
            found[video].append(
                PlannedStretch(start, stop, str(labels[method]), stratum, chance, *plans[plan])
            )
    return found


def guided_work(
    project: Project, deployment: Deployment | None = None, username: str = ""
) -> dict[int, GuidedWork]:
    """What guided counts rest on, by video id. `username` keeps one person's."""
    where: dict[str, object] = (
        {"video__deployment": deployment} if deployment else {"video__project": project}
    )
    counted = CountedFrame.objects.filter(**where, skipped=False, ground_truth__hidden=False)
    screened = ScreenedStretch.objects.filter(**where)
    if username:
        counted = counted.filter(ground_truth__author__username__iexact=username)
        screened = screened.filter(person__username__iexact=username)
    frames, screenings = defaultdict(list), defaultdict(list)
    columns = ("video", "ground_truth__author", "frame", "chosen_by", "is_higher")
    for video, person, frame, chosen_by, is_higher in counted.values_list(*columns):
        frames[video].append(GuidedFrame(person, frame, ChosenBy(chosen_by), is_higher))
    for video, *screening in screened.values_list("video", "person", "start", "stop"):
        screenings[video].append(Screening(*screening))
    return {video: GuidedWork(frames[video], screenings[video]) for video in {*frames, *screenings}}


def choose_sample(samples: Sequence[SurveySample], query: Mapping[str, Any]) -> SurveySample:
    """The sample that an address names with its `period` and `video`, or else the first."""
    if video := query.get("video"):
        shares = (one for each in samples for one in each.by_video())
        samples = [each for each in shares if str(each.parts[0].placed.file.id) == video]
    if period := query.get("period"):
        samples = [each for each in samples if str(each.period.id) == period]
    if not samples:
        raise Http404("There is no such sample. Its period or its footage may have been removed.")
    return samples[0]


def count_uncounted_videos(project: Project) -> int:
    """How many videos have been worked on, but are in no sample because their camera is not counted."""
    worked_on = current_releasable_versions(project).values("video")
    return project.videos.exclude(COUNTED | IMAGE_SETS).filter(pk__in=worked_on).count()


def count_image_sets(project: Project) -> int:
    """How many image sets have been worked on. They are in no sample."""
    return project.videos.filter(
        IMAGE_SETS, pk__in=current_releasable_versions(project).values("video")
    ).count()


def project_species(project: Project) -> dict[str, SurveyTaxon]:
    higher = higher_taxon_names(project)
    return {
        taxon.name: SurveyTaxon(
            taxon.name,
            taxon.rank,
            taxon.genus,
            higher.get(taxon.name, {}).get(Rank.FAMILY, taxon.family),
            taxon.common_name,
            taxon.aphia_id,
        )
        for taxon in project.taxa.all()
    }


def survey_occurrences(project: Project) -> SurveyOccurrences:
    """The events and names that an archive of the best ground truth would hold. It knows no machine work."""
    samples, lengths = tallied_samples(project), fish_lengths(project)
    measured = lengths_by_sample(
        samples, lengths, tallies.image_set_places(project) if lengths else {}, Notes()
    )
    return SurveyOccurrences(measured, project_species(project), MachineShare())


def project_publication(project: Project) -> Publication:
    blank = Publication(project=project, title=project.name, description=project.description)
    return Publication.objects.filter(project=project).first() or blank


def project_dataset(project: Project, published: date | None = None) -> EmlDataset:
    key = uuid5(NAMESPACE_URL, f"shoalmark:{project.pk}:{project.created_at.isoformat()}")
    fields = model_to_dict(project_publication(project), exclude=["id", "project"])
    return EmlDataset(key, published or timezone.now().date(), **fields)
