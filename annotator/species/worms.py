"""Matching the species list against WoRMS. The job only gathers options: a person chooses among them."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from django.conf import settings
from django.db import transaction

from annotator.core.errors import InputError
from annotator.core.progress import Progress
from annotator.core.survey.taxa import SurveyTaxon
from annotator.core.worms import AphiaRecord, WormsMatch, match_worms_names
from annotator.jobs.models import Job, JobState
from annotator.jobs.services import enqueue_job, latest_job
from annotator.projects.models import Project, Rank, Taxon, User
from annotator.projects.taxa import rename_taxon, save_taxon

WORMS_JOB = "match_worms"


@dataclass(frozen=True)
class WormsOption:
    name: str
    aphia_id: int
    authority: str
    rank: str
    genus: str
    family: str
    note: str  # empty for an accepted name, spelt as it was asked

    def is_applied_to(self, taxon: Taxon) -> bool:
        return (taxon.name, taxon.aphia_id) == (self.name, self.aphia_id) and self.family in (
            "",
            taxon.family,
        )


@dataclass(frozen=True)
class WormsQuestion:
    taxon: Taxon
    options: list[WormsOption]

    @property
    def suggestion(self) -> str:
        """The AphiaID to preselect, or an empty string.

        An option is preselected only if it is the sole match, and it fills blanks without changing anything.
        """
        only, *others = self.options
        agrees = self.taxon.aphia_id in (None, only.aphia_id) and self.taxon.family in ("", only.family)
        plain = not others and not only.note and only.name == self.taxon.name and agrees
        return str(only.aphia_id) if plain else ""


@dataclass(frozen=True)
class WormsReview:
    questions: list[WormsQuestion]
    unmatched: list[str]
    settled: int
    unanswered: int  # names whose request failed
    fault: str


def worms_url() -> str:
    if not settings.WORMS_URL:
        raise InputError("Matching against WoRMS is switched off on this server.")
    return settings.WORMS_URL


def latest_worms_job(project: Project) -> Job | None:
    return latest_job(WORMS_JOB, str(project.pk))


def queue_worms_match(project: Project, user: User) -> None:
    worms_url()
    if not ((job := latest_worms_job(project)) and job.active):
        enqueue_job(
            WORMS_JOB, project, title="Match names against WoRMS", input={}, user=user, key=str(project.pk)
        )


def _survey_taxon(taxon: Taxon) -> SurveyTaxon:
    return SurveyTaxon(taxon.name, taxon.rank, taxon.genus, taxon.family)


def gather_options(job: Job, progress: Progress) -> dict[str, Any]:
    """The job's result. If some of the last job's requests failed, only the names that it lacks are asked.

    WoRMS is asked for the taxon that a name is published as: `Caranx` for `Caranx spp`.
    """
    earlier = (
        job.project.jobs.filter(kind=WORMS_JOB, state=JobState.DONE, pk__lt=job.pk).order_by("pk").last()
    )
    kept = earlier.result["options"] if earlier and earlier.result.get("fault") else {}
    taxa = {taxon.name: _survey_taxon(taxon) for taxon in job.project.taxa.all()}
    options = {name: kept[name] for name in taxa if name in kept}
    asked = {name: taxon.certain_taxon.scientific for name, taxon in taxa.items() if name not in options}
    answers = match_worms_names(worms_url(), list(dict.fromkeys(filter(None, asked.values()))), progress)
    if answers.fault and not (answers.matches or options):
        raise InputError(answers.fault)
    for name, scientific in asked.items():
        if not scientific or scientific in answers.matches:
            found = _options_for_taxon(taxa[name], answers.matches.get(scientific, []))
            options[name] = list(map(asdict, found))
    unanswered = len(taxa) - len(options)
    summary = f"{sum(map(bool, options.values())):,} of {len(taxa):,} names found."
    return {
        "summary": summary + f" WoRMS gave no answer for {unanswered:,}." * bool(unanswered),
        **{"options": options, "unanswered": unanswered, "fault": answers.fault},
    }


def _options_for_taxon(taxon: SurveyTaxon, matches: list[WormsMatch]) -> list[WormsOption]:
    """An open name keeps its qualifier, and a made-up name stays as it is."""
    asked = taxon.certain_taxon.scientific
    options = _options_for_name(asked, matches)
    if taxon.parsed.scientific and not taxon.parsed.qualifier:
        return options
    spelt = re.search(re.escape(asked), taxon.name, re.IGNORECASE) if taxon.parsed.scientific else None
    if spelt is None:
        return [replace(each, name=taxon.name) for each in options if each.name == asked]
    before, after = taxon.name[: spelt.start()], taxon.name[spelt.end() :]
    return [replace(each, name=before + each.name + after) for each in options]


def _options_for_name(asked: str, matches: list[WormsMatch]) -> list[WormsOption]:
    options: dict[int, WormsOption] = {}
    for match in matches:
        found, accepted = match.found, match.accepted
        exact = (found.name or "").casefold() == asked.casefold()
        if accepted is not found:
            note = f"the accepted name for {found.name}"
            options.setdefault(accepted.aphia_id, _option_from_record(accepted, note))
        if exact or accepted is found:
            notes = ["" if exact else "a near spelling", "" if found.status == "accepted" else found.status]
            options[found.aphia_id] = _option_from_record(found, ", ".join(filter(None, notes)))
    return list(options.values())


def _option_from_record(record: AphiaRecord, note: str) -> WormsOption:
    texts = (record.authority, record.rank, record.genus, record.family)
    authority, rank, genus, family = (text or "" for text in texts)
    return WormsOption(record.name or "", record.aphia_id, authority, rank.lower(), genus, family, note)


def review_matches(job: Job) -> WormsReview:
    """Compare the job's results with the species list as it is now.

    Names with no preselected option come first.
    """
    found = {
        name: [WormsOption(**each) for each in options] for name, options in job.result["options"].items()
    }
    offered: dict[str, list[WormsOption]] = {}
    for options in found.values():
        for option in options:
            offered.setdefault(option.name, []).append(option)
    questions, unmatched, settled = [], [], 0
    for taxon in job.project.taxa.all():
        if any(option.is_applied_to(taxon) for option in offered.get(taxon.name, [])):
            settled += 1
        elif options := found.get(taxon.name, []):
            questions.append(WormsQuestion(taxon, options))
        elif taxon.name in found:
            unmatched.append(taxon.name)
    questions.sort(key=lambda question: bool(question.suggestion))
    return WormsReview(
        questions, unmatched, settled, job.result.get("unanswered", 0), job.result.get("fault", "")
    )


@transaction.atomic
def accept_matches(job: Job, chosen: Mapping[str, str]) -> int:
    """Apply the AphiaID chosen under each `taxon-<id>`, all or nothing. Returns how many taxa changed."""
    count = 0
    for question in review_matches(job).questions:
        taxon = question.taxon
        for option in question.options:
            if chosen.get(f"taxon-{taxon.pk}") == str(option.aphia_id):
                old_name = taxon.name
                rename_taxon(taxon, option.name)
                taxon.aphia_id = option.aphia_id
                taxon.genus, taxon.family = option.genus or taxon.genus, option.family or taxon.family
                named = _survey_taxon(taxon)
                is_one_species = named.parsed.species and not named.names_a_lower_taxon  # such as Coris sp1
                if option.rank in Rank.values and (option.rank == Rank.SPECIES or not is_one_species):
                    taxon.rank = option.rank
                try:
                    save_taxon(taxon)
                except InputError as error:
                    raise InputError(f"Nothing was saved, because of {old_name}: {error}") from error
                count += 1
    return count
