"""What a test needs in order to run in Firefox and WebKit as well as Chromium."""

import pytest
from playwright import sync_api

from tests.browser.webdriver.page import Expectation, Locator


def in_browsers(*engines):
    """Runs a test once in each. `new_page` and `page_for` then give that browser's pages."""
    return pytest.mark.parametrize("engine", engines)


in_every_browser = in_browsers("chromium", "firefox", "webkit")


def expect(subject):
    """Playwright's `expect`, for a locator in any browser."""
    return Expectation(subject) if isinstance(subject, Locator) else sync_api.expect(subject)
