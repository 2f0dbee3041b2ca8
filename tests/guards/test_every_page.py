"""What must hold for every route, whichever app adds it."""

import re

from django.apps import apps
from django.db import connection, models
from django.db.models import Value
from django.db.models.functions import Cast, Concat
from django.test.utils import CaptureQueriesContext
from django.urls import resolve

from annotator.clicks.models import Clustering
from annotator.projects.models import Membership, Role, Tally, User
from tests.access.table import Rank
from tests.access.world import LISTED, may, url_of
from tests.guards.crawling import Page, crash, is_page, readable

MARKUP = "\"'></script><x-y z>"
WORDS = re.compile(
    r"(\w+_)?(name|title|label|description|comment|message|error|origin)|user\w*|nickname|genus|family|site|camera"
)
INERT = ("application/json", "application/octet-stream", "application/zip", "image/jpeg", "video/mp4")


def write_markup_everywhere():
    for model in apps.get_models():
        if model.__module__.startswith(("annotator.", "games.")):
            for field in model._meta.local_fields:
                is_text = isinstance(field, models.CharField | models.TextField) and not field.choices
                if is_text and WORDS.fullmatch(field.name):
                    unique = Concat(Value(MARKUP), Cast("pk", models.CharField()))
                    model._base_manager.update(**{field.name: unique})


def faults_in(response):
    policy = response.get("Content-Security-Policy", "")
    if "default-src 'self'" not in policy or "script-src" in policy:
        yield f"the policy is {policy!r}"
    if response.get("X-Content-Type-Options") != "nosniff":
        yield "a browser may guess its type"
    if not is_page(response):
        kind, saved = response.get("Content-Type", ""), response.get("Content-Disposition", "")
        if not kind.startswith((*INERT, "text/plain")) and not saved.startswith("attachment"):
            yield f"a browser would open it as {kind}"
        return
    for tag, attributes in Page(response.text).elements:
        if tag == "x-y" or "z" in attributes:
            yield "somebody's text became markup"
        if tag == "script" and "src" not in attributes and attributes.get("type") != "application/json":
            yield "it has an inline script"
        if any(name.startswith("on") or text.startswith("javascript:") for name, text in attributes.items()):
            yield f"<{tag}> holds script"


def test_text_stays_text_and_no_page_or_file_can_run_a_script(world, visitors):
    write_markup_everywhere()
    faults, shown = [], 0
    for name, rank, url in readable(world):
        with visitors.trying(rank) as client:
            response = client.get(url, headers={"Accept": "text/html,*/*;q=0.8"})
        faults += [f"{name}: {fault}" for fault in (*faults_in(response), crash(response)) if fault]
        if url.startswith("/api/") and name != "site:api-docs" and is_page(response):
            faults.append(f"{name}: the API can be browsed")
        shown += is_page(response) and "&lt;x-y z&gt;" in response.text
    assert faults == []
    assert shown > 50


def test_a_get_writes_nothing(world, visitors):
    bookkeeping = (Tally._meta.db_table, "django_session", Clustering._meta.db_table)  # the last is a cache
    writes = []
    for name, rank, url in readable(world):
        with visitors.trying(rank) as client, CaptureQueriesContext(connection) as queries:
            client.get(url)
        found = (re.match(r'(INSERT|UPDATE|DELETE)\b[A-Z ]*"(\w+)"', query["sql"]) for query in queries)
        writes += [f"{name}: {each[0]}" for each in found if each and each[2] not in bookkeeping]
    assert writes == []


def test_the_api_neither_filters_nor_sorts_by_what_a_caller_names(world, visitors):
    asked = {
        "ordering": "-id",
        "order_by": "-id",
        "sort": "-id",
        "id": 0,
        "author__password__startswith": "m",
    }
    for name, rank, url in readable(world):
        if url.startswith("/api/") and name != "site:api-docs":
            assert not getattr(resolve(url).func.cls, "filter_backends", None), name
            with visitors.trying(rank) as client:
                assert client.get(url).getvalue() == client.get(url, asked).getvalue(), name


def test_no_request_body_of_the_api_has_a_field_for_rank_or_ownership(openapi):
    schemas = openapi["components"]["schemas"]
    fields = {
        name for title in schemas if "Request" in title for name in schemas[title].get("properties", ())
    }
    assert "deployment" in fields
    assert not fields & {"role", "is_superuser", "is_staff", "is_guest", "user", "project", "created_by"}


def test_no_form_raises_the_rank_of_whoever_sends_it(world, visitors):
    account = {"username": "newcomer", "password1": "tide-pool-77", "password2": "tide-pool-77", "email": ""}
    wishes = {"role": Role.ADMIN.value, "is_superuser": "on", "is_staff": "on", **account}

    def powers():
        members = set(Membership.objects.filter(role__gt=Role.PLAYER).values_list("user", "project", "role"))
        return members | set(User.objects.exclude(is_superuser=False, is_staff=False).values_list("pk"))

    before, made = powers(), 0
    for name, rules in LISTED.items():
        url = url_of(world, name)
        for rank in (Rank.ANYONE, Rank.EXPERT):
            if may(rules.get("POST"), rank) and not url.startswith("/api/"):
                with visitors.trying(rank) as client:
                    client.post(url, wishes)
                    assert powers() <= before, name
                    made += User.objects.filter(username="newcomer").exists()
    assert made >= 2
