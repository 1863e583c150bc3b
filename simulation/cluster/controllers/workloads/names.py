"""Generated names, in Kubernetes' alphabet and lengths."""

from itertools import product
from zlib import crc32

from simulation.model.randomness import stream_seed

# No vowels, so that no name spells a word.
_ALPHABET = "bcdfghjklmnpqrstvwxz2456789"
_PAIRS = ["".join(pair) for pair in product(_ALPHABET, repeat=2)]
_SUFFIXES = len(_ALPHABET) ** 5
_LONGEST_PREFIX = 58
# One more than a multiple of 3, with a step that is not one: every suffix comes once in a cycle.
_MULTIPLIER = 8_868_109
_STEP = 3_032_251


class PodNames:
    """The suffixes of one owner's pods. They depend on nothing that other owners do."""

    __slots__ = ("_state",)

    def __init__(self, seed: int, stream: str) -> None:
        self._state = stream_seed(seed, f"names/{stream}") % _SUFFIXES

    def next(self, prefix: str) -> str:
        state = self._state = (self._state * _MULTIPLIER + _STEP) % _SUFFIXES
        return (
            f"{prefix[:_LONGEST_PREFIX]}{_PAIRS[state // 19_683]}"
            f"{_ALPHABET[state % 27]}{_PAIRS[state // 27 % 729]}"
        )


def revision_hash(content: bytes) -> str:
    """What stands in `pod-template-hash`: a 32-bit number, with a letter for each digit."""
    return "".join(_ALPHABET[ord(digit) % len(_ALPHABET)] for digit in str(crc32(content)))
