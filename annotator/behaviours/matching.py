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
MOST_KEYS = 5000  # in one query; past that, reading every track is no slower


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
    """With the project's own names, since a preset or an old dataset may use a synonym."""
    matcher = SpeciesMatcher(dict(project.taxa.values_list("name", "synonyms")))
    one, other = (
        name and (matcher.resolve(name).name or name) for name in (rule.species, rule.other_species)
    )
    return replace(rule, species=one, other_species=other)


def search(
    project: Project, rule: Rule, source: str, videos: Iterable[Video] | None = None
) -> Iterator[Found]:
    """One result for every video that has tracks, even if nothing in it matches."""
    rule = as_listed(project, rule)
    for each in tables.tracked(
        project, Source(source), in_time_order(project) if videos is None else [*videos]
    ):
        yield Found(each.video, each.source, each.owner, each.keys, match(rule, each.presence))


def find(
    project: Project, rule: Rule, source: str, videos: Iterable[Video] | None = None
) -> Iterator[tuple[Video, Excerpt]]:
    for found in search(project, rule, source, videos):
        for excerpt in found.excerpts(found.spans):
            yield found.video, excerpt


def sample(results: Sequence[Found], sampling: Sampling) -> list[tuple[Video, Excerpt]]:
    firsts = np.cumsum([0, *(len(found.matches.spans) for found in results)])
    chosen = sampling.choose(int(firsts[-1]))
    by_result = defaultdict(list)
    for position in chosen:
        by_result[int(firsts.searchsorted(position, side="right")) - 1].append(position)
    picked: dict[int, tuple[Video, Excerpt]] = {}
    for index, positions in by_result.items():
        found, spans = results[index], results[index].spans
        excerpts = found.excerpts(spans[position - firsts[index]] for position in positions)
        picked |= {position: (found.video, e) for position, e in zip(positions, excerpts, strict=True)}
    return [picked[position] for position in chosen]
