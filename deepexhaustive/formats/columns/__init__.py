"""One token per row, and a column for each layer of tags: CoNLL, JNLPBA, HIPE and others.

`rows` cuts lines into fields, `repairs` mends irregular ones, `blocks` groups them into sentences,
and `layout` tells what each column holds.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby, pairwise

from deepexhaustive.documents import Document
from deepexhaustive.formats.columns.blocks import Block, read_blocks
from deepexhaustive.formats.columns.layout import Layout, find_layout
from deepexhaustive.formats.columns.rows import Row
from deepexhaustive.formats.display import quote
from deepexhaustive.formats.input_file import InputFile, Malformed
from deepexhaustive.formats.tags import (
    FILLERS,
    TokenSentence,
    TokenSpan,
    holds_tags,
    to_document,
    to_spans,
    without_type_o,
)

_NO_SPACE = re.compile(r"\A-\Z|\bNoSpaceAfter\b|\bSpaceAfter=No\b")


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
        blocks = [part for b in blocks for part in _cut(b, _starts_by_number(b.rows, column))]
    blocks = [block for block in blocks if block.rows]
    return layout, list(_cut_at_flags(blocks, layout)) if layout.flags else blocks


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


def _cut_at_flags(blocks: Iterable[Block], layout: Layout) -> Iterator[Block]:
    """Split sentences at EndOfSentence flags, except where that would cut a mention."""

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
        yield from _cut(block, [start for start, pair in pairs if ends_sentence(pair)])


def _cut(block: Block, starts: list[int]) -> Iterator[Block]:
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
