"""Every route, and a project that has something behind each of them."""

import importlib
import pkgutil
from contextlib import contextmanager

from django.conf import settings
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from annotator.projects.models import Role, User
from annotator.projects.services import create_project
from tests.access import routes
from tests.access.table import Only, Rank, World
from tests.factories import make_member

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


def make_world(project, folder):
    users = {
        Rank.ANYONE: None,
        Rank.SIGNED_IN: make_member(
            create_project("Elsewhere", starter_species=False), "outsider", Role.ADMIN
        ),
        **{Rank[role.name]: make_member(project, role.name.lower(), role) for role in Role},
        Rank.SITE_ADMIN: User.objects.create_superuser("site-admin"),
    }
    world = World(project, users, folder, {"project_id": project.pk})
    for table in TABLES:
        if hasattr(table, "populate"):
            table.populate(world)
    return world


def may(rule, rank):
    return rule is not None and (rank in rule if isinstance(rule, Only) else rank >= rule)


def highest(name, method):
    """The project's highest rank that may use a route in this way, if any does."""
    ranks = [rank for rank in sorted(Rank, reverse=True) if may(LISTED[name].get(method), rank)]
    return next((rank for rank in ranks if rank != Rank.SITE_ADMIN), ranks[0] if ranks else None)


def arguments_of(world, name):
    given = world.arguments
    return {each: given.get((name, each)) or given[each] for each in SERVED[name]}


def url_of(world, name, **instead):
    return reverse(name, kwargs=arguments_of(world, name) | instead)


class Visitors:
    """`with visitors.trying(rank) as client:` undoes what the client does to the database and its cookies."""

    def __init__(self, world):
        self._clients = {}
        for rank, user in world.users.items():
            client = Client(raise_request_exception=False)
            if user:
                client.force_login(user)
            self._clients[rank] = client, {name: cookie.value for name, cookie in client.cookies.items()}

    @contextmanager
    def trying(self, rank):
        client, cookies = self._clients[rank]
        client.cookies.clear()
        client.cookies.load(cookies)
        with transaction.atomic():
            yield client
            transaction.set_rollback(True)
