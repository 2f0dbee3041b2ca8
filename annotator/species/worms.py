"""Matching the species list against WoRMS. The job only gathers options: a person chooses among them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from django.conf import settings
from django.db import transaction

from annotator.core.errors import InputError
from annotator.core.worms import AphiaRecord, WormsMatch
from annotator.jobs.models import Job
from annotator.jobs.services import enqueue_job, latest_job
from annotator.projects.models import Project, Rank, Taxon, User
from annotator.projects.taxa import rename_taxon, save_taxon

WORMS_JOB = "match_worms"
# A name such as "Coris sp2" is not a real taxon, so its nearest spelling in WoRMS would only mislead.
OPEN_NAME = re.compile(r"\b(spp?|cf|aff|unknown|unidentified)\d*\b", re.IGNORECASE)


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


def options_for_name(asked: str, matches: list[WormsMatch]) -> list[WormsOption]:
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
    return WormsReview(sorted(questions, key=lambda question: bool(question.suggestion)), unmatched, settled)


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
                taxon.rank = option.rank if option.rank in Rank.values else taxon.rank
                try:
                    save_taxon(taxon)
                except InputError as error:
                    raise InputError(f"Nothing was saved, because of {old_name}: {error}") from error
                count += 1
    return count
