"""The processor time of the click route, beside that of the game's cheapest request.

python -m benchmarks.flash_clicks
"""

import os
import time
from datetime import timedelta

import django

PLAYERS, CORES, CLICKS = 200, 2, 60


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.conf import settings
    from django.core.management import call_command
    from django.db.models import F

    from annotator.projects.services import create_project
    from games.flash.models import Attempt, Clip
    from tests.games.bonus import COUNT, open_clip
    from tests.games.diving import Diver

    call_command("migrate", verbosity=0)
    settings.FLASH_TIME_SCALE = 1
    project = create_project("Reef")
    Clip.objects.filter(pk=open_clip(project).pk).update(watched=[0] * COUNT)
    diver = Diver(project, None).begin()

    def cost(route: str, **body: object) -> float:
        started = time.process_time()
        diver.post(route, **body)
        return 1000 * (time.process_time() - started)

    ticks, clicks = [], []
    for n in range(CLICKS):
        Attempt.objects.update(clock_at=F("clock_at") - timedelta(seconds=0.4))
        ticks.append(cost("tick", shown=2 * n))
        clicks.append(cost("clicks", clicks=[{"number": n, "index": 2 * n, "x": n % 5 * 0.17, "y": 0.7}]))
    tick, click = (sorted(each)[CLICKS // 2] for each in (ticks, clicks))
    print(f"A click: {click:.1f} ms of processor time, {click / tick:.2f} times a tick ({tick:.1f} ms).")
    print(f"{CORES} cores: {1000 * CORES / click:.0f} requests a second. Target: {PLAYERS}, one a player.")


if __name__ == "__main__":
    main()
