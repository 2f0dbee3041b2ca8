from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery

BATCH = 1000


def list_tracks(apps: Any, _: Any) -> None:
    BestTrack, Listing = apps.get_model("best", "BestTrack"), apps.get_model("best", "Listing")
    versions = apps.get_model("best", "BestGroundTruth")._base_manager.filter(pk=OuterRef("best"))
    BestTrack.objects.update(video=Subquery(versions.values("video")))
    last = 0
    while tracks := list(
        BestTrack.objects.filter(pk__gt=last).order_by("pk").only("best", "key", "spans")[:BATCH]
    ):
        for track in tracks:
            if track.spans:
                BestTrack.objects.filter(pk=track.pk).update(start=track.spans[0][0], stop=track.spans[-1][1])
        Listing.objects.bulk_create(
            Listing(best_id=each.best_id, track=each, key=each.key) for each in tracks
        )
        last = tracks[-1].pk


def state_reviewed_gold(apps: Any, _: Any) -> None:
    """An expert vouched for every fish in a gold stretch."""
    gold = apps.get_model("best", "GoldStretch").objects.values("ground_truth")
    stated = {"marking": "every", "coverage_is_guess": False}
    apps.get_model("groundtruth", "GroundTruth")._base_manager.filter(pk__in=gold).update(**stated)
    apps.get_model("groundtruth", "Submission").objects.filter(ground_truth__in=gold).update(**stated)


class Migration(migrations.Migration):
    dependencies = [("best", "0002_listings"), ("groundtruth", "0003_guessed_coverage")]

    operations = [
        migrations.RunPython(list_tracks, migrations.RunPython.noop),
        migrations.RunPython(state_reviewed_gold, migrations.RunPython.noop),
    ]
