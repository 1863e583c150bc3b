"""Searching names without regard to case, in every alphabet."""

import re
import unicodedata
from collections import defaultdict
from functools import cache
from typing import Any

from django.db.models import Lookup, Q
from django.db.models.lookups import Regex

# No later code point has an upper and a lower case.
_LAST_CASED = 0x1E943


def by_name_or_id(search: str, noun: str) -> Q:
    """Part of a name, or an id as it is typed: 12, #12, or with the noun, as in "Run 12"."""
    numbered = re.fullmatch(rf"\s*(?:{noun}\s*)?#?(\d{{1,18}})\s*", search, re.IGNORECASE)
    named = Q(name__icontains=search)
    return named | Q(pk=int(numbered[1])) if numbered else named


class ContainsInAnyCase(Lookup[Any]):
    """Replaces Django's `icontains`, for the API's lists and the admin's search boxes.

    SQLite knows the cases of ASCII letters only, and so does PostgreSQL in the C locale. So this
    asks for a regular expression that spells out every case of each letter.
    """

    lookup_name = "icontains"

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        # An accent may be a character of its own, as in a file name from macOS.
        forms = {unicodedata.normalize(form, self.rhs) for form in ("NFC", "NFD")} | {self.rhs}
        patterns = {*map(_pattern, forms), re.escape(self.rhs)}
        return compiler.compile(Regex(self.lhs, "|".join(sorted(patterns))))


def _pattern(text: str) -> str:
    several = sorted((key for key in _spellings() if len(key) > 1), key=len, reverse=True)
    return "".join(map(_any_case, re.findall("|".join([*several, "."]), _casefold(text), re.S)))


def _any_case(letters: str) -> str:
    """For one letter, or for several that one can stand for, as ß does for ss."""
    plain = re.escape(letters) if len(letters) == 1 else "".join(map(_any_case, letters))
    others = _spellings().get(letters)
    return f"(?:{'|'.join([plain, *others])})" if others else plain


@cache
def _spellings() -> dict[str, list[str]]:
    spellings = defaultdict(list)
    for letter in map(chr, range(_LAST_CASED + 1)):
        if (folded := _casefold(letter)) != letter:
            spellings[folded].append(letter)
    return spellings


def _casefold(text: str) -> str:
    # Turkish has an i with and without a dot in each case. Here all four are one letter.
    return text.upper().casefold().replace("i\N{COMBINING DOT ABOVE}", "i")
