"""A project's navigation: every link, in the order shown."""

from enum import IntEnum
from typing import Any, NamedTuple

from django import template
from django.template import Context
from django.urls import reverse

from annotator.best import access as best
from annotator.challenges import access as challenges
from annotator.evaluation import access as evaluation
from annotator.exchange import access as exchange
from annotator.learning import access as learning
from annotator.projects.access import role_of
from annotator.projects.models import Project, Role

register = template.Library()


class Section(IntEnum):
    """The headings, in the order of the work."""

    START = 0
    ANNOTATE = 1
    CHECK = 2
    RESULTS = 3
    MANAGE = 4


class NavLink(NamedTuple):
    section: Section
    label: str
    url_name: str  # reversed with the project's id
    role: Role  # the lowest that sees it


NAVIGATION = [
    NavLink(Section.START, "Overview", "projects:home", Role.ANNOTATOR),
    NavLink(Section.START, "Videos", "videos:list", Role.ANNOTATOR),
    NavLink(Section.START, "Deployments", "videos:deployments", Role.ANNOTATOR),
    NavLink(Section.START, "Species", "projects:species", Role.PLAYER),
    NavLink(Section.ANNOTATE, "Next task", "work:tasks", Role.ANNOTATOR),
    NavLink(Section.ANNOTATE, "Identify", "species:home", Role.ANNOTATOR),
    NavLink(Section.ANNOTATE, "Behaviour", "behaviours:home", Role.EXPERT),
    NavLink(Section.ANNOTATE, "Games", "games:index", Role.PLAYER),
    NavLink(Section.CHECK, "Best ground truth", "best:list", best.ROLE),
    NavLink(Section.CHECK, "Dashboard", "quality:dashboard", best.ROLE),
    NavLink(Section.RESULTS, "Survey", "surveys:table", Role.EXPERT),
    NavLink(Section.RESULTS, "Models", "learning:list", learning.ROLE),
    NavLink(Section.RESULTS, "Evaluate", "evaluation:index", evaluation.ROLE),
    NavLink(Section.RESULTS, "Import and export", "exchange:index", exchange.ROLE),
    NavLink(Section.RESULTS, "Challenges", "challenges:list", challenges.ROLE),
    NavLink(Section.MANAGE, "People", "projects:people", Role.ADMIN),
    NavLink(Section.MANAGE, "Plans", "work:plans", Role.ADMIN),
    NavLink(Section.MANAGE, "Jobs", "jobs:list", Role.EXPERT),
]


@register.inclusion_tag("parts/nav.html", takes_context=True)
def project_nav(context: Context, project: Project) -> dict[str, Any]:
    request = context["request"]
    role = role_of(request.user, project.pk) or 0
    links = [link for link in NAVIGATION if role >= link.role]
    urls = [reverse(link.url_name, args=[project.pk]) for link in links]
    # A page below a link's own, such as one dataset, keeps that link marked. The overview is above them all.
    home = reverse("projects:home", args=[project.pk])
    # One video or plan has an address outside the project's, such as /videos/7/.
    path = request.path if request.path.startswith(home) else home + request.path.removeprefix("/")
    above = [url for url in urls if path == url or (url != home and path.startswith(url))]
    current = max(above, key=len, default=None)
    return {
        "links": [
            {"label": link.label, "url": url, "current": url == current, "section": link.section}
            for link, url in zip(links, urls, strict=True)
        ]
    }
