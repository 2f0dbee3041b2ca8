"""The agreement page's figures, which are kept until what they rest on changes."""

from collections.abc import Hashable
from functools import cache, lru_cache
from typing import Any

from annotator.projects.models import Project
from annotator.species.agreement import figures
from annotator.species.agreement.answers import choices, gather, state


class Report:
    def __init__(self, project: Project) -> None:
        self._evidence = evidence = gather(project)
        self._crowds = {"Players": choices(evidence.plays), "Cleaners": evidence.cleaners}
        self.voted = [name for name, votes in self._crowds.items() if votes]
        self.confusion = cache(self._confusion)
        among, against = figures.among_experts(evidence), figures.against_crowd(evidence)
        sides = {"Among experts": among}
        for pair in against:
            sides.setdefault(pair.first, []).append(pair)
        means = {name: figures.mean_kappa(pairs) for name, pairs in sides.items()}
        self.figures: dict[str, Any] = {
            "found": evidence,
            "headlines": [(name, k, figures.strength(k)) for name, k in means.items() if k is not None],
            "among": among,
            "against": against,
            "without_family": figures.without_family(evidence),
            "rankings": figures.rankings(evidence),
            "modes": figures.modes(evidence),
            "others": figures.others(evidence),
        }

    def _confusion(self, crowd: str, family: bool) -> dict[tuple[str, str], int]:
        return figures.confusion(self._evidence, self._crowds[crowd], family)


def report(project: Project) -> Report:
    """The project's report, from a cache. Requests share it, so do not change it."""
    return _report(project, state(project))


@lru_cache(maxsize=4)
def _report(project: Project, _state: Hashable) -> Report:
    return Report(project)
