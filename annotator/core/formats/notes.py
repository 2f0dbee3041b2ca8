"""Warnings from a file. A fault that repeats a million times is still one line."""

from collections import Counter

from annotator.core.wording import format_count


class Notes:
    """Collects the warnings about a file, and counts the repeats of each."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._first: dict[str, str] = {}

    def add(self, text: str, count: int = 1, unit: str = "", where: str = "") -> None:
        """Note that `text` is true of `count` more of `unit`, such as "object"."""
        if count:
            self._counts[text, unit] += count
            self._first.setdefault(text, where)

    def lines(self) -> list[str]:
        lines = []
        for (text, unit), count in self._counts.items():
            details = [format_count(count, unit)] if unit else []
            if where := self._first[text]:
                details.append(f"first at {where}" if count > 1 else where)
            lines.append(f"{text} ({', '.join(details)})." if details else f"{text}.")
        return lines
