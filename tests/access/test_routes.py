"""Walks every route with every method as every kind of visitor. A route that no table lists fails."""

import pytest
from django.urls import get_resolver, reverse

from annotator.jobs.models import Job
from tests.access.table import Rank
from tests.access.world import LISTED, TABLES, Visitors, make_world, may, url_of, walk

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
SHARES = 4  # enough to spread the walk over the test processes; each builds a world, which is slow


def test_every_route_is_listed_once():
    assert sorted(name for name, _ in walk(get_resolver().url_patterns)) == sorted(LISTED)


def is_refusal(response):
    to_sign_in = response.status_code == 302 and response.url.startswith(
        reverse("accounts:sign-in") + "?next="
    )
    return to_sign_in or response.status_code in (401, 403, 404, 405)


def faults_of(world, visitors, name):
    url = url_of(world, name)
    # Refused visitors go first, and DELETE last: what a view does to files is not rolled back.
    for method in METHODS:
        for rank in Rank:
            with visitors.trying(rank) as client:
                jobs = Job.objects.count()
                body = "{}" if url.startswith("/api/") and method != "GET" else ""
                response = client.generic(method, url, body, "application/json")
                started_work = Job.objects.count() > jobs
            allowed = may(LISTED[name].get(method), rank)
            if response.status_code >= 500 or is_refusal(response) == allowed:
                yield f"{method} {name} as {rank.name}: {response.status_code}, but allowed is {allowed}"
            if started_work and (method == "GET" or not allowed):
                yield f"{method} {name} as {rank.name} started a job"


@pytest.mark.parametrize("share", range(SHARES))
def test_each_visitor_gets_what_the_table_says(project, tmp_path, share):
    world = make_world(project, tmp_path)
    visitors = Visitors(world)
    names = [name for table in TABLES[share::SHARES] for name in table.ROUTES]
    assert [fault for name in names for fault in faults_of(world, visitors, name)] == []
