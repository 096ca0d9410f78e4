"""One token per row, and a column for each layer of tags: CoNLL, JNLPBA, HIPE and others."""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise

from deepexhaustive.documents import Document
from deepexhaustive.formats.columns.blocks import Block, read_blocks
from deepexhaustive.formats.columns.layout import Layout, find_layout
from deepexhaustive.formats.columns.rows import FILLERS, Row
from deepexhaustive.formats.common.display import quote
from deepexhaustive.formats.common.input_file import InputFile, Malformed
from deepexhaustive.formats.common.losses import replaced
from deepexhaustive.formats.common.tags import MAX_LAYERS, holds_tags, to_layers, to_spans
from deepexhaustive.formats.common.tokens import TokenSentence, to_document, token_sentences

_NO_SPACE = re.compile(r"\A-\Z|\bNoSpaceAfter\b|\bSpaceAfter=No\b")
_BREAK = "[\t-\r\x1c-\x1f\x85\u2028\u2029]"
# Besides breaks: edges that readers trim, and the start of what they take for a marker or a quote.
_UNFIT_IN_TOKEN = re.compile(
    rf"{_BREAK}|\A[\s\ufeff]| \Z|\A\Z"
    r'|\A"?-(?=DOCSTART-|X-\s)|\A"?#(?= ?(?:newdoc|\S*_id ?=))|\A"(?="""\Z)'
)
# A bar before what looks like a tag would stack two layers.
_UNFIT_IN_TYPE = re.compile(rf'{_BREAK}|\|(?=[BIESLU]-|O\b)|"\Z')


def read(file: InputFile) -> Iterator[Document]:
    """Without document markers, each sentence is a document."""
    layout, sentences = _read_sentences(file)
    return _documents(sentences, layout)


def read_gold_and_predicted(file: InputFile) -> tuple[list[Document], list[Document]]:
    """As conlleval does, take the last two columns of tags for the gold and predicted ones."""
    layout, sentences = _read_sentences(file)
    if len(layout.layers) < 2:
        file.line = 0
        raise Malformed("expected a column of gold tags and then one of predicted tags")
    for column in layout.layers[:-2]:
        file.left_out[f"column {column + 1}"] += sum(len(block.rows) for block in sentences)
    gold, predicted = (layout._replace(layers=[column]) for column in layout.layers[-2:])
    return list(_documents(sentences, gold)), list(_documents(sentences, predicted))


def _read_sentences(file: InputFile) -> tuple[Layout, list[Block]]:
    names, blocks = read_blocks(file)
    layout = find_layout(names, blocks, file)
    _drop_bad_rows(blocks, layout, file)
    for column in layout.numbering:
        blocks = [part for b in blocks for part in _cut(b, _starts_by_number(b.rows, column))]
    for column in layout.flags:
        blocks = [part for b in blocks for part in _cut(b, _starts_by_flag(b.rows, column))]
    return layout, [block for block in blocks if block.rows]


def _drop_bad_rows(blocks: Sequence[Block], layout: Layout, file: InputFile) -> None:
    @lru_cache(1 << 16)
    def fault(row: Row) -> str | None:
        if len(row) <= layout.word or not row[layout.word]:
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
                    file.reject(f"{problem}: {quote(' '.join(row))}")
                else:
                    block.rows.append(row)
                    block.lines.append(file.line)


def _starts_by_number(rows: Sequence[Row], column: int) -> list[int]:
    """Spreadsheets have no blank lines: a column numbers either tokens or sentences."""
    numbers = [_field(row, column) for row in rows]
    repeats = sum(b in (a, "") for a, b in pairwise(numbers))
    of_sentences = repeats >= len(numbers) / 2
    return [
        position
        for position, (a, b) in enumerate(pairwise(numbers), 1)
        if (b not in (a, "") if of_sentences else b == numbers[0] != a)
    ]


def _starts_by_flag(rows: Sequence[Row], column: int) -> list[int]:
    return [k for k, row in enumerate(rows, 1) if "EndOfSentence" in _field(row, column)]


def _cut(block: Block, starts: list[int]) -> Iterator[Block]:
    for start, end in pairwise([0, *starts, len(block.rows)]):
        yield Block(block.document, block.rows[start:end], block.lines[start:end])


def _documents(sentences: Sequence[Block], layout: Layout) -> Iterator[Document]:
    marked = any(block.document[0] for block in sentences)
    groups = groupby(sentences, lambda block: block.document if marked else (block.lines[0], ""))
    for number, ((_, id_), group) in enumerate(groups, 1):
        yield to_document(id_ or str(number), (_sentence(block.rows, layout) for block in group))


def _sentence(rows: Sequence[Row], layout: Layout) -> TokenSentence:
    spans = [span for column in layout.layers for span in _spans(_field(r, column) for r in rows)]
    unspaced = {
        number
        for column in layout.flags
        for number, row in enumerate(rows)
        if _NO_SPACE.search(_field(row, column))
    }
    # Layers may agree, as coarse and fine ones do where a type has no subtypes.
    return TokenSentence([row[layout.word] for row in rows], sorted(set(spans)), unspaced)


def _spans(fields: Iterable[str]) -> Iterator[tuple[int, int, str]]:
    return to_spans("O" if field in FILLERS else field for field in fields)


def _field(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


def render(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """Rows wait on disk until the number of layers is known."""
    width = 1
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="surrogatepass") as waiting:
        for _, sentences in token_sentences(documents, left_out):
            left_out["document ids"] += 1
            print(json.dumps([["-DOCSTART-"], [[]]]), file=waiting)
            for sentence in sentences:
                words = [
                    replaced(_UNFIT_IN_TOKEN, "_", word, left_out, "unfit characters in tokens")
                    for word in sentence.words
                ]
                spans = [
                    (a, b, replaced(_UNFIT_IN_TYPE, "_", t, left_out, "unfit characters in types"))
                    for a, b, t in sentence.spans
                ]
                tags, too_deep = to_layers(len(words), spans)
                left_out[f"mentions nested over {MAX_LAYERS} deep"] += too_deep
                width = max(width, *map(len, tags))
                print(json.dumps([words, tags], ensure_ascii=False), file=waiting)
        waiting.seek(0)
        for words, tags in map(json.loads, waiting):
            rows = ([w, *t, *"O" * (width - len(t))] for w, t in zip(words, tags, strict=True))
            yield "".join("\t".join(row) + "\n" for row in rows) + "\n"
