"""A token a row, with one or several layers of tags: CoNLL, JNLPBA, GermEval and their kin."""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise, zip_longest

from deepexhaustive.documents import Document, from_tokens
from deepexhaustive.formats.blocks import Block, read_blocks, split_by_number
from deepexhaustive.formats.common.display import one_line, quote
from deepexhaustive.formats.common.sink import Sink
from deepexhaustive.formats.common.source import Malformed, Source
from deepexhaustive.formats.tags import MAX_LAYERS, is_tag, to_layers, to_spans

_NUMBER = re.compile(r"(?:\d[\d.E+-]*)?")
_CHUNK = re.compile(r"[BIES]-(NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|UCP|NC|VC|PC)")


def read(source: Source) -> Iterator[Document]:
    """Without document markers, each sentence is a document."""
    blocks = list(read_blocks(source))
    word, first_layer = _layout(blocks[:1000], source)
    for column in range(word):
        blocks = [part for block in blocks for part in split_by_number(block, column)]
    marked = any(block.document[0] for block in blocks)
    groups = groupby(blocks, lambda block: block.document if marked else (block.line, ""))
    for number, ((_, id_), group) in enumerate(groups, 1):
        sentences = [_sentence(block, word, first_layer, source) for block in group]
        yield from_tokens(id_ or str(number), sentences)


def _layout(blocks: list[Block], source: Source) -> tuple[int, int]:
    """The column of the words, and that of the first layer of tags."""
    rows = [row for block in blocks for row in block.rows]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 2
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    first_layer = width - 1
    while first_layer > 1 and _holds_mentions(columns[first_layer - 1]):
        first_layer -= 1
    word = 0
    while word < first_layer - 1 and _is_index(columns[word]):
        word += 1
    source.notes["columns of other annotation"] += first_layer - 1 - word
    return word, first_layer


def _is_index(column: tuple[str, ...]) -> bool:
    """Whether a column numbers the rows, or names their sentences or documents."""
    numbers = sum(_NUMBER.fullmatch(field) is not None for field in column)
    return numbers > len(column) * 0.8 or sum(a == b for a, b in pairwise(column)) > len(column) / 2


def _holds_mentions(column: tuple[str, ...]) -> bool:
    """Whether a column holds tags, and not CoNLL's syntactic chunks, which look the same."""
    tags = [field for field in column if is_tag(field)]
    chunks = sum(_CHUNK.fullmatch(tag) is not None for tag in tags)
    return len(tags) > len(column) / 2 and chunks <= (len(tags) - tags.count("O")) / 2


def _sentence(
    block: Block, word: int, first_layer: int, source: Source
) -> tuple[list[str], list[tuple[int, int, str]]]:
    tags = []
    for source.line, row in enumerate(block.rows, block.line):
        # Some files stack their layers in one column: B-DNA|B-protein.
        fields = re.split(r"\t|\|(?=[BIESLU]-|O\b)", "\t".join(row[first_layer:]))
        if len(row) <= first_layer or not row[word] or not all(map(is_tag, fields)):
            shown = quote(" ".join(row))
            raise Malformed(f"expected a token, and tags from column {first_layer + 1}: {shown}")
        tags.append(fields)
    layers = zip_longest(*tags, fillvalue="O")
    return [row[word] for row in block.rows], sorted(chain(*map(to_spans, layers)))


def render(documents: Iterable[Document], sink: Sink) -> Iterator[str]:
    """IOB2, innermost layer first. Rows wait on disk until the number of layers is known."""
    from deepexhaustive.text.examples import SECOND_TYPE, to_examples, warn_about

    width = 1
    skipped_mentions: Counter[str] = Counter()
    with tempfile.TemporaryFile("w+") as waiting:
        for document in documents:
            sink.notes["document ids"] += 1
            sink.notes["scores"] += sum(m.score is not None for m in document.mentions)
            print(json.dumps([["-DOCSTART-"], [[]]]), file=waiting)
            for example in to_examples([document], skipped_mentions=skipped_mentions):
                tags, left_out = to_layers(len(example.words), example.spans)
                sink.notes[f"mentions nested over {MAX_LAYERS} deep"] += left_out
                width = max(width, *map(len, tags))
                print(json.dumps([example.words, tags]), file=waiting)
        waiting.seek(0)
        for words, tags in map(json.loads, waiting):
            rows = ([w, *t, *"O" * (width - len(t))] for w, t in zip(words, tags, strict=True))
            yield "".join("\t".join(map(one_line, row)) + "\n" for row in rows) + "\n"
    del skipped_mentions[SECOND_TYPE]  # layers hold both
    warn_about(skipped_mentions)
