"""Ids inside a request body. The ones in a URL are walked in tests/access."""

import re
from random import Random
from types import SimpleNamespace

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import resolve

from annotator.best.releases.services import freeze_release
from annotator.best.services import consolidate_video
from annotator.projects.models import Role, Tally
from annotator.projects.services import create_project, grant_role
from annotator.species.labels import create_label
from games.access import get_or_create_arcade
from games.lobby import start_session
from games.match.services import deal_hand
from tests.access.table import ADMIN, PLAYER
from tests.access.world import url_of
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_video
from tests.games.match.stocking import stock_game
from tests.guards import bodies
from tests.species.crops import make_cluster

NAMES_A_ROW = re.compile(
    r"(scope_|other_)?(videos?|deployment|taxon|taxa|crops?|labels?|cluster|card|ground_truth|release|plan|job)(_id)?"
    r"|different|bad|ignore_from"
)


def foreign_ids(world, own):
    """Everyone is an admin there too, so only a check that both are in one project can refuse these."""
    other, admin = create_project("Lagoon"), world.users[ADMIN]
    for user in filter(None, world.users.values()):
        grant_role(other, user, Role.ADMIN)
    video = make_video(other)
    work = submit(video, admin.username, swim())
    stock_game(other, admin, species=2, fish=2)
    hand = deal_hand(start_session(get_or_create_arcade(other), world.users[PLAYER], "match"), Random(0))
    cluster = make_cluster(other, [[0, 0]])
    release = freeze_release(
        other, [consolidate_video(video)], admin, title="Theirs", creators=["Lagoon group"]
    )
    other.releases.update(checksum="0")
    return SimpleNamespace(
        video=video.pk,
        other_video=video.pk,
        deployment=video.deployment_id,
        taxon=other.taxa.first().pk,
        crop=cluster.representative_id,
        cluster=cluster.pk,
        label=create_label(other, admin).pk,
        card=hand.cards.first().pk,
        dispute=own.dispute,
        ground_truth=work.pk,
        scored=work.pk,
        release=release.pk,
    )


def is_obeyed(world, visitors, name, method, rank, _, body):
    with visitors.trying(rank) as client, CaptureQueriesContext(connection) as queries:
        url = url_of(world, name)
        status = bodies.send(client, method, url, body).status_code
    assert status < 500, name
    if url.startswith("/api/"):
        return status < 400
    writes = (query["sql"] for query in queries if query["sql"].startswith(("INSERT", "UPDATE", "DELETE")))
    return any(Tally._meta.db_table not in sql for sql in writes)


def test_a_request_works_with_the_projects_own_id_and_not_with_anothers(world, visitors):
    own = bodies.own_ids(world)
    pairs = zip(bodies.requests(own), bodies.requests(foreign_ids(world, own)), strict=True)
    outcomes = {
        (ours[0], ours[3]): (is_obeyed(world, visitors, *ours), is_obeyed(world, visitors, *theirs))
        for ours, theirs in pairs
    }
    assert {key: outcome for key, outcome in outcomes.items() if outcome != (True, False)} == {}


def id_fields(openapi, schema, name=""):
    if "$ref" in schema:
        schema = openapi["components"]["schemas"][schema["$ref"].split("/")[-1]]
    if schema.get("type") == "integer" and NAMES_A_ROW.fullmatch(name):
        yield name
    for inner in filter(None, [schema.get("items"), *schema.get("allOf", ())]):
        yield from id_fields(openapi, inner, name)
    for field, inner in schema.get("properties", {}).items():
        yield from id_fields(openapi, inner, field)


def test_every_id_that_the_api_takes_in_a_body_is_tried(openapi):
    class AnyId:
        def __getattr__(self, _):
            return 1

    taken = {
        (resolve(re.sub(r"{\w+}", "1", path)).view_name, field)
        for path, operations in openapi["paths"].items()
        for operation in operations.values()
        for content in operation.get("requestBody", {}).get("content", {}).values()
        for field in id_fields(openapi, content["schema"])
    }
    assert len(taken) > 10
    assert taken <= {(name, field) for name, _, _, field, _ in bodies.requests(AnyId())}
