"""One token per row, and a column for each layer of tags: CoNLL, JNLPBA, HIPE and others.

`column_rows` splits lines into fields. This module groups the rows into sentences, works out what
each column contains, and writes the format.
"""

import json
import re
import tempfile
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, MutableSequence, Sequence
from functools import lru_cache
from itertools import chain, groupby, islice, pairwise
from sys import intern
from typing import NamedTuple

from deepexhaustive.documents import Document
from deepexhaustive.formats import column_rows
from deepexhaustive.formats.column_rows import Row
from deepexhaustive.formats.input_file import InputFile, Malformed, OverLimit
from deepexhaustive.formats.tags import (
    BETWEEN_STACKED_TAGS,
    FILLERS,
    TokenSentence,
    TokenSpan,
    holds_tags,
    is_typed,
    o_is_a_type,
    to_document,
    to_spans,
    types_of,
    without_type_o,
)
from deepexhaustive.formats.writing import replace_unfit, token_sentences
from deepexhaustive.runtime.display import quote

_NO_SPACE = re.compile(r"\A-\Z|\bNoSpaceAfter\b|\bSpaceAfter=No\b")


class Block(NamedTuple):
    """Rows and the line of each. `document` is the line of its marker, or 0, and its id."""

    document: tuple[int, str]
    rows: list[Row]
    lines: MutableSequence[int]


class Layout(NamedTuple):
    """The numbers, from 0, of the columns that are read, and what they show of the whole file."""

    word: int
    layers: list[int]
    numbering: list[int]  # of sentences, or of each sentence's tokens
    flags: list[int]  # that end a sentence, or say that no space follows a token
    types: set[str]
    spells_out_spaces: bool


def read(file: InputFile) -> Iterator[Document]:
    """Without document markers, each sentence is a document."""
    layout, sentences = _read_sentences(file)
    return _documents(sentences, layout, file)


def read_gold_and_predicted(file: InputFile) -> Iterator[Document]:
    """Each document twice: with the last column of tags but one, and then with the last."""
    layout, sentences = _read_sentences(file)
    if len(layout.layers) < 2:
        file.line = 0
        raise Malformed("expected a column of gold tags and then one of predicted tags")
    for column in layout.layers[:-2]:
        file.left_out[f"column {column + 1}"] += sum(len(block.rows) for block in sentences)
    sides = (_documents(sentences, layout._replace(layers=[k]), file) for k in layout.layers[-2:])
    return chain.from_iterable(zip(*sides, strict=True))


def _read_sentences(file: InputFile) -> tuple[Layout, list[Block]]:
    file.findings.expects_mentions = True
    names, blocks = read_blocks(file)
    layout = find_layout(names, blocks, file)
    _drop_bad_rows(blocks, layout, file)
    for column in layout.numbering:
        blocks = [
            part for b in blocks for part in _split_block(b, _starts_by_number(b.rows, column))
        ]
    blocks = [block for block in blocks if block.rows]
    return layout, list(_split_at_flags(blocks, layout)) if layout.flags else blocks


def _drop_bad_rows(blocks: Sequence[Block], layout: Layout, file: InputFile) -> None:
    @lru_cache(1 << 16)
    def fault(row: Row) -> str | None:
        if len(row) <= layout.word:
            return f"expected a token in column {layout.word + 1}"
        for column in layout.layers:
            field = _field(row, column)
            # A row may lack its last tags, but not all of them.
            if not (holds_tags(field) or field in FILLERS) or len(row) <= layout.layers[0]:
                return f"expected a token, and a tag such as O or B-DNA in column {column + 1}"
        return None

    for block in blocks:
        if any(map(fault, block.rows)):
            numbered = list(zip(block.lines, block.rows, strict=True))
            del block.rows[:], block.lines[:]
            for file.line, row in numbered:
                if problem := fault(row):
                    file.reject(f"{problem}: {quote(' '.join(row))}", counted=True)
                else:
                    block.rows.append(row)
                    block.lines.append(file.line)


def _starts_by_number(rows: Sequence[Row], column: int) -> list[int]:
    """The rows that start a sentence, by a column that numbers either tokens or sentences."""
    numbers = [_field(row, column) for row in rows]
    repeats = sum(b in (a, "") for a, b in pairwise(numbers))
    of_sentences = repeats >= len(numbers) / 2
    return [
        position
        for position, (a, b) in enumerate(pairwise(numbers), 1)
        if (b not in (a, "") if of_sentences else b == numbers[0] != a)
    ]


def _split_at_flags(blocks: Iterable[Block], layout: Layout) -> Iterator[Block]:
    """Split sentences at EndOfSentence flags, except where that would split a mention."""

    def is_flagged(row: Row) -> bool:
        return any("EndOfSentence" in _field(row, column) for column in layout.flags)

    def ends_sentence(pair: tuple[Row, Row]) -> bool:
        return is_flagged(pair[0]) and all(s[:2] != (0, 2) for s in _spans(pair, layout))

    joined: list[Block] = []
    for block in blocks:
        if joined and joined[-1].document == block.document and is_flagged(joined[-1].rows[-1]):
            joined[-1].rows.extend(block.rows)
            joined[-1].lines.extend(block.lines)
        else:
            joined.append(block)
    for block in joined:
        pairs = enumerate(pairwise(block.rows), 1)
        yield from _split_block(block, [start for start, pair in pairs if ends_sentence(pair)])


def _split_block(block: Block, starts: list[int]) -> Iterator[Block]:
    for start, end in pairwise([0, *starts, len(block.rows)]):
        yield Block(block.document, block.rows[start:end], block.lines[start:end])


def _documents(sentences: Sequence[Block], layout: Layout, file: InputFile) -> Iterator[Document]:
    marked = any(block.document[0] for block in sentences)
    groups = groupby(sentences, lambda block: block.document if marked else (block.lines[0], ""))
    for number, ((_, id_), group) in enumerate(groups, 1):
        yield to_document(
            id_ or str(number), (_sentence(block.rows, layout, file) for block in group)
        )


def _sentence(rows: Sequence[Row], layout: Layout, file: InputFile) -> TokenSentence:
    # Layers may agree, as coarse and fine ones do where a type has no subtypes.
    spans = without_type_o(sorted(set(_spans(rows, layout))), layout.types, file.left_out)
    unspaced = {
        number
        for column in layout.flags
        for number, row in enumerate(rows)
        if _NO_SPACE.search(_field(row, column))
    }
    words = [row[layout.word] for row in rows]
    return TokenSentence(words, spans, range(len(rows)) if layout.spells_out_spaces else unspaced)


def _spans(rows: Sequence[Row], layout: Layout) -> Iterator[TokenSpan]:
    for column in layout.layers:
        fields = (_field(row, column) for row in rows)
        yield from to_spans("O" if field in FILLERS else field for field in fields)


def _field(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


WORD_HEADING = re.compile(r"(?i)(?:token|word|form)s?")


def read_blocks(file: InputFile) -> tuple[Row, list[Block]]:
    """The columns' names, if a heading gives them, and the runs of rows between blank lines."""
    file.load()
    numbers, lines = array("I"), []
    for number, line in column_rows.lines_of_tokens(file):
        numbers.append(number)
        lines.append(intern(line))
    classified = column_rows.classify_all(lines, file)
    headings = _headings([classified[line] for line in lines[: column_rows.HEAD]], file)
    blocks: list[Block] = []
    document, ended = (0, ""), True
    for number, line in zip(numbers, lines, strict=True):
        kind, row = classified[line]
        if kind == "row" or (
            kind == "untagged" and row not in headings and column_rows.has_filler(row)
        ):
            if ended:
                blocks.append(Block(document, [], array("I")))
            blocks[-1].rows.append(row)
            blocks[-1].lines.append(number)
            ended = False
        elif kind == "document":
            document, ended = (number, row[0]), True
        elif kind == "break" or row in headings:  # files that were joined repeat their heading
            ended = True
        elif kind == "comment" or (kind == "hash" and ended):
            file.left_out["comments"] += 1
        else:
            file.line = number
            if kind == "wide":
                raise OverLimit(
                    f"a row has more than the limit of {column_rows.MAX_COLUMNS} columns"
                )
            file.reject(
                f"expected a token and a tag such as O or B-DNA, not {quote(line)}", counted=True
            )
    return headings[-1] if headings else (), blocks


def _headings(head: list[tuple[str, Row]], file: InputFile) -> list[Row]:
    """The lines of title and of column names above the first row."""
    if not (width := next((len(row) for kind, row in head if kind == "row"), 0)):
        return []
    headings: list[Row] = []
    for kind, row in head:
        if kind == "row" or (
            kind == "untagged" and len(row) == width and column_rows.has_filler(row)
        ):
            break
        if kind == "untagged" and len(headings) < column_rows.MAX_HEADINGS:
            headings.append(row)
            if not any(map(WORD_HEADING.fullmatch, row)):
                file.left_out[f"the heading {quote(' '.join(row))}"] += 1
    return headings


Column = Counter[str]  # how often each value occurs, fillers too

_ROWS_TO_SAMPLE = 20_000  # rows
_SENTENCE_HEADING = re.compile(r"(?i)sent(?:ence)?[ _-]?(?:#|id|idx|no|number)?")
_PART_OF_SPEECH = re.compile(r"-?[A-Z][A-Za-z$|.+:()-]{0,11}|[^\w\s]{1,3}")
_FLAG = re.compile(r"\b(?:EndOfSentence|NoSpaceAfter|EndOfLine|SpaceAfter=No)\b")


def find_layout(names: Row, blocks: Sequence[Block], file: InputFile) -> Layout:
    """Every column of tags is a layer, except syntactic chunks. Other columns are named in a
    warning, except numbering and parts of speech."""
    columns = column_rows.count_values(Counter(row for block in blocks for row in block.rows))
    sample = list(islice((row for block in blocks for row in block.rows), _ROWS_TO_SAMPLE))
    tagged = _tag_columns(columns)
    flags = [k for k in range(1, len(columns)) if k not in tagged and _holds_flags(columns[k])]
    others = [k for k, column in enumerate(columns) if k not in tagged + flags and _filled(column)]
    word = _word_column(names, others, tagged, sample)
    tagged = [k for k in tagged if k != word] or [max(len(columns) - 1, 1)]
    headed = [k for k, name in enumerate(names) if _SENTENCE_HEADING.fullmatch(name)]
    numbering = [
        k for k in others if (k < word or k in headed) and column_rows.is_numbering(k, sample)
    ]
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
    """The columns that mostly contain tags. One of bare B and I is a last resort."""
    tags = [Counter({f: n for f, n in column.items() if holds_tags(f)}) for column in columns]
    mostly = [k for k, found in enumerate(tags) if found.total() > _filled(columns[k]).total() / 2]
    return [k for k in mostly if any(f in "Oo" or len(f) > 2 for f in tags[k])] or mostly


def _holds_flags(column: Column) -> bool:
    """Flair writes + or - for a space after the token, and HIPE writes words."""
    return ("+" in column and set(column) <= {"+", "-"}) or any(map(_FLAG.search, column))


def _word_column(names: Row, others: list[int], tagged: list[int], sample: list[Row]) -> int:
    named = [k for k, name in enumerate(names) if WORD_HEADING.fullmatch(name) and k not in tagged]
    unnumbered = [k for k in others if not column_rows.is_numbering(k, sample)]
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
    chunked = sum(
        n for f, n in columns[k].items() if is_typed(f) and f[2:] in column_rows.CHUNK_TYPES
    )
    return (
        bool(own & {"NP", "NC"} and (speech or own & {"VP", "VC"}))
        and chunked >= 0.4 * columns[k].total()
        and not any(own & other for other in types.values())
    )


MAX_LAYERS = 50
_BREAK = "[\t-\r\x1c-\x1f\x85\u2028\u2029]"
# Besides breaks: edges that readers trim, and the start of what they take for a marker or a quote.
_UNFIT_IN_TOKEN = re.compile(
    rf"{_BREAK}|\A[\s\ufeff]| \Z|\A\Z"
    r'|\A"?-(?=DOCSTART-|X-\s)|\A"?#(?= ?(?:newdoc|\S*_id ?=))|\A"(?="""\Z)'
)
_UNFIT_IN_TYPE = re.compile(rf'{_BREAK}|{BETWEEN_STACKED_TAGS.pattern}|"\Z')


def render(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """Rows wait on disk until the number of layers is known."""

    def fit(unfit: re.Pattern[str], text: str, what: str) -> str:
        return replace_unfit(unfit, "_", text, left_out, f"unfit characters in {what}")

    width, types = 1, set[str]()
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="surrogatepass") as waiting:
        for _, sentences in token_sentences(documents, left_out):
            left_out["document ids"] += 1
            print(json.dumps([["-DOCSTART-"], [[]]]), file=waiting)
            for sentence in sentences:
                words = [fit(_UNFIT_IN_TOKEN, word, "tokens") for word in sentence.words]
                spans = [(a, b, fit(_UNFIT_IN_TYPE, t, "types")) for a, b, t in sentence.spans]
                tags, too_deep = to_layers(len(words), spans)
                left_out[f"mentions nested over {MAX_LAYERS} deep"] += too_deep
                types.update(type_ for _, _, type_ in spans)
                width = max(width, *map(len, tags))
                print(json.dumps([words, tags], ensure_ascii=False), file=waiting)
        waiting.seek(0)
        renamed = {} if o_is_a_type(types) else {"B-O": "B-O_", "I-O": "I-O_"}
        left_out["the name O in types, which became O_"] += "O" in types and bool(renamed)
        for words, tags in map(json.loads, waiting):
            if "O" in types:
                tags = [[renamed.get(tag, tag) for tag in row] for row in tags]
            rows = ([w, *t, *"O" * (width - len(t))] for w, t in zip(words, tags, strict=True))
            yield "".join("\t".join(row) + "\n" for row in rows) + "\n"


def to_layers(length: int, spans: Iterable[TokenSpan]) -> tuple[list[list[str]], int]:
    """Each token's IOB2 tags, innermost first, and the number of spans that found no layer."""
    tags: list[list[str]] = [[] for _ in range(length)]
    layers: list[bytearray] = []
    left_out = 0
    for start, end, type_ in sorted(spans, key=lambda span: (span[1] - span[0], span)):
        free = (k for k, taken in enumerate(layers) if taken.find(1, start, end) < 0)
        layer = next(free, len(layers))
        if layer == MAX_LAYERS:
            left_out += 1
            continue
        if layer == len(layers):
            layers.append(bytearray(length))
        for position in range(start, end):
            layers[layer][position] = 1
            tags[position] += ["O"] * (layer + 1 - len(tags[position]))
            tags[position][layer] = f"{'B' if position == start else 'I'}-{type_}"
    return tags, left_out
