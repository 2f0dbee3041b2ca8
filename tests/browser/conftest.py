import os
import threading
from contextlib import ExitStack

import pytest
from django.conf import settings
from django.db import connection
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from annotator.jobs.runner import run_waiting_jobs
from tests.browser.chromium import launch
from tests.browser.webdriver.launch import LAUNCHERS
from tests.browser.webdriver.page import PATIENCE_SECONDS, Page

# Playwright's blocking API keeps an event loop in the test's thread, which Django mistakes for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
PATIENCE_MS = 1000 * PATIENCE_SECONDS
LAPTOP = {"width": 1366, "height": 768}
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def engine():
    """The browser of a test that `engines.in_browsers` has not given another."""
    return "chromium"


@pytest.fixture
def new_page(request, engine):
    """`new_page(address)` is a laptop-sized page with cookies of its own. A script error fails the test."""
    browser, errors = request.getfixturevalue("browser") if engine == "chromium" else None, []

    def make(address, viewport=LAPTOP, **options):
        if not browser:
            return Page(opened.enter_context(LAUNCHERS[engine]()), address, viewport, errors)
        context = opened.enter_context(browser.new_context(base_url=address, viewport=viewport, **options))
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: errors.append(str(error.error)))
        context.on(
            "console", lambda line: "Content Security Policy" in line.text and errors.append(line.text)
        )
        return context.new_page()

    with ExitStack() as opened:
        yield make
    assert not errors


@pytest.fixture
def page_for(live_server, transactional_db, new_page):
    """`page_for(user)` is a page signed in as that user, on a server that shares the test's database."""

    def make(user, **options):
        page = new_page(live_server.url, **options)
        client = Client()
        client.force_login(user)
        name = settings.SESSION_COOKIE_NAME
        cookie = {"name": name, "value": client.cookies[name].value, "url": live_server.url}
        page.context.add_cookies([cookie])
        return page

    return make


@pytest.fixture
def worker(transactional_db):
    """Runs jobs in the background for as long as the test lasts."""
    over = threading.Event()

    def work():
        while not over.wait(0.1):
            run_waiting_jobs()
        connection.close()

    thread = threading.Thread(target=work)
    thread.start()
    yield
    over.set()
    thread.join()
