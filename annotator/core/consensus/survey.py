"""What a group of people surveyed between them."""

from collections.abc import Callable, Collection, Mapping, Sequence

from annotator.core.annotation import Annotation, Scope
from annotator.core.consensus.values import Contribution, Opinion
from annotator.core.coverage import Coverage


def surveyed(
    opinions: Sequence[Opinion], contributions: Mapping[str, Contribution], found: Collection[str | None]
) -> Annotation:
    """What the people surveyed between them, as an annotation with no tracks.

    It has the frames that were marked in full, those that were only watched, and their common scope. Where
    people split the species between them, a frame counts once every species `found` was done on it.
    """
    work = [(o.annotation, part) for o in opinions if not (part := contributions[o.key]).ignored]
    scope, listed = _widest_scope(work)

    def frames(frames_of: Callable[[Contribution], Coverage]) -> Coverage:
        done = Coverage.union(frames_of(part) for _, part in work)
        for taxon in found if any(part.only_taxa for _, part in work) else ():
            if taxon and scope.includes(taxon, listed):
                done &= Coverage.union(
                    frames_of(its_part)
                    for given, its_part in work
                    if given.seeks(taxon) and its_part.includes_taxon(taxon)
                )
        return done

    marked = frames(lambda part: part.marked)
    return Annotation((), marked, scope, listed, watched_only=frames(lambda part: part.watched) - marked)


def _widest_scope(work: Sequence[tuple[Annotation, Contribution]]) -> tuple[Scope, frozenset[str]]:
    """The widest scope, and its listed taxa, that holds on every frame that anybody watched."""
    if len(work) == 1:
        return work[0][0].scope, work[0][0].scope_taxa
    watched = Coverage.union(part.watched for _, part in work)

    def everywhere(holds: Callable[[Annotation], bool]) -> bool:
        return Coverage.union(part.watched for given, part in work if holds(given)) == watched

    def sought_everywhere(taxon: str | None) -> bool:
        return everywhere(lambda given: given.seeks(taxon))

    if sought_everywhere(None):
        return Scope.ALL, frozenset()
    if everywhere(lambda given: given.scope != Scope.LISTED):
        return Scope.IDENTIFIABLE, frozenset()
    return Scope.LISTED, frozenset(
        filter(sought_everywhere, {t for given, _ in work for t in given.scope_taxa})
    )
