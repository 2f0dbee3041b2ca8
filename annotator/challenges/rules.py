"""What differs between LifeCLEF's three tasks."""

from dataclasses import dataclass

from django.db import models


class Task(models.TextChoices):
    FISH = "fish"
    PLANTS = "plants"
    BIRDS = "birds"


@dataclass(frozen=True)
class Figure:
    key: str
    label: str
    meaning: str


@dataclass(frozen=True)
class Rules:
    unit: str  # what a run answers for
    runs: int  # LifeCLEF's limit
    figures: tuple[Figure, ...]  # the first ranks the leaderboard


RULES = {
    Task.FISH: Rules(
        "video",
        3,
        (
            Figure("ncs", "NCS", "CS × precision, averaged over each species in each video that has it."),
            Figure("cs", "CS", "The counting score, exp(−|boxes given − true boxes| / true boxes)."),
            Figure("precision", "Precision", "Boxes with the right species and an IoU over 0.5."),
            Figure("f1", "F1", "Of all boxes, species aside. Videos with no fish count here."),
            Figure(
                "false_species",
                "False species",
                "The share of boxes that name a species that is not in their video. Lower is better.",
            ),
        ),
    ),
    Task.PLANTS: Rules(
        "observation",
        4,
        (
            Figure(
                "mrr",
                "Score",
                "1 / rank of the true species, averaged for each author and then over authors.",
            ),
        ),
    ),
    Task.BIRDS: Rules(
        "recording",
        4,
        (
            Figure("map", "MAP", "Mean average precision, where only the main species is right."),
            Figure(
                "map_background", "MAP with background", "The same, where background species are right too."
            ),
        ),
    ),
}
