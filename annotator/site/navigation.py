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
from annotator.projects.access import role_in_project
from annotator.projects.models import Project, Role

register = template.Library()


class NavSection(IntEnum):
    """The headings, in the order of the work."""

    START = 0
    ANNOTATE = 1
    CHECK = 2
    RESULTS = 3
    MANAGE = 4


class NavLink(NamedTuple):
    section: NavSection
    label: str
    url_name: str  # reversed with the project's id
    role: Role  # the lowest that sees it


NAVIGATION = [
    NavLink(NavSection.START, "Overview", "projects:home", Role.ANNOTATOR),
    NavLink(NavSection.START, "Videos", "videos:list", Role.ANNOTATOR),
    NavLink(NavSection.START, "Deployments", "videos:deployments", Role.ANNOTATOR),
    NavLink(NavSection.START, "Species", "projects:species", Role.PLAYER),
    NavLink(NavSection.START, "Attributes", "projects:attributes", Role.ANNOTATOR),
    NavLink(NavSection.ANNOTATE, "Gallery", "gallery:project", Role.ANNOTATOR),
    NavLink(NavSection.ANNOTATE, "Guided MaxN", "surveys:guided-list", Role.ANNOTATOR),
    NavLink(NavSection.ANNOTATE, "Next task", "work:tasks", Role.ANNOTATOR),
    NavLink(NavSection.ANNOTATE, "Identify", "species:home", Role.ANNOTATOR),
    NavLink(NavSection.ANNOTATE, "Behaviour", "behaviours:home", Role.EXPERT),
    NavLink(NavSection.ANNOTATE, "Games", "games:index", Role.PLAYER),
    NavLink(NavSection.CHECK, "Best ground truth", "best:list", best.REVIEW_ROLE),
    NavLink(NavSection.CHECK, "Dashboard", "quality:dashboard", best.REVIEW_ROLE),
    NavLink(NavSection.CHECK, "Comments", "comments:list", Role.ANNOTATOR),
    NavLink(NavSection.RESULTS, "Survey", "surveys:table", Role.EXPERT),
    NavLink(NavSection.RESULTS, "Models", "learning:list", learning.ROLE),
    NavLink(NavSection.RESULTS, "Evaluate", "evaluation:index", evaluation.ROLE),
    NavLink(NavSection.RESULTS, "Import and export", "exchange:index", exchange.ROLE),
    NavLink(NavSection.RESULTS, "Challenges", "challenges:list", challenges.ROLE),
    NavLink(NavSection.MANAGE, "People", "projects:people", Role.ADMIN),
    NavLink(NavSection.MANAGE, "Plans", "work:plans", Role.ADMIN),
    NavLink(NavSection.MANAGE, "Jobs", "jobs:list", Role.EXPERT),
]


@register.inclusion_tag("parts/nav.html", takes_context=True)
def project_nav(context: Context, project: Project) -> dict[str, Any]:
    request = context["request"]
    role = role_in_project(request.user, project.pk) or 0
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
