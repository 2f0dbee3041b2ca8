"""Until it is restored, what is deleted looks exactly as it will once it is purged.

Each test asks everything after deleting, purges, and asks again. A name, a count or a row that a query still
reaches shows up as a difference, so a new route or format needs no line here.
"""

import re
from io import BytesIO
from random import Random
from shutil import copytree
from zipfile import ZipFile, is_zipfile

from django.conf import settings
from django.core.cache import cache
from django.core.files.storage import default_storage
from django.db import transaction
from django.urls import reverse

from annotator.best.models import ReleasedVideo
from annotator.core.progress import no_progress
from annotator.projects.models import User
from annotator.site import deletion
from annotator.site.deletion import purge_deletion
from annotator.site.models import Deletion
from annotator.species.crops import exporter
from games.flash.bonus.rounds import clips_with_fish
from games.flash.dealer import playable_clips
from games.flash.services import open_videos, set_true_rate
from games.lobby import start_session
from games.match import stock
from games.match.models import Showing
from games.match.services import deal_hand
from tests.access.table import Rank
from tests.access.world import LISTED, SERVED, Visitors, highest, make_world, url_of
from tests.challenges.hosting import client_of
from tests.site import contents
from tests.site.busy import add_work, pages
from tests.site.everything import PERSON, WORKED_ON

# These list what is deleted or count what a backup holds, and the schema is made from the source alone.
LEFT_OUT = ("site:deleted", "site:restore", "site:purge", "site:backup", "site:schema")
VARYING = re.compile(
    r'name="(csrfmiddlewaretoken|seed)" value="\w+"'
    r"|\bnow\b|(an?|\d+)\s\w+ ago|[\d.]+\s\w+ free"
    r'|<a [^>]*href="/deleted/".*?</a>'
)


def text_of(response):
    if response.status_code == 404:
        return "not found"
    if is_zipfile(body := BytesIO(response.getvalue())):  # its members have the time of writing
        return str(ZipFile(body).namelist())
    return " ".join(VARYING.sub("", body.getvalue().decode(errors="replace")).split())


def assert_same(these, those):
    """Says where each answer starts to differ."""
    found = []
    for key in these.keys() | those.keys():
        ours, theirs = str(these.get(key)), str(those.get(key))
        if ours != theirs:
            at = next((n for n, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), 0)
            around = slice(max(at - 80, 0), at + 80)
            found.append(f"{key}: {ours[around]!r} became {theirs[around]!r}")
    assert not found, "\n".join(sorted(found))


def purge_everything():
    for each in Deletion.objects.order_by("pk"):
        purge_deletion(each, no_progress)


def walk(world, visitors):
    """What every GET shows to an admin and to an annotator."""
    cache.clear()
    answers = {}
    for name, rank, url in pages(world, [Rank.ADMIN, Rank.ANNOTATOR]):
        if name not in LEFT_OUT:
            with visitors.trying(rank) as client:
                response = client.get(url)
                answers[name, "GET", rank.name] = response.status_code, text_of(response)
    return answers


def try_changes(world, visitors):
    """What a view does to files is not rolled back, so they are put back afterwards."""
    statuses, kept = {}, copytree(settings.MEDIA_ROOT, world.folder / "kept", dirs_exist_ok=True)
    for name, rules in LISTED.items():
        for method in sorted(rules.keys() - {"GET"}, reverse=True) if name not in LEFT_OUT else ():
            url = url_of(world, name)
            with visitors.trying(highest(name, method)) as client:
                body = "{}" if url.startswith("/api/") else ""
                statuses[name, method] = client.generic(method, url, body, "application/json").status_code
    copytree(kept, settings.MEDIA_ROOT, dirs_exist_ok=True)
    return statuses


def missing_ids(before, after):
    """The kinds of id behind the pages that were there, and are now not found."""
    gone = (name for (name, *rest), (status, _) in after.items() if status == 404 != before[name, *rest][0])
    return {argument for name in gone for argument in SERVED[name.split("?")[0]]}


def test_no_route_shows_counts_or_reaches_a_deleted_video(project, tmp_path):
    world = make_world(project, tmp_path)
    worked_on, admin = add_work(world), world.users[Rank.ADMIN]
    ReleasedVideo.objects.filter(video=worked_on).delete()  # or it could not be deleted
    visitors = Visitors(world)
    before = walk(world, visitors)

    for video in project.videos.filter(released=None):
        deletion.delete_video(video, admin)
    deleted, refused = walk(world, visitors), try_changes(world, visitors)
    assert missing_ids(before, deleted) >= {
        *("video_id", "ground_truth_id", "best_id", "crop_id", "mistake_id", "segment_id")
    }
    assert sum(worked_on.name in text for _, text in before.values()) > 20
    assert [key for key, (_, text) in deleted.items() if worked_on.name in text] == []
    assert [key for key, (status, _) in deleted.items() if status >= 500] == []

    purge_everything()
    assert_same(deleted, walk(world, visitors))
    assert_same(refused, try_changes(world, visitors))


def test_no_route_shows_or_reaches_a_deleted_project(project, tmp_path):
    world = make_world(project, tmp_path)
    project.name = "Sunken lagoon"
    project.save()
    project.challenges.update(deadline=project.created_at)
    visitors = Visitors(world)
    before = walk(world, visitors)

    deletion.delete_project(project, world.users[Rank.ADMIN])
    deleted, refused = walk(world, visitors), try_changes(world, visitors)
    assert sum(project.name in text for _, text in before.values()) > 50
    assert [key for key, (_, text) in deleted.items() if project.name in text] == []

    purge_everything()
    assert_same(deleted, walk(world, visitors))
    assert_same(refused, try_changes(world, visitors))


def lists(project, client):
    """Every page and API that lists things of the project, its datasets, plans, labels and evaluations."""
    owners = {
        "project_id": type(project).objects,
        "dataset_id": project.behaviour_datasets,
        "plan_id": project.plans,
        "evaluation_id": project.evaluations,
        "deployment_id": project.deployments,
        "label_id": project.labels,
    }
    return {
        (name, pk): text_of(client.get(reverse(name, args=[pk])))
        for name, arguments in SERVED.items()
        if len(arguments) == 1 and arguments[0] in owners and "GET" in LISTED[name]
        for pk in owners[arguments[0]].values_list("pk", flat=True)
    }


def game_stock(project):
    """All that each game may deal from, and a hand of the matching game."""
    with transaction.atomic():
        hand = deal_hand(start_session(project.arcade, User.objects.get(username=PERSON), "match"), Random(0))
        asked = list(hand.queries.values_list("crop", flat=True))
        transaction.set_rollback(True)
    return {
        "flash clips": sorted(playable_clips(project).values_list("video__name", flat=True)),
        "bonus clips": sorted(clips_with_fish(project.pk).values_list("video__name", flat=True)),
        "match crops": sorted(stock.showable_crops(project).values_list("name", flat=True)),
        "match species": stock.species_portraits(project),
        "match hand": asked,
    }


def crop_table(project):
    exporter.export_crops(project)
    with default_storage.open(exporter.crop_archive_name(project)) as file, ZipFile(file) as archive:
        return {"crop export": archive.read(exporter.TABLE).decode()}


def test_no_export_game_or_list_has_a_deleted_video_of_a_project_that_used_every_feature(full, run_jobs):
    owner, video = User.objects.get(username="owner"), full.videos.get(name=WORKED_ON)
    Showing.objects.update(videos=True)
    set_true_rate([video], 5)  # long enough for a clip
    open_videos([video])
    run_jobs()
    client = client_of(owner)

    def everything():
        cache.clear()
        return contents.exports(full, PERSON) | crop_table(full) | game_stock(full) | lists(full, client)

    before = everything()
    for place in ("flash clips", "bonus clips", "match crops", "crop export", "csv/0/annotations.csv"):
        assert WORKED_ON in str(before[place]), place

    deletion.delete_video(video, owner)
    run_jobs()
    deleted = everything()
    assert [key for key, shown in deleted.items() if WORKED_ON in f"{key}{shown}"] == []

    purge_everything()
    assert_same(deleted, everything())
