"""The folder that holds an installation's state: which one it is, and who may read it."""

import os
import sqlite3
import stat
import sys
from contextlib import closing
from pathlib import Path

from platformdirs import user_data_path

SQLITE_FILE = "shoalmark.sqlite3"
SOURCE = Path(__file__).resolve().parents[2]  # a checkout, or the folder that the package is installed in

# A proxy that sends stored files passes through the first group by name. It never needs the second.
_PASSAGES = (".", "media", "media/copies")
_PRIVATE_FOLDERS = ("broker", "tmp", "media/backups")
_PRIVATE_FILES = (SQLITE_FILE, f"{SQLITE_FILE}-wal", f"{SQLITE_FILE}-shm")


def find_data_folder() -> Path:
    """SHOALMARK_DATA, or else a checkout's `data`, or else the user's own data folder. Nothing is created."""
    if given := os.environ.get("SHOALMARK_DATA"):
        return Path(given).expanduser().resolve()
    per_user, in_checkout = user_data_path("shoalmark").resolve(), (SOURCE / "data").resolve()
    if not all((SOURCE / name).is_file() for name in ("manage.py", "pyproject.toml")):
        return per_user
    # The first release used the per-user folder in a checkout too, so somebody's work may be there.
    if per_user == in_checkout or not _holds_work(per_user):
        return in_checkout
    if not _holds_work(in_checkout):
        return per_user
    print(
        f"Using this checkout's data, in {in_checkout}. There is more in {per_user}. "
        "Set SHOALMARK_DATA to choose one.",
        file=sys.stderr,
    )
    return in_checkout


def _holds_work(folder: Path) -> bool:
    """Any command makes a folder and a database, so those alone mean nothing."""
    if any(files for _, _, files in os.walk(folder / "media")):
        return True
    if not (folder / SQLITE_FILE).is_file():
        return False
    with closing(sqlite3.connect(folder / SQLITE_FILE)) as database:
        try:
            sql = "SELECT 1 FROM projects_project UNION ALL SELECT 1 FROM projects_user LIMIT 1"
            return bool(database.execute(sql).fetchone())
        except sqlite3.Error as error:
            return "no such table" not in str(error)  # one that is locked or damaged may hold anything


def prepare_data_folder(folder: Path, *, proxy_sends_files: bool) -> None:
    """Create the folder, or take other users' access away from one that an earlier release left open."""
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        for name in ("media", *_PRIVATE_FOLDERS):
            (folder / name).mkdir(0o700, exist_ok=True)
        if proxy_sends_files:
            (folder / "media/copies").mkdir(0o700, exist_ok=True)
    except OSError as error:
        raise SystemExit(f"{folder}: {error.strerror}. Set SHOALMARK_DATA to a writable folder.") from error
    for name in (*_PASSAGES, *_PRIVATE_FOLDERS, *_PRIVATE_FILES):
        path = folder / name
        try:
            mode = stat.S_IMODE(path.stat().st_mode)
            wanted = _passage_mode(mode, proxy_sends_files) if name in _PASSAGES else mode & ~0o077
            if wanted != mode and not mode & stat.S_ISVTX:  # a sticky folder, such as /tmp, is everyone's
                path.chmod(wanted)
        except FileNotFoundError:
            pass
        except OSError as error:
            print(f"{path} could not be made private: {error.strerror}.", file=sys.stderr)


def _passage_mode(mode: int, proxy_sends_files: bool) -> int:
    """Nobody else can list the folder. A proxy runs as another user, so then others can pass through it.

    A passage that is already narrow stays as it is: an admin may have opened it to the proxy's group alone,
    and a command that runs without the server's settings must not shut the proxy out.
    """
    if mode & 0o077 in (0o010, 0o011):
        return mode
    return mode & ~0o077 | (0o011 if proxy_sends_files else 0)
