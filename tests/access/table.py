"""The vocabulary of the route tables in tests/access/routes, one module for each app.

A module has `ROUTES = {url name: {method: the lowest rank that may}}`, and may have `populate(world)`, which
creates what its routes need and puts the URL arguments in `world.arguments`.
"""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any


class Rank(IntEnum):
    ANYONE = 0
    SIGNED_IN = 1  # walked as an admin of another project
    PLAYER = 2
    ANNOTATOR = 3
    EXPERT = 4
    ADMIN = 5
    SITE_ADMIN = 6


ANYONE, SIGNED_IN, PLAYER, ANNOTATOR, EXPERT, ADMIN, SITE_ADMIN = Rank


class Only(frozenset):
    """In place of a lowest rank: exactly these, as for something that only its author may change."""

    def __new__(cls, *ranks):
        return super().__new__(cls, ranks)


@dataclass
class World:
    project: Any
    users: dict  # by rank; ANYONE is None
    folder: Any  # for files
    arguments: dict = field(default_factory=dict)  # by the name in the URL, or by (url name, that name)
