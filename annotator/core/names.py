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
CONTRASTS = (("micr", "macr"), ("hyper", "hypo"), ("inter", "infer"))


class Match(StrEnum):
    EXACT = "exact"
    CASE = "case"  # it differs only in capitals, spaces, underscores or hyphens
    SYNONYM = "synonym"
    MISSPELLING = "misspelling"
    NO_SPECIES = "no species"
    NEW = "new"


@dataclass(frozen=True)
class Resolution:
    name: str | None
    match: Match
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
        self._new: dict[str, Resolution] = {}

    def resolve(self, label: str) -> Resolution:
        key = name_key(label)
        if label in self._listed:
            return Resolution(label, Match.EXACT)
        if key in self._names:
            return Resolution(self._names[key], Match.CASE)
        if key in NO_SPECIES:
            return Resolution(None, Match.NO_SPECIES)
        if len(owners := self._owners.get(key, set())) == 1:
            return Resolution(min(owners), Match.SYNONYM)
        near = {name for known, names in self._owners.items() if _misspells(key, known) for name in names}
        if len(near) == 1:
            return Resolution(min(near), Match.MISSPELLING)
        if key not in self._new:
            alike = get_close_matches(key, self._names, n=1, cutoff=LOOKALIKE_RATIO)
            self._new[key] = Resolution(_tidy(label), Match.NEW, self._names[alike[0]] if alike else "")
        return self._new[key]


def _tidy(label: str) -> str:
    """Gives `Canthigaster Valentini` the capitals of a binomial. Other labels keep their capitals."""
    words = label.split()
    binomial = len(words) == 2 and all(len(w) > 2 and w.isalpha() and w.istitle() for w in words)
    return " ".join(words).capitalize() if binomial else " ".join(words)


def _misspells(key: str, known: str) -> bool:
    """Only binomials are corrected, since families such as Scaridae and Sparidae are a letter apart."""
    ours, theirs = key.split(), known.split()
    return len(ours) == len(theirs) == 2 and all(map(_same_word, ours, theirs))


def _same_word(a: str, b: str) -> bool:
    if a == b:
        return True
    if min(len(a), len(b)) < SHORTEST_CORRECTED_WORD or a[0] != b[0] or not (a + b).isalpha():
        return False
    if any((x in a and y in b) or (y in a and x in b) for x, y in CONTRASTS):
        return False
    return _one_slip(a, b)


def _one_slip(a: str, b: str) -> bool:
    """Whether the words differ by one letter changed, added or dropped, or by two neighbours swapped."""
    at = next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    a, b = a[at:], b[at:]
    return a[1:] == b[1:] or a[1:] == b or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])
