"""The API's refusals. Screens show `detail` as it is, so it is one line in a person's words.

Django and its REST framework word theirs for programmers. Those are reworded here, and ours pass unchanged.
"""

import re
from collections.abc import Iterator

_REWORDED_REFUSALS = {
    r"Not found\.|No .+ matches the given query\.|Invalid page\.": (
        "That has been deleted, or belongs to a project that you are not in."
    ),
    r"Authentication credentials were not provided\.": (
        "You are not signed in. Sign in from another tab, then try again."
    ),
    r"You do not have permission to perform this action\.": "Your role does not allow this.",
    r"CSRF Failed: .*": "The server could not tell that this came from your own page. Reload the page.",
    r"Request was throttled\..*": "The server is busy. Try again in a moment.",
}

_REWORDED_FIELD_ERRORS = {
    r"Ensure this value is less than or equal to (.+)\.": "The {field} must be at most {0}.",
    r"Ensure this value is greater than or equal to (.+)\.": "The {field} must be at least {0}.",
    r"Ensure this (?:field|value) has (no more than \d+|at most \d+|at least \d+) (\w+).*": (
        "The {field} must have {0} {1}."
    ),
    r"This (?:field is required|field may not be null|field may not be blank|\w+ may not be empty)\.": (
        "Nothing was given for the {field}."
    ),
    r"A valid number is required\.": "The {field} must be a number.",
    r"A valid integer is required\.": "The {field} must be a whole number.",
    r"Date(?:time)? has wrong format\..*": "Write the date like 2024-03-31.",
    r'"(.*)" is not a valid choice\.': "The {field} cannot be “{0}”.",
    r"Invalid pk .*": "That {field} has been deleted. Choose another.",
}


def explain_refusal(detail: str) -> str:
    return _reword(detail, _REWORDED_REFUSALS) or detail


def _reword(message: str, wordings: dict[str, str], field: str = "") -> str | None:
    for pattern, wording in wordings.items():
        if found := re.fullmatch(pattern, message):
            return wording.format(*found.groups(), field=field)
    return None


def explain_field_errors(detail: object, field: str = "") -> Iterator[str]:
    """A line for each error, which names the innermost field. A place in a list is no field."""
    if isinstance(detail, dict):
        for name, inner in detail.items():
            is_field = isinstance(name, str) and name != "non_field_errors"
            yield from explain_field_errors(inner, name.replace("_", " ") if is_field else field)
    elif isinstance(detail, list):
        for inner in detail:
            yield from explain_field_errors(inner, field)
    else:
        reworded = _reword(str(detail), _REWORDED_FIELD_ERRORS, field or "request")
        yield reworded or (f"Check the {field}. {detail}" if field else str(detail))
