"""Reading a survey's results."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from annotator.best.access import get_video_to_judge
from annotator.best.selectors import out_of_date
from annotator.core.survey import plots
from annotator.core.survey.samples import Sample, taxa_seen, unsettled_richness
from annotator.core.survey.taxa import richness
from annotator.groundtruth.access import require_sighted
from annotator.projects.access import get_project, role_of
from annotator.projects.models import Project, Role
from annotator.surveys import rows, selectors
from annotator.videos.access import get_deployment
from annotator.videos.timeline import period_of

ROLE = Role.EXPERT
PAGE = 50
MOST_SITES = 40


def _is_admin(request: HttpRequest, project: Project) -> bool:
    return role_of(request.user, project.pk) == Role.ADMIN


def _chosen(request: HttpRequest, project: Project) -> tuple[list[Sample], dict[str, Any]]:
    """The samples that pass the page's filters, and the context that shows those filters."""
    samples = selectors.tallied_samples(project)
    sites, names = sorted({each.place.site for each in samples} - {""}), taxa_seen(samples)
    site, taxon = request.GET.get("site", ""), request.GET.get("species", "")
    context = {
        "project": project,
        "is_admin": _is_admin(request, project),
        "any_surveyed": any(each.surveyed or each.unsettled for each in samples),
        "out_of_date": out_of_date(project),
        "sites": sites,
        "site": site if site in sites else "",
        "names": [name for name in names if name],
        "taxon": taxon if taxon in names else "",
        "by_video": request.GET.get("by") == "video",
    }
    samples = [each for each in samples if site not in sites or each.place.site == site]
    return [one for each in samples for one in each.by_video()] if context["by_video"] else samples, context


def _unsettled(samples: Sequence[Sample], taxon: str) -> int:
    return sum(taxon in ("", name) for each in samples for name in each.unsettled)


@require_safe
def table(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    (samples, context), species = _chosen(request, project), selectors.species_of(project)
    page = Paginator(samples, PAGE).get_page(request.GET.get("page"))
    shown = selectors.with_stretches(project, list(page))
    lines, columns = (
        [rows.sample_row(each, species, context["out_of_date"]) for each in shown],
        taxa_seen(shown),
    )
    if taxon := context["taxon"]:
        for line, found in zip(lines, rows.sightings(project, [(each, taxon) for each in page]), strict=True):
            line["found"] = found
    else:
        for line in lines:
            line["cells"] = [rows.cell(line["sample"], name) for name in columns]
    values = [maxn for each in samples for name, maxn in each.maxns.items() if taxon in ("", name)]
    context |= {
        "page": page,
        "lines": lines,
        "columns": columns,
        "surveyed": sum(bool(each.surveyed) for each in samples),
        "minutes": sum(each.surveyed for each in samples) / 60,
        "richness": richness({name for each in samples for name in each.maxns}, species),
        "richness_unsettled": unsettled_richness(samples, species),
        "unsettled": _unsettled(samples, taxon),
        "values": len(values),
        "total": sum(values),
    }
    return render(request, "surveys/table.html", context)


@require_safe
def charts(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    (samples, context), species = _chosen(request, project), selectors.species_of(project)
    taxon = context["taxon"]

    def total(sample: Sample) -> float | None:
        return sum(sample.maxns.values()) if sample.surveyed else None

    richness_of = cache(partial(richness, species=species))

    def species_count(sample: Sample) -> float | None:
        return richness_of(frozenset(sample.maxns)) if sample.surveyed else None

    def arrival(sample: Sample) -> float | None:
        return sample.results[taxon].arrival / 60 if taxon in sample.maxns else None

    measures: dict[str, plots.Measure] = (
        {"Mean MaxN": partial(Sample.maxn, taxon=taxon), "Mean minutes to first arrival": arrival}
        if taxon
        else {"Mean species richness": species_count, "Mean total MaxN": total}
    )
    figures, groupings = [], {"Site": plots.by_site(samples), "Date": plots.by_date(samples)}
    for y, measure in measures.items():
        measure = cache(measure)
        for x, groups in groupings.items():
            found = plots.means(groups, measure)
            kept = sorted(sorted(found, key=lambda m: -m.samples)[:MOST_SITES]) if x == "Site" else found
            bars = [(f"{mean.label} (n={mean.samples})", mean.value) for mean in kept]
            figures.append({"x": x, "y": y, "bars": bars, "left_out": len(found) - len(kept)})
    done = [each for each in samples if each.surveyed]
    context |= {
        "figures": figures,
        "unsettled": _unsettled(samples, taxon),
        "undated": sum(not each.dates for each in done),
        "partial": sum(each.is_partial_for(taxon) if taxon else each.is_partial for each in done),
    }
    return render(request, "surveys/plots.html", context)


def _sample_page(request: HttpRequest, project: Project, sample: Sample | None, **extra: Any) -> HttpResponse:
    context = {"project": project, "is_admin": _is_admin(request, project), **extra}
    context["has_period"] = period_of(extra["deployment"]) is not None
    if sample:
        taxa = sorted(taxa_seen([sample]), key=lambda name: -sample.maxns.get(name, 0))
        page = Paginator(taxa, PAGE).get_page(request.GET.get("page"))
        context |= rows.sample_row(sample, selectors.species_of(project), out_of_date(project))
        context |= {"page": page, "found": rows.sightings(project, [(sample, name) for name in page])}
    return render(request, "surveys/sample.html", context)


@require_safe
def deployment_page(request: HttpRequest, deployment_id: int) -> HttpResponse:
    deployment = get_deployment(request.user, deployment_id, ROLE)
    require_sighted(request.user, deployment.videos.all())
    samples = selectors.best_samples(deployment.project, deployment)
    whole = next((each for each in samples if not each.is_video), None)
    return _sample_page(request, deployment.project, whole, deployment=deployment, title=deployment.name)


@require_safe
def video_page(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video_to_judge(request.user, video_id)
    videos = (
        one for each in selectors.best_samples(video.project, video.deployment) for one in each.by_video()
    )
    own = next((each for each in videos if each.parts[0].placed.file.id == video.pk), None)
    return _sample_page(request, video.project, own, deployment=video.deployment, title=video.name, one=video)
