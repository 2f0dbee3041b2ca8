"""Latitudes and longitudes, as field sheets and GPS units write them."""

import re

from annotator.core.errors import InputError

_AXES = {"latitude": ("NS", 90), "longitude": ("EW", 180)}
_NUMBER = r"\d{1,3}(?:\.\d+)?(?:E[-+]\d\d?)?"
_ANGLE = re.compile(rf"([NSEW]?) ?([-+]?) ?({_NUMBER})(?: ({_NUMBER}))?(?: ({_NUMBER}))? ?([NSEW]?)")
_MARKS = re.compile(r"[\s°º˚'′’‘\"″”:]+")
_PAIRS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"([^NS]+[NS])[\s,;/]*([^EW]+[EW])",
        r"([NS][^EW]+?)[\s,;/]*([EW].+)",
        r"(.+?)(?:;|, |/)(.+)",
        r"([-+−]?\d+\.\d+)°?[\s,]+([-+−]?\d+\.\d+)°?",
    )
]


def degrees(text: str, axis: str) -> float:
    """Read a latitude or a longitude as decimal degrees.

    No angle reaches a thousand, so a comma can only be a decimal mark.
    """
    letters, limit = _AXES[axis]

    def refusal(cause: str) -> InputError:
        example = f"-33.865, 33.865 {letters[1]} or 33° 51.9' {letters[1]}"
        return InputError(f"the {axis} is '{text[:40]}', {cause}; write it like {example}")

    plain = re.sub("[−–]", "-", text.upper().replace(",", "."))
    if not (angle := _ANGLE.fullmatch(_MARKS.sub(" ", plain).strip())):
        raise refusal("which is not an angle")
    before, sign, *given, after = angle.groups("")
    parts, letter = [float(part) for part in given if part], before + after
    if letter not in ("", *letters):
        raise refusal(f"and its letter is not {letters[0]} or {letters[1]}")
    if sign and letter and (sign == "-") != (letter == letters[1]):
        raise refusal("whose sign and letter disagree")
    if any(part >= 60 for part in parts[1:]) or not all(part.is_integer() for part in parts[:-1]):
        raise refusal("which is not degrees, minutes and seconds")
    value = sum(part / 60**place for place, part in enumerate(parts))
    if value > limit:
        raise refusal(f"which is beyond {limit}°")
    value = round(value, 7) if parts[1:] else value
    return -value if sign == "-" or letter == letters[1] else value


def halves(position: str) -> tuple[str, str]:
    """Split a cell that holds both into the latitude and the longitude."""
    for pattern in _PAIRS:
        if pair := pattern.fullmatch(position):
            return pair[1], pair[2]
    raise InputError(f"the position is '{position[:40]}'; write the latitude first, like -33.865; 151.21")
