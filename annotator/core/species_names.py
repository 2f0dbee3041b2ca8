"""Matches the labels in people's files to a species list.

A wrong merge spoils counts unseen, while a missed one only adds a taxon, so doubt always means no match.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

NO_SPECIES = frozenset({"", "null", "unidentified", "unknown"})
SHORTEST_CORRECTED_WORD = 6
LOOKALIKE_PERCENT = 85
# Real stems that differ by a letter or so.
CONTRASTING_STEMS = (("micr", "macr"), ("hyper", "hypo"), ("inter", "infer"))


class NameMatch(StrEnum):
    EXACT = "exact"
    CASE = "case"  # it differs only in capitals, spaces, underscores or hyphens
    SYNONYM = "synonym"
    MISSPELLING = "misspelling"
    NO_SPECIES = "no species"
    NEW = "new"


@dataclass(frozen=True)
class ResolvedName:
    name: str | None
    match: NameMatch
    lookalike: str = ""  # for a new name, a listed one that a person may want to compare it with


def name_key(label: str) -> str:
    """What is left of a label when capitals, spacing and hyphens do not matter."""
    joined = re.sub(r"(?<=[^\W\d])[-\u00ad\u2010](?=[^\W\d])", "", unicodedata.normalize("NFKC", label))
    return " ".join(joined.replace("_", " ").casefold().split())


class SpeciesMatcher:
    """Resolves labels against a species list, which maps each scientific name to its other names.

    New labels are remembered as they are met, so that their later spellings resolve to the same name.
    """

    def __init__(self, species: Mapping[str, Iterable[str]]) -> None:
        self._listed: set[str] = set()
        self._names: dict[str, str] = {}  # by key
        self._name_keys: list[str] = []
        self._owners: dict[str, set[str]] = defaultdict(set)
        self._keys_by_initials: dict[str, list[str]] = defaultdict(list)
        self._new: dict[str, ResolvedName] = {}
        for name, others in species.items():
            self.add(name, others)

    def add(self, name: str, others: Iterable[str] = ()) -> None:
        """Put a scientific name, with its other names, in the list."""
        keys = [name_key(each) for each in (name, *filter(None, others))]
        self._listed.add(name)
        self._names[keys[0]] = name
        self._name_keys.append(keys[0])
        for key in keys:
            self._owners[key].add(name)
            self._keys_by_initials[_initials(key)].append(key)

    def resolve(self, label: str) -> ResolvedName:
        key = name_key(label)
        if label in self._listed:
            return ResolvedName(label, NameMatch.EXACT)
        if key in self._names:
            return ResolvedName(self._names[key], NameMatch.CASE)
        if key in NO_SPECIES:
            return ResolvedName(None, NameMatch.NO_SPECIES)
        if len(owners := self._owners.get(key, set())) == 1:
            return ResolvedName(min(owners), NameMatch.SYNONYM)
        if len(near := self._misspelt_as(key)) == 1:
            return ResolvedName(min(near), NameMatch.MISSPELLING)
        if key not in self._new:
            alike = process.extractOne(
                key, self._name_keys, scorer=fuzz.ratio, score_cutoff=LOOKALIKE_PERCENT
            )
            self._new[key] = ResolvedName(
                _tidy_label(label), NameMatch.NEW, self._names[alike[0]] if alike else ""
            )
        return self._new[key]

    def _misspelt_as(self, key: str) -> set[str]:
        """The listed names that this may be a misspelling of: the same initials, and a typo in each word."""
        candidates = self._keys_by_initials.get(_initials(key), [])
        near = process.extract(key, candidates, scorer=OSA.distance, score_cutoff=2, limit=None)
        return {name for known, _, _ in near if _is_misspelling(key, known) for name in self._owners[known]}


def _initials(key: str) -> str:
    return "".join(word[0] for word in key.split())


def _tidy_label(label: str) -> str:
    """Gives `Canthigaster Valentini` the capitals of a binomial. Other labels keep their capitals."""
    words = label.split()
    binomial = len(words) == 2 and all(len(w) > 2 and w.isalpha() and w.istitle() for w in words)
    return " ".join(words).capitalize() if binomial else " ".join(words)


def _is_misspelling(key: str, known: str) -> bool:
    """Only binomials are corrected, since families such as Scaridae and Sparidae are a letter apart."""
    ours, theirs = key.split(), known.split()
    return len(ours) == len(theirs) == 2 and all(map(_is_same_word, ours, theirs))


def _is_same_word(a: str, b: str) -> bool:
    if a == b:
        return True
    if min(len(a), len(b)) < SHORTEST_CORRECTED_WORD or not (a + b).isalpha():
        return False
    if any((x in a and y in b) or (y in a and x in b) for x, y in CONTRASTING_STEMS):
        return False
    return OSA.distance(a, b) == 1  # a letter changed, added or dropped, or two neighbours swapped
