"""What a backup's zip holds. Members are numbered or named for a model, and none is unpacked by its name."""

from msgspec import Struct

FORMAT = 1
MANIFEST = "shoalmark-backup.json"
BLOCK_BYTES = 1024**2
BACKUPS = "backups"  # the folder in storage for those made in the browser


class Heading(Struct):
    """The part of a manifest that every format has."""

    format: int
    version: str  # of Shoalmark


class TableEntry(Struct):
    columns: list[str]
    rows: int
    last_id: int


class Manifest(Heading):
    made_at: str
    tables: dict[str, TableEntry]
    files: list[str]  # names in storage
    originals: list[int]  # the videos whose originals were copied from a server folder
    migrations: dict[str, str] | None = None  # each app's last. The first release's backups do not say.


def table_member(label: str) -> str:
    return f"tables/{label}.jsonl"


def file_member(number: int) -> str:
    return f"files/{number}"


def original_member(video_id: int) -> str:
    return f"originals/{video_id}"
