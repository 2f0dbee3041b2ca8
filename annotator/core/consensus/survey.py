"""What a group of people surveyed between them."""

from collections.abc import Callable, Sequence

from annotator.core.annotation import Annotation, Scope
from annotator.core.consensus.values import Opinion
from annotator.core.coverage import Coverage


def surveyed(opinions: Sequence[Opinion]) -> Annotation:
    """No tracks yet: every frame that anybody looked at, and the widest scope that holds on them all."""
    if len(opinions) == 1:
        only = opinions[0].annotation
        return Annotation((), only.coverage, only.scope, only.scope_taxa)

    def seen(by: Callable[[Opinion], bool]) -> Coverage:
        return Coverage.of(span for o in opinions if by(o) for span in o.annotation.coverage.ranges)

    coverage = seen(lambda _: True)

    def everywhere(taxon: str | None) -> bool:
        return seen(lambda opinion: opinion.looked_for(taxon)) == coverage

    if everywhere(None):
        return Annotation((), coverage)
    if seen(lambda opinion: opinion.annotation.scope != Scope.LISTED) == coverage:
        return Annotation((), coverage, Scope.IDENTIFIABLE)
    listed = {taxon for opinion in opinions for taxon in opinion.annotation.scope_taxa}
    return Annotation((), coverage, Scope.LISTED, frozenset(filter(everywhere, listed)))
