"""What every API view shares."""

import json
import re
import time
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import IO, Any

import msgspec
import numpy as np
import orjson
from django.utils import timezone
from rest_framework import parsers, renderers
from rest_framework.exceptions import ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.serializers import Serializer
from rest_framework.utils.encoders import JSONEncoder

LONGEST_WAIT_SECONDS = 30


def validate_request(serializer_class: type[Serializer], given: Any, **context: Any) -> dict[str, Any]:
    """The checked values of a request's body or query. Bad ones end the request with a 400."""
    serializer = serializer_class(data=given, context=context)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def arrival_time(request: Request) -> datetime:
    """When the request had reached the web server, which stamps it. In a crowd it then waits for a thread."""
    stamp = request.headers.get("X-Request-Start", "")
    waited = time.time() - float(stamp) if re.fullmatch(r"[0-9]+\.[0-9]+", stamp) else 0
    return timezone.now() - timedelta(seconds=min(max(waited, 0), LONGEST_WAIT_SECONDS))


def _to_json_value(value: Any) -> Any:
    if isinstance(value, np.ndarray):  # orjson writes its numbers without making a Python object of each
        return msgspec.Raw(orjson.dumps(value, np.ndarray.tolist, orjson.OPT_SERIALIZE_NUMPY))
    return "".join(value) if isinstance(value, str) else JSONEncoder().default(value)


class JSONRenderer(renderers.JSONRenderer):
    """The standard library takes ten times as long over the numbers of an outline."""

    def render(self, data: Any, accepted_media_type: Any = None, renderer_context: Any = None) -> bytes:
        return b"" if data is None else msgspec.json.encode(data, enc_hook=_to_json_value)


class ContentNegotiation(DefaultContentNegotiation):
    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> tuple[Any, str]:
        """A view with one form of answer gives it, whatever is asked for: a picture's errors are JSON too."""
        if len(renderers) == 1:
            return renderers[0], renderers[0].media_type
        return super().select_renderer(request, renderers, format_suffix)


class ApiPagination(PageNumberPagination):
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
