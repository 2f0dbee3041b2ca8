"""Template tags that every page has."""

from typing import Any

from django import template
from django.conf import settings
from django.contrib.staticfiles import finders
from django.http import HttpRequest
from django.template import Context
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from annotator.projects import slots
from annotator.projects.access import role_of
from annotator.projects.models import Project

register = template.Library()


@register.inclusion_tag("parts/nav.html", takes_context=True)
def project_nav(context: Context, project: Project) -> dict[str, Any]:
    request = context["request"]
    role = role_of(request.user, project.pk) or 0
    links = [link for link in slots.nav_links if role >= link.role]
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


@register.simple_tag(takes_context=True)
def panels(context: Context, slot: str, subject: object) -> SafeString:
    request = context["request"]
    shown = ((panel.template, panel.context(request, subject)) for panel in slots.panels[slot])
    parts = ((render_to_string(name, values, request),) for name, values in shown if values is not None)
    return format_html_join("", "{}", parts)


@register.inclusion_tag("parts/screen.html")
def screen(name: str, props: object) -> dict[str, Any]:
    """Mount frontend/src/screens/<name> here, with static/screens/<name>.css if there is one."""
    stylesheet = f"screens/{name}.css"
    return {
        "name": name,
        "props": props,
        "props_id": f"{name}-props",
        "script": f"dist/{name}.js",
        "stylesheet": stylesheet if finders.find(stylesheet) else None,
    }


@register.filter
def percent(fraction: float | None) -> str:
    return "–" if fraction is None else f"{fraction:.0%}"


@register.filter
def absolute(path: str, request: HttpRequest) -> str:
    """A link to hand to someone else."""
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
