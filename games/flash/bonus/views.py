from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET

from annotator.core.formats.table import Cell
from annotator.projects.access import get_project
from annotator.projects.models import Role
from annotator.projects.sending import send_table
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
    return send_table("same-species-votes.csv", HEADER, map(_row, votes.iterator()))
