"""Running a rule over a project's videos."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from django.db.models import F
from django.utils import timezone

from annotator.behaviours import tables
from annotator.behaviours.models import Source
from annotator.core.behaviour.rules import Excerpt, Matches, Rule, match
from annotator.core.behaviour.sampling import Sampling
from annotator.core.names import SpeciesMatcher
from annotator.projects.models import Project
from annotator.videos.models import Video

Span = tuple[int, int]
MOST_KEYS = 5000  # With more track keys than this in one query, it is no slower to read every track.


@dataclass(frozen=True, eq=False)
class Found:
    """A rule's matches in one video. Boxes are read only for the excerpts that are asked for."""

    video: Video
    source: Source
    owner: int
    keys: Sequence[str]
    matches: Matches

    @property
    def spans(self) -> list[Span]:
        return [(start, stop) for start, stop in self.matches.spans.tolist()]

    def excerpts(self, spans: Iterable[Span]) -> list[Excerpt]:
        fish = {span: [self.keys[i] for i in self.matches.fish(*span)] for span in spans}
        if not (keys := sorted({key for each in fish.values() for key in each})):
            return []
        read = tables.read(self.source, self.owner, keys if len(keys) <= MOST_KEYS else None)
        tracks = {track.key: track for track in read}
        return [Excerpt.cut(*span, (tracks[key] for key in each)) for span, each in fish.items()]


def in_time_order(project: Project) -> list[Video]:
    return list(project.videos.order_by(F("recorded_at").asc(nulls_last=True), "name", "pk"))


def in_period(videos: Iterable[Video], sampling: Sampling) -> list[Video]:
    return [v for v in videos if sampling.covers(v.recorded_at and timezone.localdate(v.recorded_at))]


def as_listed(project: Project, rule: Rule) -> Rule:
    """The rule with the project's own species names, because a preset or an old dataset may use a synonym."""
    matcher = SpeciesMatcher(dict(project.taxa.values_list("name", "synonyms")))
    one, other = (
        name and (matcher.resolve(name).name or name) for name in (rule.species, rule.other_species)
    )
    return replace(rule, species=one, other_species=other)


def search(
    project: Project, rule: Rule, source: str, videos: Iterable[Video] | None = None
) -> Iterator[Found]:
    """Yield one result for every video that has tracks, even if nothing in it matches."""
    rule = as_listed(project, rule)
    for each in tables.tracked(
        project, Source(source), in_time_order(project) if videos is None else [*videos]
    ):
        yield Found(each.video, each.source, each.owner, each.keys, match(rule, each.presence))


def sample(results: Sequence[Found], sampling: Sampling) -> list[tuple[Video, Excerpt]]:
    offsets = np.cumsum([0, *(len(result.matches.spans) for result in results)])
    chosen = sampling.choose(int(offsets[-1]))
    by_result = defaultdict(list)
    for position in chosen:
        by_result[int(offsets.searchsorted(position, side="right")) - 1].append(position)
    picked: dict[int, tuple[Video, Excerpt]] = {}
    for index, positions in by_result.items():
        result, spans = results[index], results[index].spans
        excerpts = result.excerpts(spans[position - offsets[index]] for position in positions)
        picked |= {position: (result.video, e) for position, e in zip(positions, excerpts, strict=True)}
    return [picked[position] for position in chosen]
