"""What every API view shares."""

import json
from collections.abc import Mapping
from typing import IO, Any

from rest_framework import parsers
from rest_framework.exceptions import ParseError
from rest_framework.pagination import PageNumberPagination


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


class JSONParser(parsers.JSONParser):
    """Refuses a body that is too large (DATA_UPLOAD_MAX_MEMORY_SIZE), nested too deeply or unwritable."""

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        # Django applies its size limit to `body`, and not to reads from the stream.
        getattr(stream, "body", None)
        try:
            data = super().parse(stream, media_type, parser_context)
            # 1e999 and half a surrogate pair can be read, but neither stored nor quoted in a refusal.
            json.dumps(data, ensure_ascii=False, allow_nan=False).encode()
        except RecursionError as error:
            raise ParseError("The JSON is nested too deeply.") from error
        except ValueError as error:
            raise ParseError("Give only finite numbers and valid text.") from error
        return data
