from typing import Any

from django.db.models import TextField
from django.db.models.functions import Cast
from msgspec.json import decode


class Decoded(Cast):
    """A JSON column for `values_list` over many rows. Django takes several times as long to decode one."""

    def __init__(self, column: str) -> None:
        super().__init__(column, TextField())

    def convert_value(self, value: str | None, *_: object) -> Any:
        return None if value is None else decode(value)
