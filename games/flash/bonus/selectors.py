from django.db.models import QuerySet

from annotator.projects.models import Project
from games.flash.bonus.models import SameSpeciesVote


def same_species_votes(project: Project) -> QuerySet[SameSpeciesVote]:
    """Oldest first. Each has a `user`, and a `reference` and a `chosen` with `video`, `frame` and `box`."""
    votes = SameSpeciesVote.objects.filter(reference__video__project=project).order_by("pk")
    return votes.select_related("user", "reference__video__deployment", "chosen__video__deployment")
