"""Work out what each column holds, from all the rows of a file."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from deepexhaustive.formats.columns.blocks import WORD_HEADING, Block
from deepexhaustive.formats.columns.rows import CHUNK_TYPES, Row, count_values, is_numbering
from deepexhaustive.formats.display import quote
from deepexhaustive.formats.input_file import InputFile
from deepexhaustive.formats.tags import FILLERS, holds_tags, is_typed, types_of

Column = Counter[str]  # how often each value occurs, fillers too

_SAMPLE = 20_000  # rows
_SENTENCE_HEADING = re.compile(r"(?i)sent(?:ence)?[ _-]?(?:#|id|idx|no|number)?")
_PART_OF_SPEECH = re.compile(r"-?[A-Z][A-Za-z$|.+:()-]{0,11}|[^\w\s]{1,3}")
_FLAG = re.compile(r"\b(?:EndOfSentence|NoSpaceAfter|EndOfLine|SpaceAfter=No)\b")


class Layout(NamedTuple):
    """The numbers, from 0, of the columns that are read, and what they show of the whole file."""

    word: int
    layers: list[int]
    numbering: list[int]  # of sentences, or of each sentence's tokens
    flags: list[int]  # that end a sentence, or say that no space follows a token
    types: set[str]
    spells_out_spaces: bool


def find_layout(names: Row, blocks: Sequence[Block], file: InputFile) -> Layout:
    """Every column of tags is a layer, but for syntactic chunks. Other columns are named in a
    warning, but for numbering and parts of speech."""
    columns = count_values(Counter(row for block in blocks for row in block.rows))
    sample = list(islice((row for block in blocks for row in block.rows), _SAMPLE))
    tagged = _tag_columns(columns)
    flags = [k for k in range(1, len(columns)) if k not in tagged and _holds_flags(columns[k])]
    others = [k for k, column in enumerate(columns) if k not in tagged + flags and _filled(column)]
    word = _word_column(names, others, tagged, sample)
    tagged = [k for k in tagged if k != word] or [max(len(columns) - 1, 1)]
    headed = [k for k, name in enumerate(names) if _SENTENCE_HEADING.fullmatch(name)]
    numbering = [k for k in others if (k < word or k in headed) and is_numbering(k, sample)]
    speech = [k for k in others if word < k < tagged[-1] and _holds_parts_of_speech(columns[k])]
    chunks = [k for k in tagged if len(tagged) > 1 and _holds_chunks(k, tagged, speech, columns)]
    chunks = chunks[: len(tagged) - 1]
    for k in sorted({*others, *(() if speech else chunks)} - {word, *numbering, *speech}):
        name = f" {quote(names[k])}" if len(names) == len(columns) else ""
        taken_for = ", taken for syntactic chunks" if k in chunks else ""
        file.left_out[f"column {k + 1}{name}{taken_for}"] += _filled(columns[k]).total()
    layers, words = [k for k in tagged if k not in chunks], columns[word] if columns else Counter()
    types = types_of(field for k in layers if k < len(columns) for field in columns[k])
    if not (spelled_out := _spells_out_spaces(words)):
        file.left_out["empty tokens"] += words[""]
    return Layout(word, layers, numbering, flags, types, spelled_out)


def _spells_out_spaces(words: Counter[str]) -> bool:
    """Whether tokens are single characters with the spaces among them, as in Korean corpora."""
    short = sum(count for word, count in words.items() if len(word) <= 1)
    return 0 < words[""] <= words.total() / 2 and short >= 0.9 * words.total()


def _filled(column: Column) -> Column:
    return Counter({field: count for field, count in column.items() if field not in FILLERS})


def _tag_columns(columns: Sequence[Column]) -> list[int]:
    """The columns that mostly hold tags. One of only B and I counts if no other does."""
    tags = [Counter({f: n for f, n in column.items() if holds_tags(f)}) for column in columns]
    mostly = [k for k, found in enumerate(tags) if found.total() > _filled(columns[k]).total() / 2]
    return [k for k in mostly if any(f in "Oo" or len(f) > 2 for f in tags[k])] or mostly


def _holds_flags(column: Column) -> bool:
    """Flair writes + or - for a space after the token, and HIPE writes words."""
    return ("+" in column and set(column) <= {"+", "-"}) or any(map(_FLAG.search, column))


def _word_column(names: Row, others: list[int], tagged: list[int], sample: list[Row]) -> int:
    named = [k for k, name in enumerate(names) if WORD_HEADING.fullmatch(name) and k not in tagged]
    unnumbered = [k for k in others if not is_numbering(k, sample)]
    before_tags = [k for k in others if k < max(tagged, default=0)]
    return next(iter(named or unnumbered or before_tags[-1:] or others), 0)


def _holds_parts_of_speech(column: Column) -> bool:
    fitting = sum(n for f, n in column.items() if f != "O" and _PART_OF_SPEECH.fullmatch(f))
    return fitting >= 0.8 * column.total()


def _holds_chunks(k: int, tagged: list[int], speech: list[int], columns: Sequence[Column]) -> bool:
    """Chunks have noun phrases, cover much of the text, and share no type with another column.

    Unless parts of speech come with them, they must have verb phrases too.
    """
    types = {other: types_of(columns[other]) for other in tagged}
    own = types.pop(k)
    chunked = sum(n for f, n in columns[k].items() if is_typed(f) and f[2:] in CHUNK_TYPES)
    return (
        bool(own & {"NP", "NC"} and (speech or own & {"VP", "VC"}))
        and chunked >= 0.4 * columns[k].total()
        and not any(own & other for other in types.values())
    )
