from typing import Any

from django.db.models import Count

from annotator.projects.models import Project, User
from annotator.species import selectors
from annotator.species.experts import piles
from annotator.species.experts.models import Sheet
from annotator.species.experts.names import name_choices

MOST_SUGGESTIONS = 3


def choices(project: Project) -> list[dict[str, Any]]:
    named = list(selectors.labels(project).exclude(taxon=None))
    pictures = selectors.pictures_of(named, 1)
    urls = {each.taxon_id: selectors.picture_url(crop.pk) for each in named for crop in pictures[each.pk]}
    fields = ("name", "common_name", "rank", "synonyms")
    return [
        {name: getattr(taxon, name) for name in fields} | {"picture": urls.get(taxon.pk)}
        for taxon in name_choices(project)
    ]


def state(project: Project, expert: User) -> dict[str, Any]:
    done = project.sheets.filter(expert=expert, answered_at__isnull=False).count()
    return {"left": piles.left(project, expert), "done": done, "choices": choices(project)}


def sheet_json(sheet: Sheet) -> dict[str, Any]:
    crops = list(sheet.crops.order_by("pk"))
    rest = piles.unnamed(sheet.project).filter(cluster=sheet.cluster_id).exclude(sheets=sheet)
    named = sheet.crops.filter(label__taxon__isnull=False).values_list("label__taxon__name")
    commonest = named.annotate(count=Count("pk")).order_by("-count", "label__taxon__name")
    return {
        "id": sheet.pk,
        "pile": sheet.pile,
        "crops": [selectors.crop_json(crop) for crop in crops],
        "others": rest.count() if sheet.cluster_id else 0,
        "suggestions": [] if sheet.blind else [name for name, _ in commonest[:MOST_SUGGESTIONS]],
    }
