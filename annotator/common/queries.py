"""Querysets that nearly every request starts from."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db.models import QuerySet

Arguments = ParamSpec("Arguments")
Rows = TypeVar("Rows", bound=QuerySet[Any, Any])


def built_once(build: Callable[Arguments, Rows]) -> Callable[Arguments, Rows]:
    """Keep the queryset that a function builds, and give each caller a fresh copy.

    Building a filter with subqueries costs more than running it. No row is kept, so nothing can be stale, but
    the function must depend on its arguments alone.
    """
    kept: Callable[..., Rows] = lru_cache(maxsize=256)(build)

    @wraps(build)
    def copy(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Rows:
        return kept(*args, **kwargs).all()

    return copy
