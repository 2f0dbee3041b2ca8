"""What to look at before the doors open."""

import shutil
from dataclasses import dataclass

from django.conf import settings
from django.template.defaultfilters import filesizeformat
from django.urls import reverse

from annotator.jobs.pulse import worker_is_alive
from annotator.projects.models import Project
from games.network import Reach
from games.registry import games

LEAST_FREE_BYTES = 1024**3


@dataclass(frozen=True)
class Check:
    title: str
    ready: bool
    detail: str
    url: str = ""  # the page where it can be fixed


def checks(project: Project, reach: Reach) -> list[Check]:
    try_it = f"{reach.address}. A firewall or guest Wi-Fi can still block it: scan the code once yourself."
    alive = worker_is_alive()
    no_worker = "No worker is running, so plays will wait to be consolidated. Start shoalmark serve."
    free = shutil.disk_usage(settings.DATA).free
    roomy = free >= LEAST_FREE_BYTES
    make_room = "" if roomy else f" Make room for at least {filesizeformat(LEAST_FREE_BYTES)}."
    found = [
        Check("Address", not reach.problem, reach.problem or try_it),
        Check("Worker", alive, "Running." if alive else no_worker),
        Check("Disk", roomy, f"{filesizeformat(free)} free.{make_room}"),
    ]
    for game in games.values():
        missing = game.missing(project)
        url = reverse(game.admin_url_name, args=[project.pk])
        found.append(Check(game.title, not missing, " ".join(missing) or "Can be played.", url))
    return found
