from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET

from annotator.core.formats.table import Cell, write_table
from annotator.projects.access import get_project, role_of
from annotator.projects.models import Project, Role
from annotator.projects.slots import panel
from games.flash.bonus.models import Picture, SameSpeciesVote
from games.flash.bonus.selectors import same_species_votes

ANCHOR = ("deployment", "video", "frame", "x", "y", "w", "h")
HEADER = (
    *("player", "voted_at", "choices", "match"),
    *(f"{picture}_{column}" for picture in ("reference", "chosen") for column in ANCHOR),
)


def _anchor(picture: Picture) -> list[Cell]:
    return [picture.video.deployment.name, picture.video.name, picture.frame, *picture.box]


def _row(vote: SameSpeciesVote) -> list[Cell]:
    when = vote.created_at.isoformat(timespec="seconds")
    pictures = [*_anchor(vote.reference), *_anchor(vote.chosen)]
    return [vote.user.username, when, vote.choices, round(vote.match, 3), *pictures]


@require_GET
def download_votes(request: HttpRequest, project_id: int) -> HttpResponse:
    votes = same_species_votes(get_project(request.user, project_id, Role.ADMIN))
    with TemporaryDirectory() as folder:
        path = Path(folder, "same-species-votes.csv")
        write_table(path, HEADER, map(_row, votes.iterator()))
        headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
        return HttpResponse(path.read_bytes(), content_type="text/csv; charset=utf-8", headers=headers)


@panel("project", "bonus/votes.html", order=90)
def votes_panel(request: HttpRequest, project: Project) -> dict[str, Any] | None:
    if role_of(request.user, project.pk) != Role.ADMIN:
        return None
    count = same_species_votes(project).count()
    return {"project": project, "count": count} if count else None
