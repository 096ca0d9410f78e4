"""The language of a text, which decides the rules for splitting it into sentences."""

import logging
import re

from deepexhaustive.errors import Error

log = logging.getLogger(__name__)

DEFAULT_LANGUAGE = "en"
# sentencex accepts any string as a language, and has no call that lists those it has rules for.
_WITH_RULES = (
    "am ar bg bn ca da de el en es fi fr gu hi hy it ja kk kn ml mr my nl pa pl pt ru sk ta te uk"
)


def checked_language(code: str) -> str:
    """A user's language code in the form that sentencex knows: "de" for "DE" or "de_AT"."""
    tag = re.fullmatch(r"([a-z]{2,3})(?:[-_][a-z0-9]{2,8})*", str(code).strip().lower())
    if not tag:
        raise Error(f"{code!r} is not a language code; give an ISO 639 code, such as en, de or ja")
    if tag[1] not in _WITH_RULES.split():
        log.warning(
            "the language %r has no rules of its own for splitting sentences, so those of "
            "English or of a related language are used; these have rules: %s",
            tag[1],
            _WITH_RULES,
        )
    return tag[1]
