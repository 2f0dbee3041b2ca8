"""Matching a file's new species names against a long list, as an import's preview does. Names are generated.

`python -m benchmarks.names`
"""

import time
from random import Random

from annotator.core.species_names import SpeciesMatcher
from benchmarks.yardstick import speed, yardstick

NEW_NAMES, LIST_LENGTHS = 1900, (3000, 23_000)
SYLLABLES = [start + vowel for start in ("ch", "ph", "st", *"bcdglmnprstv") for vowel in "aeiou"]


def binomials(count: int, chance: Random) -> list[str]:
    """About eight species to a genus."""

    def word(ending: str) -> str:
        return "".join(chance.choices(SYLLABLES, k=chance.randint(3, 4))) + ending

    genera = [word("s").capitalize() for _ in range(count // 8 + 1)]
    return [f"{chance.choice(genera)} {word('tus')}" for _ in range(count)]


def main() -> None:
    for length in LIST_LENGTHS:
        names, began = binomials(length + NEW_NAMES, Random(0)), time.process_time()
        matcher = SpeciesMatcher(dict.fromkeys(names[:length], ()))
        for name in names[length:]:
            matcher.resolve(name)
        print(f"{NEW_NAMES:,} new names against {length:,}: {time.process_time() - began:.2f} s")
    print(f"Target: 2 s against {LIST_LENGTHS[0]:,}. {speed([yardstick() for _ in range(9)])}")


if __name__ == "__main__":
    main()
