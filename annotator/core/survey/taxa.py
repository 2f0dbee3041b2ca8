"""What a name in a survey stands for, such as `Pseudocaranx spp` or `Labridae sp1`."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

UNIDENTIFIED = "Unidentified"
_OPEN = re.compile(r"(\S+) (spp?\.?)( ?\d+| [A-Z])?")


@dataclass(frozen=True)
class Species:
    name: str
    rank: str = "species"
    genus: str = ""
    family: str = ""
    common_name: str = ""
    aphia_id: int | None = None

    @cached_property
    def _open_name_match(self) -> re.Match[str] | None:
        return _OPEN.fullmatch(self.name)

    @property
    def scientific_name(self) -> str:
        return self._open_name_match[1] if self._open_name_match else self.name

    @property
    def qualifier(self) -> str:
        return self.name.removeprefix(self.scientific_name).strip()

    @property
    def known_rank(self) -> str:
        """The rank of `scientific_name`. It is empty if a single word is listed as a species."""
        if self._open_name_match:
            return "family" if self._open_name_match[1].endswith("idae") else "genus"
        return "" if self.rank == "species" and " " not in self.name else self.rank

    @cached_property
    def group(self) -> str:
        """The genus or family, if the name could mean any of its species. Otherwise it is empty.

        A name with a number, such as `sp1`, means one particular species.
        """
        is_vague = not self._open_name_match[3] if self._open_name_match else self.rank != "species"
        return self.scientific_name if is_vague else ""

    @cached_property
    def parent_groups(self) -> frozenset[str]:
        return frozenset({self.genus, self.family, self.name.split()[0]} - {"", self.group})


def richness(names: Collection[str | None], species: Mapping[str, Species]) -> int:
    """The fewest species that explain these names.

    A genus or family counts as a species only if nothing within it was seen.
    """
    seen = [species.get(name) or Species(name) for name in names if name]
    explained = {group for each in seen for group in each.parent_groups}
    return len({each.group or each.name for each in seen if each.group not in explained})
