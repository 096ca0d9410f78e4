"""Full stops in biomedical English that rules for general English get wrong.

Both patterns look back only a bounded distance, so that their time stays linear.
"""

from collections.abc import Iterable

import regex

_UNIT_AFTER_NUMBER = r"\d[ -]?(?:h|hr|min|sec|s|d|mo|m|mm|mM|M|L|U|V|K|C)"
_UNIT_ALONE = r"\bpH|\w/[A-Za-z]|(?:°|\bdegrees) ?[CF]"
# What a single letter can name: "kinase A." ends a sentence, while "by A. Smith" does not.
_LETTERED = (
    r"[a-z]{3,30}(?:ase|in|ine|itis|ogen)|kappa|types?|groups?|class|factor|complex|region|domain"
    r"|subunit|chain|chromosome|virus|influenza|antigen|receptor|compound|phase|stage|grade"
)
_MISSED_END = regex.compile(
    rf"\.(?<=(?:{_UNIT_AFTER_NUMBER}|{_UNIT_ALONE}|\b(?:{_LETTERED})[\s-]{{1,2}}[A-Z])\.)"
    r"(?=\s++\p{Lu}(?!\.))"
)

_TAXONOMIC = r"pv|bv|cv|sv|sp|spp|ssp|subsp|var|str|gen|nov|aff|f"
_GENERAL = r"approx|ca|resp|conc|incl|temp|vol|wt|mol|(?:[a-z]\.){1,3}[a-z]"
_GENUS = r"[A-Z]|Staph|Strep|Sch|Ps|Cl|Ae|An|Cx|Lb|Lc"
_NOT_AN_END = regex.compile(
    rf"(?<=\b(?:{_TAXONOMIC}|{_GENERAL}|{_GENUS})\.\s{{0,9}})\s*+[a-z]{{2,}}\b"  # pv. vesicatoria
    r"|(?<=\b(?:pv|bv|cv|sv|str|subsp|approx|Figs|Suppl|Eqs?)\.\s{0,9})\s*+\S"  # cv. Columbia
    r"|(?<=\b(?:sp|spp)\.\s{0,9})\s*+[A-Z]*+[ -]?\d"  # Synechocystis sp. PCC 6803
    r"|(?<=[A-Z\d]\.)[A-Z]{2}"  # the TF.VIIa complex
)


def corrected_ends(text: str, ends: Iterable[int], start: int, stop: int) -> list[int]:
    """The offsets at which sentences end within `text[start:stop]`, given general rules' `ends`."""
    kept = [end for end in ends if not _NOT_AN_END.match(text, end, stop)]
    return sorted({*kept, *(match.end() for match in _MISSED_END.finditer(text, start, stop))})
