"""Sentence splitting: at line breaks that are not mere wrapping, and where sentencex says.

For English, two patterns correct its rules on biomedical abbreviations. They look back only a
bounded distance, so that their time stays linear.
"""

import re
from collections.abc import Iterable, Iterator

import regex
import sentencex

_LINE = re.compile(r"[^\r\n\f\u2029]*+(?:\r\n?|[\n\f\u2029]|\Z)")
_WRAPPING_WIDTHS = range(25, 133)
# sentencex never ends a sentence inside quotes or brackets. Short windows limit the harm that a
# stray one does, and keep its time linear.
_WINDOW, _CONTEXT = 3000, 100
# It also refuses halves of surrogate pairs, and can crash on a no-break space before a full stop.
_HIDDEN = re.compile(r"[^\S ]|[\ud800-\udfff]")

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


def sentence_ends(text: str, language: str) -> Iterator[int]:
    """The offset after each sentence, in rising order. The last is the length of the text."""
    start = 0
    for end in _passage_ends(text):
        ends = _ends_within(text, start, end, language)
        yield from _corrected_ends(text, ends, start, end) if language == "en" else ends
        yield end
        start = end


def _passage_ends(text: str) -> Iterator[int]:
    previous = ""
    for match in _LINE.finditer(text):
        line = match[0].strip()
        if previous and not _runs_on(previous, line):
            yield match.start()
        previous = line


def _runs_on(line: str, following: str) -> bool:
    """Whether the line break is only wrapping: lower case follows, or the line was full."""
    if not following:
        return False
    if following[0].islower() or line.endswith((",", "-")):
        return True
    needed = len(line) + 1 + len(following.partition(" ")[0])
    width = max(len(line), len(following), _WRAPPING_WIDTHS[0])
    return width in _WRAPPING_WIDTHS and needed >= 0.75 * width


def _ends_within(text: str, start: int, end: int, language: str) -> Iterator[int]:
    while start < end:
        stop = min(start + _WINDOW, end)
        settled = stop if stop == end else stop - _CONTEXT
        window = _HIDDEN.sub(" ", text[start:stop])
        position, found = 0, []
        for piece in sentencex.segment(language, window)[:-1]:
            position = window.index(piece, position) + len(piece)
            if 0 < position <= settled - start:
                found.append(start + position)
        yield from found
        start = found[-1] if found and stop < end else settled


def _corrected_ends(text: str, ends: Iterable[int], start: int, stop: int) -> list[int]:
    """The offsets at which sentences end within `text[start:stop]`, given general rules' `ends`."""
    kept = [end for end in ends if not _NOT_AN_END.match(text, end, stop)]
    return sorted({*kept, *(match.end() for match in _MISSED_END.finditer(text, start, stop))})
