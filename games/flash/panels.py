from typing import Any

from django.http import HttpRequest

from annotator.common.pages import panel
from games.flash import overview
from games.flash.dealer import playable_clips
from games.flash.rules.levels import ENOUGH_PLAYERS
from games.models import Event


@panel("event", "flash/event_panel.html", order=10)
def event_panel(request: HttpRequest, event: Event) -> dict[str, Any] | None:
    project = event.arcade.project
    watchers = list(playable_clips(project).values_list("watchers", flat=True))
    if not watchers:
        return None
    settled = sum(count >= ENOUGH_PLAYERS for count in watchers)
    counts = {"clips": len(watchers), "settled": settled, "enough": ENOUGH_PLAYERS}
    return {"project": project, "gold": overview.gold_advice(project), **counts}
