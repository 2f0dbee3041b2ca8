from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something a person gave us cannot be used. The message is one line, written for that person.

    Commands print it and exit non-zero, the API answers 400 with it, and a job fails with it.
    """


@contextmanager
def prefix_errors(label: str) -> Iterator[None]:
    """Put `label`, such as a file's name, in front of the message of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{label}: {error}") from error
