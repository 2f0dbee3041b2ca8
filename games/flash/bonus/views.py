from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET

from annotator.common.downloads import send_table
from annotator.core.formats.csvfile import Cell
from annotator.projects.access import get_project
from annotator.projects.models import Role
from games.flash.bonus.models import Picture, SameSpeciesVote
from games.flash.bonus.selectors import same_species_votes

PICTURE_COLUMNS = ("deployment", "video", "frame", "x", "y", "w", "h")
HEADER = (
    *("player", "voted_at", "choices", "match"),
    *(f"{picture}_{column}" for picture in ("reference", "chosen") for column in PICTURE_COLUMNS),
)


def _picture_cells(picture: Picture) -> list[Cell]:
    return [picture.video.deployment.name, picture.video.name, picture.frame, *picture.box]


def _vote_row(vote: SameSpeciesVote) -> list[Cell]:
    when = vote.created_at.isoformat(timespec="seconds")
    pictures = [*_picture_cells(vote.reference), *_picture_cells(vote.chosen)]
    return [vote.user.username, when, vote.choices, round(vote.match, 3), *pictures]


@require_GET
def download_votes(request: HttpRequest, project_id: int) -> HttpResponse:
    votes = same_species_votes(get_project(request.user, project_id, Role.ADMIN))
    return send_table("same-species-votes.csv", HEADER, map(_vote_row, votes.iterator()))
