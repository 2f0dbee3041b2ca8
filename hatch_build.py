"""Builds the front end into the wheel."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class FrontEnd(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # in a checkout, make builds it
        npm = shutil.which("npm")
        if npm is None:
            raise RuntimeError("Building Shoalmark from source needs Node 20 or later. A wheel does not.")
        folder = Path(self.root) / "frontend"
        if not (folder / "node_modules").exists():
            subprocess.run([npm, "ci", "--no-audit", "--no-fund"], cwd=folder, check=True)
        subprocess.run([npm, "run", "build"], cwd=folder, check=True)
