"""Places in the pages that higher apps fill, each from its `panels.py`."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest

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


def panels_in(slot: str) -> list[Panel]:
    load_from_every_app("panels")
    return _panels[slot]
