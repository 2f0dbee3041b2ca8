"""No request gets a 500. SHOALMARK_FUZZ=N makes the run about N times as long; every run is seeded."""

import json
import os
import re
from collections import Counter
from random import Random
from urllib.parse import urljoin

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.db import transaction
from django.urls import resolve, reverse
from hypothesis import HealthCheck, Phase, given, seed, settings
from rest_framework.authtoken.models import Token
from schemathesis import GenerationMode
from schemathesis.config import SchemathesisConfig

from tests.access.world import LISTED, SERVED, arguments_of, highest, url_of
from tests.guards import bodies
from tests.guards.crawling import Page, crash, is_page, readable

EFFORT = int(os.environ.get("SHOALMARK_FUZZ", "1"))
TEXTS = ["\0", "9" * 30, str(2**31), "-1", "nan", "1e999", "²", "x" * 3000, "9999-12-31", "0001-01-01", ""]
JSON = [
    *map(json.dumps, [*TEXTS, "\ud800", 10**400, 10**20, 2**63 - 1, 2**31, 1e300, -1, None, True, [], {}]),
    "1e999",
]
HERE = "<here>"


def some(values, random, count):
    return random.sample(values, min(count * EFFORT, len(values)))


def assert_none(faults):
    if faults:
        pytest.fail("\n".join(" ".join(map(str, [sent, *where])) for where, sent in faults.items()), False)


def plausible(value, ids, name=""):
    """With real ids and small numbers, a generated body gets past validation to the work behind it."""
    if isinstance(value, dict):
        return {key: plausible(inner, ids, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [plausible(inner, ids, name) for inner in value]
    return ids.get(name.removesuffix("s"), value % 12) if type(value) is int else value


def test_schemathesis_finds_no_server_error(world, open_connection):
    app, ids = WSGIHandler(), vars(bodies.own_ids(world))
    config = SchemathesisConfig.from_dict({"generation": {"with-security-parameters": False}})
    schema = schemathesis.openapi.from_wsgi("/api/schema/?format=json", app, config=config)
    tokens = {rank: Token.objects.create(user=user).key for rank, user in world.users.items() if user}
    statuses, faults = Counter(), {}

    def fuzz(operation, mode, count):
        name = resolve(re.sub(r"{\w+}", "1", operation.path)).view_name
        headers = {"Authorization": f"Token {tokens[highest(name, operation.method.upper())]}"}

        def call(case):
            with transaction.atomic():
                try:
                    status = case.call(headers=headers).status_code
                except Exception as error:
                    status = 500
                    faults[operation.label, type(error)] = f"{error!r} for {case.query} {case.body!r:.600}"
                transaction.set_rollback(True)
            statuses[status] += 1

        @seed(EFFORT)
        @settings(max_examples=count, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(mode, path_parameters=arguments_of(world, name)))
        def run(case):
            call(case)
            if isinstance(case.body, dict):
                case.body = plausible(case.body, ids)
                call(case)

        run()

    # DELETE goes last: what a view does to files is not rolled back.
    for operation in sorted((each.ok() for each in schema.get_all_operations()), key=is_delete):
        takes_input = bool(operation.body or operation.query)
        fuzz(operation, GenerationMode.POSITIVE, 2 * EFFORT if takes_input else 1)
        if takes_input and EFFORT > 1:
            fuzz(operation, GenerationMode.NEGATIVE, EFFORT)
    print(statuses.total(), "requests:", dict(statuses))
    assert_none(faults)
    assert max(statuses) < 500
    assert sum(statuses[status] for status in range(200, 300)) > statuses.total() / 4


def is_delete(operation):
    return operation.method == "delete"


def with_a_gap(value):
    """Each way to put HERE in place of one part of a JSON value."""
    yield HERE
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from ({**value, key: other} for other in with_a_gap(inner))
    elif isinstance(value, list) and value:
        yield from ([other, *value[1:]] for other in with_a_gap(value[0]))


def test_one_bad_value_in_a_good_request_is_refused_or_taken(world, visitors):
    random, faults = Random(0), {}
    for name, method, rank, _, body in bodies.requests(bodies.own_ids(world)) + bodies.WITHOUT_IDS:
        if (url := url_of(world, name)).startswith("/api/"):
            for gapped in map(json.dumps, with_a_gap(body)):
                for value in some(JSON, random, 1):
                    with visitors.trying(rank) as client:
                        text = gapped.replace(f'"{HERE}"', value)
                        if fault := crash(bodies.send(client, method, url, text)):
                            faults[name, fault] = text[:300]
    assert_none(faults)


def test_one_bad_value_in_any_form_is_refused_or_taken(world, visitors):
    random, forms, faults = Random(0), {}, {}
    for _, rank, url in readable(world):
        with visitors.trying(rank) as client:
            response = client.get(url)
        for form in Page(response.text).forms if is_page(response) else ():
            target = urljoin(url, form.action)
            key = resolve(re.split("[?#]", target)[0]).view_name, form.method, *form.fields
            forms[key] = rank, target, form
    assert len(forms) > 50
    for (name, *_), (rank, target, form) in forms.items():
        for field in some(list(form.fields), random, 2):
            for value in some(TEXTS, random, 1):
                with visitors.trying(rank) as client:
                    if fault := crash(getattr(client, form.method)(target, form.fields | {field: value})):
                        faults[name, field, fault] = value[:40]
    assert_none(faults)


@pytest.mark.parametrize("body", [r'{"mode": "\ud800"}', '{"crop": 1e999}'])
def test_json_that_cannot_be_written_back_is_refused(client, project, annotator, body):
    client.force_login(annotator)
    response = client.post(reverse("cleaning:api-screens", args=[project.pk]), body, "application/json")
    assert response.json() == {"detail": "Give only finite numbers and valid text."}


def test_a_null_character_reaches_no_query(client, project, admin):
    client.force_login(admin)
    assert client.get(reverse("videos:api-videos", args=[project.pk]), {"q": "\0"}).status_code == 400
    assert client.post(reverse("experts:add-label", args=[project.pk]), {"name": "\0"}).status_code == 400


def test_an_id_too_large_for_the_database_is_refused_in_a_list(world, visitors):
    for name, method, rank, field, body in bodies.requests(bodies.own_ids(world)):
        if isinstance(body.get(field), list):
            with visitors.trying(rank) as client:
                assert not crash(bodies.send(client, method, url_of(world, name), body | {field: [10**30]}))


QUERIED = ("page", "q", "label", "frame", "version", "crop", "cluster", "release", "path", "video", "start")


def test_a_bad_query_or_a_huge_id_in_any_address_is_refused_or_ignored(world, visitors):
    random, faults = Random(0), {}
    for name, rank, url in readable(world):
        for value in some(TEXTS, random, 1):
            with visitors.trying(rank) as client:
                faults[name, crash(client.get(url, dict.fromkeys(QUERIED, value)))] = value[:40]
    for name, rules in some(list(LISTED.items()), random, 60):
        numbers = [each for each in SERVED[name] if isinstance(arguments_of(world, name)[each], int)]
        for method in list(rules)[:1]:
            for argument in numbers:
                for value in some([2**63 - 1, 2**63], random, 1):
                    with visitors.trying(highest(name, method)) as client:
                        url = url_of(world, name, **{argument: value})
                        faults[name, crash(client.generic(method, url))] = value
    assert_none({key: value for key, value in faults.items() if key[1]})
