"""Walks every route with every method as every kind of visitor. A route that no table lists fails."""

import importlib
import pkgutil

import pytest
from django.conf import settings
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from annotator.jobs.models import Job
from annotator.projects.models import Role, User
from annotator.projects.services import create_project
from tests.access import routes
from tests.access.table import Only, Rank, World
from tests.factories import make_member

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
# Lower apps first, so that a table can build on what theirs have made.
APPS = [app.split(".")[-1] for app in reversed(settings.INSTALLED_APPS)]
MODULES = [module.name for module in pkgutil.iter_modules(routes.__path__)]  # APP, or APP_PART
NAMES = sorted(MODULES, key=lambda name: APPS.index(name.split("_")[0]))
TABLES = [importlib.import_module(f"{routes.__name__}.{name}") for name in NAMES]
LISTED = {name: methods for table in TABLES for name, methods in table.ROUTES.items()}


def walk(patterns, prefix=""):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from walk(pattern.url_patterns, f"{pattern.namespace}:" if pattern.namespace else prefix)
        else:
            yield f"{prefix}{pattern.name}", list(pattern.pattern.converters)


SERVED = dict(walk(get_resolver().url_patterns))


def test_every_route_is_listed_once():
    assert sorted(name for name, _ in walk(get_resolver().url_patterns)) == sorted(LISTED)


@pytest.fixture
def world(project, tmp_path):
    users = {
        Rank.ANYONE: None,
        Rank.SIGNED_IN: make_member(
            create_project("Elsewhere", starter_species=False), "outsider", Role.ADMIN
        ),
        **{Rank[role.name]: make_member(project, role.name.lower(), role) for role in Role},
        Rank.SITE_ADMIN: User.objects.create_superuser("site-admin"),
    }
    world = World(project, users, tmp_path, {"project_id": project.pk})
    for table in TABLES:
        if hasattr(table, "populate"):
            table.populate(world)
    return world


def is_refusal(response):
    to_sign_in = response.status_code == 302 and response.url.startswith(
        reverse("accounts:sign-in") + "?next="
    )
    return to_sign_in or response.status_code in (401, 403, 404, 405)


def may(rule, rank):
    return rule is not None and (rank in rule if isinstance(rule, Only) else rank >= rule)


def faults_of(world, clients, name):
    given = world.arguments
    url = reverse(name, kwargs={each: given.get((name, each)) or given[each] for each in SERVED[name]})
    # Refused visitors go first, and DELETE last: what a view does to files is not rolled back.
    for method in METHODS:
        for rank, (client, cookies) in clients.items():
            client.cookies.load(cookies)
            with transaction.atomic():
                jobs = Job.objects.count()
                body = "{}" if url.startswith("/api/") and method != "GET" else ""
                response = client.generic(method, url, body, "application/json")
                started_work = Job.objects.count() > jobs
                transaction.set_rollback(True)
            allowed = may(LISTED[name].get(method), rank)
            if response.status_code >= 500 or is_refusal(response) == allowed:
                yield f"{method} {name} as {rank.name}: {response.status_code}, but allowed is {allowed}"
            if started_work and (method == "GET" or not allowed):
                yield f"{method} {name} as {rank.name} started a job"


@pytest.mark.parametrize("table", TABLES, ids=NAMES)
def test_each_visitor_gets_what_the_table_says(world, table):
    clients = {}
    for rank, user in world.users.items():
        client = Client(raise_request_exception=False)
        if user:
            client.force_login(user)
        clients[rank] = client, {name: cookie.value for name, cookie in client.cookies.items()}
    assert [fault for name in table.ROUTES for fault in faults_of(world, clients, name)] == []
