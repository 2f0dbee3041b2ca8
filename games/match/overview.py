"""What an admin is told about the game."""

from typing import Any

from django.db.models import Count, Q

from annotator.projects.models import Project
from annotator.species.models import Vote, VoteSource
from annotator.species.selectors import picture_url, project_crops
from games.match import stock
from games.match.rules import MAX_CANDIDATES, QUERIES_PER_SESSION
from games.match.stock import MIN_SPECIES


def missing_requirements(project: Project) -> list[str]:
    if not project_crops(project).exists():
        return ["There are no crops yet. Upload some, or cut them from videos, under Identify."]
    showing = stock.project_showing(project)
    if not (showing.uploads or showing.videos):
        return ["No crops may be shown yet. Choose which ones players may see."]
    if not stock.showable_crops(project).exists():
        return ["None of the crops is of a kind that you chose. Allow uploads, or open their videos."]
    pictured = stock.species_portraits(project)
    if len(pictured) < MIN_SPECIES:
        return [
            f"The game needs pictures of {MIN_SPECIES} species, and has {len(pictured)}. "
            "Have an expert name crops that it may show under Identify → Name, "
            "or choose reference pictures under Identify → Labels."
        ]
    if not stock.askable_crops(project, pictured).exists():
        return ["There is no fish to ask about, besides those that picture the species. Add more crops."]
    return []


def setup_summary(project: Project) -> dict[str, Any]:
    pictured = stock.species_portraits(project)
    fish = stock.askable_crops(project, pictured).aggregate(
        all_fish=Count("fish", distinct=True), gold_fish=Count("fish", distinct=True, filter=Q(gold=True))
    )
    species = stock.species_labels(project).order_by("taxon__name")
    played = Vote.objects.filter(crop__project=project, source=VoteSource.GAME)
    return {
        **fish,
        **played.aggregate(votes=Count("pk"), voted_on=Count("crop", distinct=True)),
        "uploaded": project.crops.filter(stock.UPLOADED).count(),
        "of_open_videos": project.crops.filter(stock.OF_OPEN_VIDEOS).count(),
        "pictured": [(label, picture_url(pictured[label.pk])) for label in species if label.pk in pictured],
        "unpictured": [label for label in species if label.pk not in pictured],
        "candidates": MAX_CANDIDATES,
        "queries": QUERIES_PER_SESSION,
    }
