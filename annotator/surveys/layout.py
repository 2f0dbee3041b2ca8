"""A project's videos as samples, with nothing counted yet."""

import re

from annotator.core.survey.samples import Part, Place, Sample
from annotator.core.survey.timeline import Period, lay_out
from annotator.projects.models import Project
from annotator.videos.models import Deployment
from annotator.videos.timeline import files_by_deployment, period_of


def lay_out_samples(project: Project, only: Deployment | None = None) -> list[Sample]:
    """One sample for each deployment that has videos, and one for each unsorted video. Nothing is counted."""
    files = files_by_deployment(only or project)
    samples = []
    for each in [only] if only else project.deployments.all():
        place = Place(each.pk, each.name, each.site, each.latitude, each.longitude, each.depth)
        if (period := period_of(each)) is None:
            samples += [Sample(place, [Part(lay_out([file], Period())[0])]) for file in files[each.pk]]
        elif placed := lay_out(files[each.pk], period, each.started_at):
            samples.append(Sample(place, [Part(one) for one in placed], period))
    return sorted(samples, key=lambda sample: _natural_order(sample.name))


def _natural_order(name: str) -> list[str | int]:
    """A sort key that puts "Drop 2" before "Drop 10"."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"([0-9]+)", name.casefold()))]
