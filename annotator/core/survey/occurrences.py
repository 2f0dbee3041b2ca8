"""What a survey may claim in public of each taxon in each sample: present, absent, or nothing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from annotator.core.lengths import FishLength, FishLengths
from annotator.core.survey.sample_lengths import SampleLengths
from annotator.core.survey.samples import SurveySample, taxa_seen
from annotator.core.survey.taxa import PublishedName, SurveyTaxon, published_names

Spans = list[tuple[int, int]]  # [start, stop) of frames


@dataclass(frozen=True)
class MachineShare:
    """Where people's work rests on a machine's, by video id. A release stores it."""

    # The taxa of fish that no person marked or confirmed, each with the frames of its fish that one did.
    unconfirmed: dict[int, dict[str, Spans]] = field(default_factory=dict)
    gallery_only: dict[int, Spans] = field(default_factory=dict)  # searched there, and watched by nobody


class Occurrence(NamedTuple):
    taxon: SurveyTaxon
    published: PublishedName
    is_present: bool
    maxn: int | None  # None if fish were measured and none was counted
    by_a_person: bool
    lengths: Sequence[FishLength] = ()


class SurveyOccurrences:
    """The occurrences of a survey's samples. `by_detector` says that no person made the counts."""

    def __init__(
        self,
        measured: SampleLengths,
        species: Mapping[str, SurveyTaxon],
        machine: MachineShare,
        *,
        rejected: Sequence[FishLength] = (),  # the length is wrong, but the fish was there
        by_detector: bool = False,
    ) -> None:
        self._lengths, self._rejected = measured, FishLengths(rejected=tuple(rejected))
        self._machine, self._by_detector = machine, by_detector
        self.events = [each for each in measured if each.surveyed or self._measured(each)]
        self.length_count = sum(fish.length_mm is not None for own in measured.values() for fish in own)
        seen = {name for each in self.events for name in self._names_in(each)}
        listed = {
            name for each in self.events for _, count, _ in each.parts if count for name in count.scope_taxa
        }
        named = {*seen, *listed, *filter(None, taxa_seen(self.events))}
        self._taxa = {name: SurveyTaxon(name) for name in named} | dict(species)
        self._published = published_names(self._taxa)
        self.made_up = sorted(seen - self._published.keys())
        self.without_aphia_id = sorted(
            {each.name for name in seen if (each := self._published.get(name)) and not each.aphia_id}
        )
        # A list may hold thousands of species from other seas, of which nobody thought while watching.
        sought = (self._taxa[name] for name in sorted(seen | listed))
        self._sought = [each for each in sought if each.parsed.epithet and not each.parsed.qualifier]

    def _measured(self, sample: SurveySample) -> dict[str, list[FishLength]]:
        found = defaultdict(list)
        for fish in self._lengths[sample]:
            if fish.taxon and fish.length_mm is not None:
                found[fish.taxon].append(fish)
        return found

    def _names_in(self, sample: SurveySample) -> list[str]:
        return sorted({*filter(None, sample.maxns), *self._measured(sample)}, key=lambda n: (n.casefold(), n))

    def present_in(self, sample: SurveySample) -> Iterator[Occurrence]:
        measured = self._measured(sample)
        for name in self._names_in(sample):
            if published := self._published.get(name):
                maxn = sample.maxns.get(name)
                by_a_person = maxn is None or self._is_confirmed(sample, name)
                yield Occurrence(self._taxa[name], published, True, maxn, by_a_person, measured.get(name, ()))

    def absent_from(self, sample: SurveySample) -> Iterator[Occurrence]:
        """The species that were looked for throughout, unless some fish of the sample could be one."""
        if not self.can_show_absence(sample):
            return
        measured = (*self._lengths[sample], *self._rejected.of_sample(sample).rejected)
        names = {*sample.maxns, *sample.unsettled, *(each.taxon for each in measured)}
        fish = [self._taxa.get(name) or SurveyTaxon(name) for name in names if name]
        species, vague = {each.parsed.species for each in fish}, [each for each in fish if each.is_vague]
        for taxon in self._sought:
            is_unseen = taxon.parsed.species not in species and not any(e.could_be(taxon) for e in vague)
            if is_unseen and sample.surveyed_for(taxon.name) and not sample.is_partial_for(taxon.name):
                yield Occurrence(taxon, self._published[taxon.name], False, 0, True)

    def can_show_absence(self, sample: SurveySample) -> bool:
        """Whether people watched all of it, and named every fish that was marked."""
        if self._by_detector or not sample.surveyed or sample.is_partial:
            return False
        if None in sample.maxns or None in sample.unsettled:
            return False
        unwatched = self._machine.gallery_only
        if any(placed.window.clip(unwatched.get(placed.file.id, ())) for placed, _, _ in sample.parts):
            return False
        return all(self._is_confirmed(sample, name) for name in sample.maxns if name)

    def _is_confirmed(self, sample: SurveySample, name: str) -> bool:
        """Whether a person marked or confirmed at least one fish of this taxon in the sample."""
        if self._by_detector:
            return False
        for placed, count, _ in sample.parts:
            if count and name in count.peaks:
                confirmed = self._machine.unconfirmed.get(placed.file.id, {}).get(name)
                if confirmed is None or placed.window.clip(confirmed):
                    return True
        return bool((check := sample.check_of(name)) and check.vouches)
