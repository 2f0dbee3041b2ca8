"""Places in the pages that higher apps fill, from their `AppConfig.ready`."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from django.http import HttpRequest

from annotator.projects.models import Role

PanelContext = Callable[[HttpRequest, Any], dict[str, Any] | None]


class Section(IntEnum):
    """The headings of a project's navigation, in the order of the work."""

    START = 0
    ANNOTATE = 1
    CHECK = 2
    RESULTS = 3
    MANAGE = 4


@dataclass(frozen=True)
class NavLink:
    section: Section
    order: int
    label: str
    url_name: str  # reversed with the project's id
    role: Role


@dataclass(frozen=True)
class Panel:
    order: int
    template: str
    context: PanelContext


nav_links: list[NavLink] = []
homes: dict[Role, str] = {}  # the page that a role gets in place of the overview, as a URL name
panels: defaultdict[str, list[Panel]] = defaultdict(list)


def add_nav(label: str, url_name: str, *, role: Role, order: int, section: Section = Section.RESULTS) -> None:
    """Add a link to a project's navigation, for `role` and above."""
    nav_links.append(NavLink(section, order, label, url_name, role))
    nav_links.sort(key=lambda link: (link.section, link.order))


def panel(slot: str, template: str, *, order: int) -> Callable[[PanelContext], PanelContext]:
    """Show `template` where a page says `{% panels slot subject %}`.

    The function takes the request and the subject. It returns the template's context, or None for no panel.
    """

    def register(context: PanelContext) -> PanelContext:
        panels[slot].append(Panel(order, template, context))
        panels[slot].sort(key=lambda each: each.order)
        return context

    return register
