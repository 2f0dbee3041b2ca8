"""The agreement page's figures, which are kept until what they rest on changes."""

from collections.abc import Hashable
from functools import cache, lru_cache
from typing import Any

from annotator.projects.models import Project
from annotator.species.agreement import figures
from annotator.species.agreement.answers import choices, gather, state


class Report:
    def __init__(self, project: Project) -> None:
        self._found = found = gather(project)
        self._crowds = {"Players": choices(found.plays), "Cleaners": found.cleaners}
        self.voted = [name for name, votes in self._crowds.items() if votes]
        self.confusion = cache(self._confusion)
        among, against = figures.among_experts(found), figures.against_crowd(found)
        sides = {"Among experts": among}
        for pair in against:
            sides.setdefault(pair.first, []).append(pair)
        means = {name: figures.mean_kappa(pairs) for name, pairs in sides.items()}
        self.figures: dict[str, Any] = {
            "found": found,
            "headlines": [(name, k, figures.strength(k)) for name, k in means.items() if k is not None],
            "among": among,
            "against": against,
            "without_family": figures.without_family(found),
            "rankings": figures.rankings(found),
            "modes": figures.modes(found),
            "others": figures.others(found),
        }

    def _confusion(self, crowd: str, family: bool) -> dict[tuple[str, str], int]:
        return figures.confusion(self._found, self._crowds[crowd], family)


def report(project: Project) -> Report:
    """It is shared between requests: do not write to it."""
    return _report(project, state(project))


@lru_cache(maxsize=4)
def _report(project: Project, _state: Hashable) -> Report:
    return Report(project)
