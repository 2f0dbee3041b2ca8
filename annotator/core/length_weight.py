"""A species' length-weight relationship, by FishBase's convention: W = a L^b, in grams and centimetres."""

from typing import NamedTuple

from annotator.core.errors import InputError

MIN_B, MAX_B = 1, 5
# What an animal of this length can weigh: under half of a pipefish, and several times a cube of water. An `a`
# that was fitted to millimetres or kilograms makes an ordinary fish about 0.1 g.
TRIAL_MM, MIN_TRIAL_GRAMS, MAX_TRIAL_GRAMS = 200, 0.4, 40_000


class LengthWeight(NamedTuple):
    a: float
    b: float

    def grams(self, length_mm: float) -> float:
        return float(self.a * (length_mm / 10) ** self.b)


def check_length_weight(a: float | None, b: float | None) -> None:
    """Refuse the usual slips: one without the other, swapped values, a logarithm, and other units."""
    if a is None and b is None:
        return
    if a is None or b is None:
        raise InputError("Give both a and b of the length-weight relationship, or neither.")
    if not MIN_B <= b <= MAX_B:
        raise InputError(f"b is {b:g}, but it must be from {MIN_B} to {MAX_B}. It is near 3 for most fish.")
    if not a > 0:
        raise InputError(f"a is {a:g}, but it must be above 0. Give a itself, and not its logarithm.")
    if not MIN_TRIAL_GRAMS <= (grams := LengthWeight(a, b).grams(TRIAL_MM)) <= MAX_TRIAL_GRAMS:
        raise InputError(
            f"With this a and b, a fish of {TRIAL_MM // 10} cm would weigh {grams:.3g} g. "
            "They must be for grams and centimetres, as in FishBase."
        )
