"""Which folder holds the data, who can read it, and how a new database is made."""

import sqlite3
from contextlib import closing

import pytest

from annotator.config import environment
from annotator.config.environment import SQLITE_FILE, find_data_folder, prepare_data_folder
from tests.servers import run_command


@pytest.fixture
def places(tmp_path, monkeypatch):
    """A checkout's data folder and the per-user one. Neither exists yet."""
    for name in ("manage.py", "pyproject.toml"):
        (tmp_path / name).touch()
    monkeypatch.delenv("SHOALMARK_DATA")
    monkeypatch.setattr(environment, "SOURCE", tmp_path)
    monkeypatch.setattr(environment, "user_data_path", lambda name: tmp_path / "per-user")
    return {"checkout": tmp_path / "data", "per-user": tmp_path / "per-user"}


def fill(folder, state):
    if state == "absent":
        return
    prepare_data_folder(folder, proxy_sends_files=False)
    if state == "files":  # its database is PostgreSQL
        (folder / "media" / "playback.mp4").touch()
        return
    with closing(sqlite3.connect(folder / SQLITE_FILE)) as database:
        database.executescript("CREATE TABLE projects_project (id); CREATE TABLE projects_user (id);")
        if state == "used":
            database.executescript("INSERT INTO projects_project VALUES (1)")


@pytest.mark.parametrize(
    ("in_checkout", "per_user", "chosen", "told"),
    [
        ("absent", "absent", "checkout", False),
        ("used", "absent", "checkout", False),
        ("used", "empty", "checkout", False),
        ("absent", "used", "per-user", False),
        ("empty", "used", "per-user", False),
        ("absent", "files", "per-user", False),
        ("used", "used", "checkout", True),
    ],
)
def test_a_checkout_uses_its_own_data_but_hides_no_other(places, capsys, in_checkout, per_user, chosen, told):
    fill(places["checkout"], in_checkout)
    fill(places["per-user"], per_user)
    assert find_data_folder() == places[chosen]
    assert (str(places["per-user"]) in capsys.readouterr().err) == told


def test_a_package_uses_the_per_user_folder_and_the_setting_beats_both(places, tmp_path, monkeypatch):
    (tmp_path / "manage.py").unlink()
    assert find_data_folder() == places["per-user"]
    monkeypatch.setenv("SHOALMARK_DATA", str(tmp_path / "mine"))
    assert find_data_folder() == tmp_path / "mine"


def modes(folder, *names):
    return [(folder / name).stat().st_mode & 0o777 for name in names]


def test_a_new_installation_is_private_and_an_earlier_one_becomes_so(tmp_path):
    names = ".", "media", "media/backups", "tmp", "broker", SQLITE_FILE
    for _ in range(2):
        assert run_command(tmp_path, "consolidate", "Reef").returncode == 0
        assert modes(tmp_path / "data", *names) == [0o700] * 5 + [0o600]
        for name in names:
            (tmp_path / "data" / name).chmod(0o644 if name == SQLITE_FILE else 0o755)


@pytest.mark.parametrize(
    ("before", "proxy", "after"),
    [
        (0o755, True, 0o711),
        (0o700, True, 0o711),
        (0o710, True, 0o710),  # opened to the proxy's group alone
        (0o711, False, 0o711),  # a nightly command, run without the server's settings
        (0o775, False, 0o700),
        (0o1777, False, 0o777),
    ],
)
def test_a_proxy_can_reach_stored_files_and_nothing_else(tmp_path, before, proxy, after):
    (tmp_path / SQLITE_FILE).touch(0o644)
    tmp_path.chmod(before)
    prepare_data_folder(tmp_path, proxy_sends_files=proxy)
    assert modes(tmp_path, ".", "media") == [after, 0o711 if proxy else 0o700]
    assert modes(tmp_path, SQLITE_FILE, "media/backups") == [0o600, 0o700]


def describe(path):
    """Each table's columns, links, indexes, checks and row count, in no order and without made-up names."""
    with closing(sqlite3.connect(path)) as database:

        def rows(sql):
            return database.execute(sql).fetchall()

        return {
            table: (
                {row[1:] for row in rows(f"PRAGMA table_info({table})")},
                {row[2:] for row in rows(f"PRAGMA foreign_key_list({table})")},
                sorted(
                    (unique, partial, [str(row[2]) for row in rows(f"PRAGMA index_info('{index}')")])
                    for _, index, unique, _, partial in rows(f"PRAGMA index_list({table})")
                ),
                sql.count("CHECK"),
                rows(f"SELECT COUNT(*) FROM {table}"),
            )
            for table, sql in rows("SELECT name, sql FROM sqlite_master WHERE type = 'table'")
            if table != "sqlite_sequence"
        }


def test_a_new_database_is_the_same_as_one_that_went_through_every_migration(tmp_path):
    assert run_command(tmp_path / "replayed", "migrate").returncode == 0
    assert "nothing.zip" in run_command(tmp_path / "new", "restore", "nothing.zip").stderr  # adds no row
    assert describe(tmp_path / "new/data" / SQLITE_FILE) == describe(tmp_path / "replayed/data" / SQLITE_FILE)
