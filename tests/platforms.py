"""Asks pip and uv whether Shoalmark installs from wheels on each supported platform.

It needs the package index, and pip downloads gigabytes, so it is no test. `make platforms` checks every row,
and `python -m tests.platforms 3.14 "macOS 13"` only those that match.
"""

import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from os import environ
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement

from tests.paths import ROOT

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
GLIBC_MINOR = 28  # as in Debian 10 and RHEL 8
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
LOCK = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if line and line[0] != "#"]
SHOWN = ("av", "opencv-python-headless", "torch")  # whose versions differ most between platforms


class Platform(NamedTuple):
    uv_name: str
    wheel_tags: list[str]
    markers: dict[str, str]
    macos: str = ""


def linux(machine):
    tags = [f"manylinux_2_{minor}_{machine}" for minor in range(GLIBC_MINOR, 4, -1)]
    markers = {"sys_platform": "linux", "platform_machine": machine, "platform_version": "#1 SMP"}
    return Platform(f"{machine}-manylinux_2_{GLIBC_MINOR}", [*tags, f"manylinux2014_{machine}"], markers)


def macos(version, machine):
    kernel = f"Darwin Kernel Version {version + 9}.6.0"
    markers = {"sys_platform": "darwin", "platform_machine": machine, "platform_version": kernel}
    uv_name = f"{machine.replace('arm64', 'aarch64')}-apple-darwin"
    return Platform(uv_name, [f"macosx_{version}_0_{machine}"], markers, f"{version}.0")


PLATFORMS = {
    "Linux x86-64": linux("x86_64"),
    "Linux arm64": linux("aarch64"),
    **{f"macOS {version} Apple silicon": macos(version, "arm64") for version in (13, 14, 15)},
    **{f"macOS {version} Intel": macos(version, "x86_64") for version in (13, 14, 15)},
}


class UnresolvedError(Exception):
    pass


def applicable(lines, python, platform):
    """Neither resolver can be told the kernel's version, so our own markers are applied here."""
    environment = platform.markers | {"python_version": python, "python_full_version": f"{python}.0"}
    return [
        line.partition(";")[0].strip()
        for line in lines
        if (marker := Requirement(line).marker) is None or marker.evaluate(environment)
    ]


def run(*command, **variables):
    command = [sys.executable, "-m", *map(str, command)]
    done = subprocess.run(command, capture_output=True, text=True, env=environ | variables)
    if done.returncode:
        raise UnresolvedError(f"{command[2]}: {' '.join(done.stderr.split())[-400:]}")
    return done.stdout


def resolve_with_uv(wanted, python, platform, folder, *options):
    (folder / "wanted.txt").write_text("\n".join(wanted))
    target = f"--python-version={python}", f"--python-platform={platform.uv_name}"
    command = "uv", "pip", "compile", "--no-header", "--no-annotate", folder / "wanted.txt"
    return set(run(*command, *target, *options, MACOSX_DEPLOYMENT_TARGET=platform.macos or "13.0").split())


def resolve_with_pip(wanted, python, platform, folder, *options):
    """pip reads the markers of other packages for this machine, so what torch needs is left to uv."""
    target = f"--python-version={python}", *(f"--platform={tag}" for tag in platform.wheel_tags)
    command = "pip", "install", "--dry-run", "--only-binary=:all:", f"--target={folder}", *target, *options
    torch = [line for line in wanted if Requirement(line).name == "torch"]
    run(*command, *(line for line in wanted if line not in torch))
    if torch:
        run(*command, "--no-deps", *torch)


def check(python, name):
    """Whether the package, the package with `ai`, and `make run` all install, and a line that says so."""
    platform, extras = PLATFORMS[name], PROJECT["optional-dependencies"]
    base, ai, dev, pins = (
        applicable(lines, python, platform)
        for lines in (PROJECT["dependencies"], extras["ai"], extras["dev"], LOCK)
    )
    with tempfile.TemporaryDirectory() as scratch:
        target = python, platform, Path(scratch)
        (lock := Path(scratch, "lock.txt")).write_text("\n".join(pins))
        try:
            for wanted in (base, base + ai):
                wheels = resolve_with_uv(wanted, *target, "--only-binary=:all:")
                # Left to themselves, both installers take the newest release even if it must be compiled.
                if compiled := resolve_with_uv(wanted, *target) - wheels:
                    raise UnresolvedError(f"a plain install would compile one of {sorted(compiled)}")
            resolve_with_pip(base + ai, *target)
            resolve_with_uv(base + ai + dev, *target, "--only-binary=:all:", f"--constraint={lock}")
            resolve_with_pip(base + ai + dev, *target, f"--constraint={lock}")
        except UnresolvedError as error:
            return False, f"FAILS: {error}"
    versions = " ".join(sorted(pin for pin in wheels if pin.partition("==")[0] in SHOWN))
    return True, f"installs{'' if ai else ', without the ai extra'}: {versions}"


def main():
    rows = [row for row in product(PYTHONS, PLATFORMS) if all(word in " ".join(row) for word in sys.argv[1:])]
    failures = 0
    with ThreadPoolExecutor(6) as pool:
        for (python, name), (installs, line) in zip(
            rows, pool.map(lambda row: check(*row), rows), strict=True
        ):
            print(f"Python {python}  {name:<22}  {line}", flush=True)
            failures += not installs
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
