"""Spell characters as ASCII corpora do, so that a model of GENIA reads "κB" as "kappaB"."""

import re
import unicodedata
from functools import lru_cache

_GREEK = re.compile(r"GREEK (?:SMALL|CAPITAL) LETTER (?:FINAL )?([A-Z]+)")
_LOOKALIKES = {
    "ß": "beta",
    "λ": "lambda",  # Unicode says "lamda"
    "Λ": "lambda",
    "±": "+/-",
    "×": "x",
    **dict.fromkeys("\u00ad\u2212\u2043", "-"),
    **dict.fromkeys("\u2018\u2019\u2032", "'"),
    **dict.fromkeys("\u201c\u201d", '"'),
    **dict.fromkeys("\u2044\u2215", "/"),
}


@lru_cache(maxsize=4096)
def in_ascii(character: str) -> str:
    """A character's usual ASCII spelling, which is empty for an accent; or else itself."""
    spelling = "".join(map(_plain, unicodedata.normalize("NFKD", character)))
    return spelling if spelling.isascii() else character


def _plain(character: str) -> str:
    if character in _LOOKALIKES:
        return _LOOKALIKES[character]
    if greek := _GREEK.fullmatch(unicodedata.name(character, "")):
        return greek[1].lower()
    return {"Pd": "-", "Mn": ""}.get(unicodedata.category(character), character)
