"""Template tags that every page has."""

from typing import Any

from django import template
from django.conf import settings
from django.contrib.staticfiles import finders
from django.http import HttpRequest
from django.template import Context
from django.template.loader import render_to_string
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from annotator.projects import slots

register = template.Library()


@register.simple_tag(takes_context=True)
def panels(context: Context, slot: str, subject: object) -> SafeString:
    request = context["request"]
    shown = ((panel.template, panel.context(request, subject)) for panel in slots.panels_in(slot))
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
