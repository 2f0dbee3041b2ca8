"""Moves a video, and all that hangs from it, into a hidden project and back.

Every query starts from a project, so none of them needs to know about deletion. A row that also belongs to
something of the project's, as a stretch does to a plan, moves to a copy of that in the hidden project.
"""

from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from typing import Any, NamedTuple

from django.apps import apps
from django.db.models import ForeignKey, ForeignObjectRel, Model, QuerySet

from annotator.projects.models import Project, Taxon
from annotator.species.models import Crop
from annotator.videos.models import Video

BATCH = 500

Link = ForeignKey[Any, Any]


class Move(NamedTuple):
    model: str
    field: str
    old: int
    new: int | None
    rows: list[int]


def links_from(model: type[Model]) -> list[Link]:
    return [field for field in model._meta.fields if isinstance(field, ForeignKey)]


def links_to(model: type[Model]) -> list[Link]:
    relations = model._meta.get_fields(include_hidden=True)
    fields = (each.field for each in relations if isinstance(each, ForeignObjectRel))
    return [field for field in fields if isinstance(field, ForeignKey)]


def _target(link: Link) -> type[Model]:
    return link.remote_field.model


def _leads_home(link: Link) -> bool:
    """Taxa stay behind, and go on naming the video's tracks."""
    target = _target(link)
    owned = any(_target(each) is Project for each in links_from(target))
    return target is Project or (owned and target not in (Video, Crop, Taxon))


class Mover:
    def __init__(self, holder: Project) -> None:
        self.moves: list[Move] = []
        self._holder = holder
        self._copies: dict[tuple[type[Model], int], int] = {}

    def take(self, video: Video) -> None:
        self.detach(Video.objects.filter(pk=video.pk))
        for link in links_to(Video):
            self.detach(link.model._base_manager.filter(**{link.name: video}))
        for link in links_to(Crop):
            rows = link.model._base_manager.filter(**{f"{link.name}__video": video})
            if link.null:
                self._move(rows, link)
            else:
                # A vote keeps its label, and so follows any merge that is made meanwhile.
                self.detach(rows, optional=False)

    def detach(self, rows: QuerySet[Any], *, optional: bool = True) -> None:
        for link in filter(_leads_home, links_from(rows.model)):
            if optional or not link.null:
                self._move(rows, link)

    def _move(self, rows: QuerySet[Any], link: Link) -> None:
        groups = defaultdict(list)
        for pk, old in rows.filter(**{f"{link.name}__isnull": False}).values_list("pk", link.attname):
            groups[old].append(pk)
        for old, pks in groups.items():
            move = Move(rows.model._meta.label, link.name, old, self._stand_in(link, old), pks)
            for some in _batches(move):
                some.update(**{link.name: move.new})
            self.moves.append(move)

    def _stand_in(self, link: Link, pk: int) -> int | None:
        target = _target(link)
        if link.null:
            return None
        if target is Project:
            return self._holder.pk
        if (target, pk) not in self._copies:
            row = copy(target._base_manager.get(pk=pk))
            for each in links_from(target):
                if each.null or _leads_home(each):
                    setattr(row, each.attname, self._stand_in(each, getattr(row, each.attname)))
            row.pk = None
            row.save(force_insert=True)
            self._copies[target, pk] = row.pk
        return self._copies[target, pk]


def _batches(move: Move) -> Iterator[QuerySet[Any]]:
    for start in range(0, len(move.rows), BATCH):
        yield apps.get_model(move.model)._base_manager.filter(pk__in=move.rows[start : start + BATCH])


def move_back(moves: list[Move]) -> None:
    """A link that someone has set since is left alone, and so is one whose old target has gone."""
    for move in moves:
        target = apps.get_model(move.model)._meta.get_field(move.field).related_model
        if target._base_manager.filter(pk=move.old).exists():
            for some in _batches(move):
                some.filter(**{move.field: move.new}).update(**{move.field: move.old})
