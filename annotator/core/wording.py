"""Wording that messages of every kind share."""


def format_count(count: int, unit: str) -> str:
    """A count with its unit, such as "1 object" or "1,200 objects"."""
    return f"{count:,} {unit}{'' if count == 1 else 's'}"
