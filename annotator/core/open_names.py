"""Reads what a name in a species list claims: `Caranx spp`, `Gadus cf. morhua`, `Small silver fish`.

The signs are those of open nomenclature, read as OBIS's manual reads them. No register is at hand, so a
made-up name is told from a scientific one by its spelling.
"""

import re
from dataclasses import dataclass
from functools import lru_cache


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_UNKNOWN = _words("unknown unidentified unid unk undetermined other sus")  # SUS is a suspect name
# Signs that the identification stopped here, so that the fish may be of any species below.
_STOPPED = _UNKNOWN | _words("sp spp spec species stet indet ind gen genus fam et")
_DOUBTED = _words("cf cfr ? inc prob probably poss possibly complex cplx group agg")
_RELATED = _words("aff nr near prox")  # another species than the one named
_NEW = _words("nov n")
_OF_A_SUBSPECIES = _words("ssp subsp var")
_STAGES = _words(
    "juvenile juveniles juv adult adults ad subadult larva larvae larval recruit recruits yoy male female "
    "initial terminal phase ip tp"
)
_SIGNS = _STOPPED | _DOUBTED | _RELATED | _NEW | _OF_A_SUBSPECIES | _STAGES

# Everyday words. Most others are ruled out as a genus by their last letter.
_LOOKS = _words(
    "black blue brown dark green grey gray orange pale pink purple red silver white yellow golden plain "
    "small little large big long common lesser greater northern southern eastern western false true "
    "banded barred spotted striped mixed misc sea school type morph form"
)
_ANIMALS = _words(
    "angel animal bait bass blenny bream carp chub cod crab damsel diver dolphin drummer eel emperor "
    "flathead flounder fry fusilier goby grouper grunt herring idol jack jelly leatherjacket lobster "
    "mackerel marlin moray mullet parrot perch pike plaice prawn puffer ray salmon sardine scad seahorse "
    "seal shark shrimp skate snapper sole squid stingray surgeon sweeper sweetlips tang trevally trigger "
    "trout tuna turtle whale whiting wrasse anchovy barracuda barramundi bonito bullseye cardinal char "
    "comber croaker dab dory gar groper gurnard haddock hake halibut hammerhead lamprey ling minnow "
    "morwong pilchard pollack pollock pompano porgy roach saithe scat sculpin seabream smelt snook sprat "
    "sturgeon sweep tarpon trumpeter wobbegong"
)
_NO_GENUS = _LOOKS | _SIGNS | _words("class label object")
_LATIN_GENUS = re.compile(r"[a-z]+[aeioulmnrsx](?<!tail)(?<!fin)(?<!nose)(?<!stripe)(?<!eye)|abudefduf")
_LATIN_EPITHET = re.compile(r"[a-z]{2,}(us|is|um|ae|ii|ata|ica|oides)")  # it vouches for an odd genus
_EPITHET = re.compile(r"[a-z]{3,}|[a-z]-[a-z]{3,}")

_RANK_ENDINGS = {"iformes": "order", "oidei": "suborder", "idae": "family", "inae": "subfamily"}
# Classes and the like. Registers differ on their ranks, so none is given.
_BROAD_TAXA = _words(
    "animalia chordata vertebrata pisces osteichthyes actinopterygii actinopteri teleostei chondrichthyes "
    "elasmobranchii selachii batoidea crustacea decapoda brachyura mollusca cephalopoda gastropoda "
    "bivalvia echinodermata asteroidea echinoidea holothuroidea ophiuroidea cnidaria porifera"
)
_TOKEN = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*|\d+|[?/×]")
_SUBGENUS = re.compile(r"^(\w+) \([A-Z][a-z]+\)")
_AUTHORITY = re.compile(r" \(?(?:(?:de|van|von) )?[A-ZÀ-Þ][^\d(]*, ?\d{4}\)?|(?<=[a-z])\([^()]*\d{4}\)")


@dataclass(frozen=True)
class ParsedName:
    scientific: str  # the lowest taxon that is certain, such as Gadus. It is empty for a made-up name.
    rank: str = ""  # of `scientific`, and empty if the name does not show it
    qualifier: str = ""  # the rest of the name, such as "cf. morhua"
    species: str = ""  # the one species meant, spelt one way. It is empty if the name could mean several.
    doubted_epithet: str = ""  # the epithet after cf. or aff.

    @property
    def genus(self) -> str:
        return self.scientific.split()[0] if self.rank in ("genus", "species", "subspecies") else ""

    @property
    def epithet(self) -> str:
        """The epithet, only if it is certain."""
        return self.scientific.split()[1] if " " in self.scientific else ""

    @property
    def is_broad(self) -> bool:
        """Whether it is a taxon, such as an order, whose members a species list cannot tell."""
        return self.rank in ("order", "suborder", "subfamily") or self.scientific.casefold() in _BROAD_TAXA


@lru_cache(maxsize=8192)
def parse_name(name: str) -> ParsedName:
    """Split a name into the taxon that is certain and its qualifier."""
    text = " ".join(_AUTHORITY.sub(" ", _SUBGENUS.sub(r"\1", name.replace("_", " "))).split())
    tokens = list(_TOKEN.finditer(text))
    words = [token[0].casefold() for token in tokens]
    first = next((i for i, word in enumerate(words) if word not in _SIGNS), len(words))
    if not (_starts_with_taxon(words[first:]) and _may_lead(text[: tokens[first].start()], tokens[first][0])):
        is_nameless = all(word in _STOPPED | _STAGES | {"fish", "fishes"} for word in words)
        return ParsedName("", species="" if is_nameless else " ".join(name.split()))

    top, before, after = words[first].capitalize(), words[:first], words[first + 1 :]
    rank = next((rank for ending, rank in _RANK_ENDINGS.items() if top.endswith(ending)), "")
    may_be_genus = not rank and top.casefold() not in _BROAD_TAXA

    def qualifier(kept: int) -> str:
        """The text around the first `kept` words of the taxon."""
        rest = text[tokens[first + kept - 1].end() :].strip(" ,") if words[first + kept :] else ""
        return f"{text[: tokens[first].start()].strip()} {rest}".strip()

    signs = {*before, *after}
    is_mixture = bool(signs & {"/", "or", "x", "×"})
    epithets = _leading_epithets(after) if may_be_genus else []
    if epithets and not is_mixture and not signs & (_DOUBTED | _RELATED):
        rank = "species" if len(epithets) == 1 else "subspecies"
        scientific = " ".join([top, *epithets])
        return ParsedName(scientific, rank, qualifier(1 + len(epithets)), f"{top} {epithets[0]}")

    rank = rank or ("genus" if may_be_genus and signs else "")
    label = [word for word in after if word not in _SIGNS - _NEW]
    doubted = next(filter(_is_epithet, label), "") if signs & (_DOUBTED | _RELATED) or is_mixture else ""
    if is_mixture or not label or ("spp" in signs and not label[0].isdigit()):
        species = ""
    elif doubted and doubted == label[0]:
        species = f"{top} aff. {doubted}" if signs & _RELATED else f"{top} {doubted}"
    else:
        species = f"{top} sp. {' '.join(label)}"
    return ParsedName(top, rank, qualifier(1), species, doubted)


def is_only_qualifier(text: str) -> bool:
    """Whether a Species column holds only signs, such as `spp`, `sp1` or `indet.`, and no epithet."""
    words = _TOKEN.findall(text.casefold())
    return bool(words) and words[0] in _STOPPED


def _may_lead(before: str, word: str) -> bool:
    """Whether this text can stand before a taxon, as in `cf. Gadus`. In `cf. morhua` there is none."""
    return not before or (word[0].isupper() and bool(re.fullmatch(r"[\w .?]+", before)))


def _is_animal(word: str) -> bool:
    return word.endswith(("fish", "fishes")) or bool({word, word[:-1] * word.endswith("s")} & _ANIMALS)


def _is_epithet(word: str) -> bool:
    return bool(_EPITHET.fullmatch(word)) and word not in _SIGNS and word not in _LOOKS


def _leading_epithets(words: list[str]) -> list[str]:
    """The epithets of a species and its subspecies."""
    count = next((i for i, word in enumerate(words) if not _is_epithet(word)), len(words))
    return words[: min(count, 2)]


def _starts_with_taxon(words: list[str]) -> bool:
    if words[:2] == ["sphyraena", "barracuda"]:  # an epithet that is an everyday word
        return True
    if not words or words[0] in _NO_GENUS or not (words[0].isascii() and words[0].isalpha()):
        return False
    if not (_LATIN_GENUS.fullmatch(words[0]) or _LATIN_EPITHET.fullmatch("".join(words[1:2]))):
        return False
    before_signs = words[: next((i for i, word in enumerate(words) if word in _SIGNS), len(words))]
    is_two_taxa = words[1:2] in (["/"], ["or"])
    is_code = len(words) > 1 and words[1].isdigit() and not words[0].endswith(tuple(_RANK_ENDINGS))
    return not (is_two_taxa or is_code or any(map(_is_animal, before_signs)))
