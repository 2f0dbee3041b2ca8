"""Matches the labels in people's files to a species list.

A wrong merge spoils counts unseen, while a missed one only adds a taxon, so doubt always means no match.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from enum import StrEnum

NO_SPECIES = frozenset({"", "null", "unidentified", "unknown"})
SHORTEST_CORRECTED_WORD = 6
LOOKALIKE_RATIO = 0.85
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
        self._listed = set(species)
        self._names = {name_key(name): name for name in species}
        self._owners: dict[str, set[str]] = defaultdict(set)
        for name, others in species.items():
            for other in (name, *filter(None, others)):
                self._owners[name_key(other)].add(name)
        self._new: dict[str, ResolvedName] = {}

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
        near = {
            name for known, names in self._owners.items() if _is_misspelling(key, known) for name in names
        }
        if len(near) == 1:
            return ResolvedName(min(near), NameMatch.MISSPELLING)
        if key not in self._new:
            alike = get_close_matches(key, self._names, n=1, cutoff=LOOKALIKE_RATIO)
            self._new[key] = ResolvedName(
                _tidy_label(label), NameMatch.NEW, self._names[alike[0]] if alike else ""
            )
        return self._new[key]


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
    if min(len(a), len(b)) < SHORTEST_CORRECTED_WORD or a[0] != b[0] or not (a + b).isalpha():
        return False
    if any((x in a and y in b) or (y in a and x in b) for x, y in CONTRASTING_STEMS):
        return False
    return _differ_by_one_typo(a, b)


def _differ_by_one_typo(a: str, b: str) -> bool:
    """Whether the words differ by one letter changed, added or dropped, or by two neighbours swapped."""
    at = next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    a, b = a[at:], b[at:]
    return a[1:] == b[1:] or a[1:] == b or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])
