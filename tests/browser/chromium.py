"""Finds a browser for the tests. Run as a module, it installs one if there is none."""

import os
import shutil
import subprocess
import sys

# The shell has no windows to draw, and so needs a third less time.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-gpu"]


def installed_path():
    """SHOALMARK_CHROMIUM or a browser on PATH. None leaves the choice to Playwright."""
    return os.environ.get("SHOALMARK_CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=installed_path(), args=QUIET)


def install():
    if shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-y", "-qq", "chromium"], check=True)
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


if __name__ == "__main__" and not installed_path():
    install()
