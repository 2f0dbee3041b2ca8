"""The pages that show a whole survey: by sample, by species, as plots of means, and as length frequencies."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from annotator.best.selectors import stale_video_ids
from annotator.core.camera_files import natural_key
from annotator.core.lengths import FishLength, FishLengths, LengthMethod
from annotator.core.survey.groups import SITE, GroupMean, Measure, SampleGroups, group_by_date, group_means
from annotator.core.survey.samples import UNIDENTIFIED, SurveySample, miss_rate, taxa_seen, unsettled_richness
from annotator.core.survey.sizes import LengthClasses, count_lengths, median_length
from annotator.core.survey.taxa import species_richness
from annotator.lengths.selectors import fish_lengths, has_lengths
from annotator.projects.access import get_project
from annotator.projects.table_import import download_table
from annotator.projects.taxa import length_weights, taxon_ids
from annotator.surveys import selectors
from annotator.surveys.filters import SampleFilters
from annotator.surveys.measured import MeasuredSamples
from annotator.surveys.rows import ALL_FISH, Row, maxn_cells, sample_row, sighting_rows
from annotator.surveys.tallies import image_set_places
from annotator.surveys.views import ROLE, ROWS_PER_PAGE, is_admin

MAX_GROUPS_SHOWN = 40
SPECIES_PER_PAGE = 200
HISTOGRAMS_PER_PAGE = 12
MEAN_BIOMASS = "Mean biomass (kg)"


class SurveyResults:
    """The samples that pass a page's filters, and what every page says of them."""

    def __init__(self, request: HttpRequest, project_id: int, *, needs_lengths: bool = False) -> None:
        self.request, self.project = request, get_project(request.user, project_id, ROLE)
        self.species, self.has_lengths = selectors.project_species(self.project), has_lengths(project_id)
        self.has_biomass = self.has_lengths and bool(length_weights(project_id))
        self.lengths = fish_lengths(self.project) if needs_lengths or self.has_biomass else FishLengths()
        self._all = selectors.tallied_samples(self.project)
        self.filters = SampleFilters(self._all, request.GET, {e.taxon for e in self.lengths.kept if e.taxon})
        self.samples, self.taxon = self.filters.samples, self.filters.taxon

    @cached_property
    def measured(self) -> MeasuredSamples:
        places = image_set_places(self.project).items() if self.lengths else ()
        image_sets = {video: place for video, place in places if self.filters.passes(SurveySample(place, []))}
        return MeasuredSamples(self.project, self.samples, self.lengths, self.filters.stage, image_sets)

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """What is averaged over samples, for the chosen species or for all."""
        taxon, richness_of = self.taxon, cache(partial(species_richness, species=self.species))

        def total(sample: SurveySample) -> float | None:
            return sum(sample.maxns.values()) if sample.surveyed else None

        def species_count(sample: SurveySample) -> float | None:
            return richness_of(frozenset(sample.maxns)) if sample.surveyed else None

        def arrival(sample: SurveySample) -> float | None:
            return None if (seconds := sample.first_arrival(taxon)) is None else seconds / 60

        measures: dict[str, Measure] = (
            {"Mean MaxN": partial(SurveySample.maxn, taxon=taxon), "Mean minutes to first arrival": arrival}
            if taxon
            else {"Mean species richness": species_count, "Mean total MaxN": total}
        )
        return measures | ({MEAN_BIOMASS: self.kilograms} if self.has_biomass else {})

    def kilograms(self, sample: SurveySample) -> float | None:
        biomass = self.measured.biomass(sample, self.taxon) if sample.surveyed else None
        return biomass.kilograms if biomass else None

    def describe_mean_biomass(self) -> str:
        """Nothing, if every fish is in it."""
        if not self.has_biomass or not (left_out := self.measured.total(self.taxon).note):
            return ""
        found = (self.measured.biomass(each, self.taxon) for each in self.samples if each.surveyed)
        unweighed = sum(each is not None and each.kilograms is None for each in found)
        passed_over = f" Samples with fish but no weight ({unweighed:,}) are in no mean." * bool(unweighed)
        return f"Mean biomass is too low. {left_out}{passed_over}"

    def render(self, template: str, **context: Any) -> HttpResponse:
        samples = self.samples
        shared = {
            "project": self.project,
            "is_admin": is_admin(self.request, self.project),
            "any_surveyed": any(each.surveyed or each.maxns or each.unsettled for each in self._all),
            "has_lengths": self.has_lengths,
            "has_biomass": self.has_biomass,
            "out_of_date": self.out_of_date,
            "filters": self.filters,
            "screened_samples": sum(each.rests_on_screening for each in samples),
            "screened_minutes": sum(each.screened for each in samples) / 60,
            "misses": miss_rate(samples),
            "taxon": self.taxon,
            "unsettled": sum(self.taxon in ("", name) for each in samples for name in each.unsettled),
        }
        return render(self.request, f"surveys/{template}.html", shared | context)

    @cached_property
    def out_of_date(self) -> Collection[int]:
        return stale_video_ids(self.project)


def _most_sampled(means: Sequence[GroupMean]) -> list[GroupMean]:
    kept = set(sorted(means, key=lambda mean: -mean.samples)[:MAX_GROUPS_SHOWN])
    return [mean for mean in means if mean in kept]


def _means_table(groups: SampleGroups, measures: Mapping[str, Measure]) -> Row:
    """A row for each of the most sampled groups, with its number of surveyed samples and each mean."""
    first, *others = (group_means(groups, measure) for measure in measures.values())
    values = [{mean.label: mean.value for mean in means} for means in (first, *others)]
    kept = _most_sampled(first)
    return {
        "headings": list(measures),
        "rows": [(mean.label, mean.samples, [each.get(mean.label) for each in values]) for mean in kept],
        "left_out": len(first) - len(kept),
    }


def _sample_orders(survey: SurveyResults) -> dict[str, Callable[[SurveySample], Any]]:
    """By its name in an address. Figures go from the highest, and samples without one come last."""

    def falling(measure: Measure) -> Callable[[SurveySample], float]:
        return lambda sample: 1 if (value := measure(sample)) is None else -value

    names = ("maxn", "", "biomass") if survey.taxon else ("richness", "maxn", "biomass")
    return {
        "site": lambda sample: (not sample.place.site, natural_key(sample.place.site)),
        "date": lambda sample: (not sample.date, sample.date),
        "checked": lambda sample: len(sample.checked) - len(sample.maxns),
        **{name: falling(each) for name, each in zip(names, survey.measures.values(), strict=False) if name},
    }


@require_safe
def table_page(request: HttpRequest, project_id: int) -> HttpResponse:
    survey = SurveyResults(request, project_id)
    project, filters, taxon, samples = survey.project, survey.filters, survey.taxon, survey.samples
    order = _sample_orders(survey).get(sort := request.GET.get("sort", ""))
    groups = filters.grouped(sorted(samples, key=order) if order else samples)
    ordered = [(label, each) for label, group in groups.items() for each in group]
    page = Paginator(ordered, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    shown = selectors.with_stretches(project, [each for _, each in page])

    seen_in = Counter(name for each in samples for name in each.maxns)
    columns = [] if taxon else sorted(taxa_seen(shown), key=lambda name: (name is None, -seen_in[name]))
    lines = [sample_row(each, survey.species, survey.out_of_date) for each in shown]
    for line, (label, sample) in zip(lines, page, strict=True):
        line |= {"group": label, "group_size": len(groups[label]), "cells": maxn_cells(sample, columns)}
        if survey.has_biomass:
            line["biomass"] = survey.measured.cell(sample, taxon)
    if taxon:
        for line, found in zip(lines, sighting_rows(project, [(each, taxon) for each in shown]), strict=True):
            line["found"] = found

    values = [maxn for each in samples for name, maxn in each.maxns.items() if taxon in ("", name)]
    selections = {line["selection"] for line in lines if line["sample"].surveyed}
    return survey.render(
        "table",
        page=page,
        lines=lines,
        columns=columns,
        sort=sort if order else "",
        means=_means_table(groups, survey.measures) if filters.group else None,
        biomass_note=survey.describe_mean_biomass() if filters.group else "",
        # A column that would be empty, or say one thing in every row, is not drawn.
        any_site=any(each.place.site for each in shown),
        any_date=any(each.dates or each.place.date_conflict for each in shown),
        any_screened=any(each.screened for each in shown),
        selections=selections,
        surveyed=sum(bool(each.surveyed) for each in samples),
        minutes=sum(each.surveyed for each in samples) / 60,
        richness=species_richness(seen_in, survey.species),
        richness_unsettled=unsettled_richness(samples, survey.species),
        uncounted=selectors.count_uncounted_videos(project),
        image_sets=selectors.count_image_sets(project),
        values=len(values),
        total=sum(values),
        checked=sum(taxon in ("", found.check.taxon) for each in samples for found in each.checked),
    )


def _species_rows(samples: Sequence[SurveySample], names: Sequence[str | None]) -> list[Row]:
    holding, unsettled = defaultdict(list), {name for each in samples for name in each.unsettled}
    for sample in samples:
        for name in sample.maxns:
            holding[name].append(sample)
    checked = Counter(found.check.taxon for each in samples for found in each.checked)
    # Where all fish were looked for, the effort is the same for every species.
    scopes = [(each, each.scope) for each in samples if each.surveyed]
    for_all, for_some = (
        [each for each, scope in scopes if (scope == ALL_FISH) == is_all] for is_all in (1, 0)
    )
    any_partial = any(each.is_partial for each in for_all)

    def row(name: str | None) -> Row:
        maxns = [each.maxns[name] for each in holding[name]]
        sought = [each for each in for_some if each.maxn(name) is not None]
        surveyed = len(for_all) + len(sought) + sum(not each.surveyed for each in holding[name])
        is_partial = any_partial or any(each.is_partial_for(name) for each in (*sought, *holding[name]))
        return {
            "taxon": name,
            "name": name or UNIDENTIFIED,
            "seen_in": len(maxns),
            "surveyed": surveyed,
            "mean": sum(maxns) / surveyed if surveyed else None,
            "highest": max(maxns, default=0),
            "total": sum(maxns),
            "checked": checked[name],
            "at_least": "≥" * is_partial,
            "doubt": "?" * (name in unsettled),
        }

    return [row(name) for name in names]


_SPECIES_ORDERS: dict[str, Callable[[Row], Any]] = {
    "": lambda row: (-row["seen_in"], -row["total"]),
    "name": lambda row: (row["taxon"] is None, row["name"].casefold()),
    "mean": lambda row: -(row["mean"] or 0),
    "highest": lambda row: -row["highest"],
    "maxn": lambda row: -row["total"],
    "measured": lambda row: -row["size"].measured if "size" in row else 0,
    "biomass": lambda row: -(row["size"].biomass.kilograms or 0) if "size" in row else 0,
}


@require_safe
def species_page(request: HttpRequest, project_id: int) -> HttpResponse:
    survey = SurveyResults(request, project_id, needs_lengths=True)
    measured, ids = survey.measured, taxon_ids(project_id)
    names = dict.fromkeys(
        [*taxa_seen(survey.samples), *(e.taxon for e in measured.lengths_in(measured.lengths))]
    )
    rows = _species_rows(survey.samples, [name for name in names if survey.taxon in ("", name)])
    for row in rows:
        species = survey.species.get(row["taxon"])
        row |= {"id": ids.get(row["taxon"]), "common_name": species.common_name if species else ""}
        if survey.has_lengths:
            row["size"] = measured.size_row(measured.lengths, row["taxon"])
            row["has_a_and_b"] = row["taxon"] in measured.relationships
    sort = sort if (sort := request.GET.get("sort", "")) in _SPECIES_ORDERS else ""
    page = Paginator(sorted(rows, key=_SPECIES_ORDERS[sort]), SPECIES_PER_PAGE).get_page(
        request.GET.get("page")
    )
    biomass = measured.total(survey.taxon) if survey.has_biomass else None
    return survey.render("species", page=page, sort=sort, biomass=biomass, ungrouped=True)


def _mean_bars(means: Sequence[GroupMean]) -> list[Row]:
    """Each bar's end, and its whisker's, as percentages of the longest."""
    scale = 100 / (max((mean.value + (mean.error or 0) for mean in means), default=0) or 1)
    return [
        {
            "mean": mean,
            "end": round(mean.value * scale, 2),
            "low": round(max(mean.value - (mean.error or 0), 0) * scale, 2),
            "high": round((mean.value + (mean.error or 0)) * scale, 2),
        }
        for mean in means
    ]


@require_safe
def plots_page(request: HttpRequest, project_id: int) -> HttpResponse:
    survey = SurveyResults(request, project_id)
    filters, samples, taxon = survey.filters, survey.samples, survey.taxon
    column = filters.columns.get(filters.group or SITE)
    groups, by_date = column.group(samples) if column else filters.grouped(samples), group_by_date(samples)
    figures = []
    for heading, measure in survey.measures.items():
        measure = cache(measure)
        kept = _most_sampled(found := group_means(groups, measure))
        figures.append(
            {
                "heading": heading,
                "bars": _mean_bars(kept),
                "left_out": len(found) - len(kept),
                "dates": [(f"{e.label} (n={e.samples})", e.value) for e in group_means(by_date, measure)],
                "note": survey.describe_mean_biomass() if heading == MEAN_BIOMASS else "",
            }
        )
    done = [each for each in samples if each.surveyed]
    return survey.render(
        "plots",
        figures=figures,
        column=column.name if column else "",
        undated=sum(not each.dates for each in done),
        partial=sum(each.is_partial_for(taxon) if taxon else each.is_partial for each in done),
    )


def _histogram(label: str, counts: Counter[float], classes: LengthClasses | None) -> Row:
    classes = classes or LengthClasses.covering(counts)
    return {
        "label": label,
        "fish": counts.total(),
        "median": median_length(counts),
        "bars": classes.frequencies(counts),
        "width": classes.width,
    }


@require_safe
def lengths_page(request: HttpRequest, project_id: int) -> HttpResponse:
    """A histogram for each group, in the same classes, or else one for each species."""
    survey = SurveyResults(request, project_id, needs_lengths=True)
    filters, measured, taxon = survey.filters, survey.measured, survey.taxon
    shown = {each.measurements: each for each in measured.lengths_in(measured.lengths, taxon)}.values()
    everything = count_lengths(shown)
    if filters.group:
        groups = filters.grouped(list(measured.lengths))
        panels = [(label, count_lengths(measured.lengths_in(own, taxon))) for label, own in groups.items()]
    else:
        by_species = defaultdict[str, list[FishLength]](list)
        for each in shown:
            by_species[each.taxon or UNIDENTIFIED].append(each)
        panels = [(name, count_lengths(own)) for name, own in by_species.items()]
        panels.sort(key=lambda panel: (-panel[1].total(), panel[0]))
    classes = LengthClasses.covering(everything) if filters.group and everything else None
    page = Paginator([each for each in panels if each[1]], HISTOGRAMS_PER_PAGE).get_page(
        request.GET.get("page")
    )

    def count_fish(lengths: Iterable[FishLength]) -> int:
        return count_lengths(each for each in lengths if taxon in ("", each.taxon)).total()

    return survey.render(
        "lengths",
        any_surveyed=True,
        page=page,
        histograms=[_histogram(label, counts, classes) for label, counts in page],
        unmeasured_groups=[label for label, counts in panels if not counts],
        fish=everything.total(),
        maxn=sum(n for each in survey.samples for name, n in each.maxns.items() if taxon in ("", name)),
        one_camera=count_fish(each for each in shown if each.method == LengthMethod.SCALE),
        rejected=count_fish(survey.lengths.rejected),
        elsewhere=count_fish(survey.lengths.kept) - everything.total(),
        biomass=measured.total(taxon) if survey.has_biomass else None,
    )


@require_safe
def download_biomass(request: HttpRequest, project_id: int) -> HttpResponse:
    survey = SurveyResults(request, project_id, needs_lengths=True)
    return download_table("biomass.csv", survey.measured.table(survey.taxon))
