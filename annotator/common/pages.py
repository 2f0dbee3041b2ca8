"""What every page is built from: slots that higher apps fill with panels, each from its `panels.py`, and the
template tags and filters that need no loading.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django import template
from django.conf import settings
from django.contrib.staticfiles import finders
from django.http import HttpRequest
from django.template import Context
from django.template.loader import render_to_string
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from annotator.common.signals import load_from_every_app

PanelContext = Callable[[HttpRequest, Any], dict[str, Any] | None]


@dataclass(frozen=True)
class Panel:
    order: int
    template: str
    context: PanelContext


_panels: defaultdict[str, list[Panel]] = defaultdict(list)


def panel(slot: str, template: str, *, order: int) -> Callable[[PanelContext], PanelContext]:
    """Show `template` where a page says `{% panels slot subject %}`.

    The function takes the request and the subject. It returns the template's context, or None for no panel.
    """

    def register(context: PanelContext) -> PanelContext:
        _panels[slot].append(Panel(order, template, context))
        _panels[slot].sort(key=lambda each: each.order)
        return context

    return register


def panels_in_slot(slot: str) -> list[Panel]:
    load_from_every_app("panels")
    return _panels[slot]


register = template.Library()


@register.simple_tag(takes_context=True)
def panels(context: Context, slot: str, subject: object) -> SafeString:
    request = context["request"]
    shown = ((panel.template, panel.context(request, subject)) for panel in panels_in_slot(slot))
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
def shorten(name: str, most: int) -> str:
    """Cut out the middle of a long name, since cameras' file names often differ only at one end."""
    return name if len(name) <= most else f"{name[: most // 3]}…{name[most // 3 + 1 - most :]}"


@register.filter
def absolute(path: str, request: HttpRequest) -> str:
    """A link to hand to someone else."""
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
