"""Starts a Firefox or a WebKit that has an empty profile."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from selenium import webdriver

from tests.servers import program, running

FIREFOX_PREFERENCES = {
    # Processes that start ahead of need cost more than a short test does.
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
}


@contextmanager
def firefox():
    binary = Path(program("firefox"))
    # conda-forge's is a shell script, which geckodriver refuses.
    wrapped = binary.parent / "FirefoxApp" / "firefox"
    options = webdriver.FirefoxOptions()
    options.binary_location = str(wrapped if wrapped.exists() else binary)
    options.add_argument("--headless")
    for name, value in FIREFOX_PREFERENCES.items():
        options.set_preference(name, value)
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        yield driver


@contextmanager
def virtual_screen():
    """Yields a DISPLAY."""
    arguments = [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1600x1200x24", "-nolisten", "tcp"]
    with running(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{int(server.stdout.readline())}"


@contextmanager
def webkit():
    """WebKitGTK has no headless mode. Each has a screen of its own, so that none takes another's focus."""
    driver_path = program("WebKitWebDriver")
    with virtual_screen() as display:
        service = webdriver.WebKitGTKService(driver_path, env={**os.environ, "DISPLAY": display})
        with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
            yield driver


LAUNCHERS = {"firefox": firefox, "webkit": webkit}
