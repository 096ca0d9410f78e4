"""Lu and Roth's lines: tokens, perhaps parts of speech, mentions ("0,2 DNA|0,1 RNA"), a blank."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice

from deepexhaustive.documents import Document, from_tokens
from deepexhaustive.formats.input_file import InputFile, Malformed
from deepexhaustive.formats.mentions import Annotation, in_characters, to_mentions, whole_number
from deepexhaustive.formats.writing import replace_unfit, token_sentences
from deepexhaustive.runtime.display import quote

_MENTION = re.compile(r"[ \t]*+(\d++),(\d++)(,\d++,\d++)?[ \t]++([^\s|]++)[ \t]*+")
_MENTIONS = re.compile(rf"(?:{_MENTION.pattern}(?:\||$))++")
_LIKE_A_MENTION = re.compile(r"\s*\d+,")
_UNFIT_IN_TOKEN = re.compile(r"[^\S\xa0]|\A[\xa0\ufeff]|\A\Z")
_UNFIT_IN_TYPE = re.compile(r"[\s|]")


def looks_like_lu_roth(text: str, has_the_suffix: bool) -> bool:
    """Whether short blocks end in mentions that fit their tokens, unlike prose's "2,3 DPG"."""
    blocks = [block.strip().split("\n") for block in re.split(r"\n\s*\n", text)]
    found = [b for b in blocks if len(b) in (2, 3) and _MENTIONS.fullmatch(b[-1])]
    if has_the_suffix and (found or "\n\n\n" in text) and max(map(len, blocks)) <= 3:
        return True
    if any(re.search(r"\w#\w|\|\d", block[-1]) for block in found):
        return True
    fitting = {b[-1] for b in found if int(_MENTION.findall(b[-1])[0][1][:9]) <= len(b[0].split())}
    return len(fitting) >= 3 and len(found) >= len(blocks) / 4


def read(file: InputFile) -> Iterator[Document]:
    """One document per sentence."""
    runs = groupby(enumerate(file.lines(), 1), lambda pair: bool(pair[1].strip()))
    for number, block in enumerate((run for filled, run in runs if filled), 1):
        with file.record():
            yield _document(str(number), list(islice(block, 4)), file)


def _document(id_: str, numbered_lines: list[tuple[int, str]], file: InputFile) -> Document:
    (file.line, line), *rest = numbered_lines
    words = _words(line)
    document = from_tokens(id_, [(words, ())])
    if rest and _is_parts_of_speech(rest[0][1], len(words), file):
        del rest[0]
    annotations = []
    for position, (file.line, line) in enumerate(rest):
        if position or not _MENTIONS.fullmatch(line):
            expected = "a blank line" if position else "mentions such as 0,2 DNA|0,1 protein"
            raise Malformed(f"expected {expected}, not {quote(line)}")
        for first, after, head, type_ in _MENTION.findall(line):
            run = whole_number(first), whole_number(after)
            annotations.append(
                Annotation(in_characters([run], document.sentences[0].tokens), type_)
            )
            file.left_out["heads of mentions"] += bool(head)
    return replace(document, mentions=to_mentions(file, document.text, annotations))


def _is_parts_of_speech(line: str, length: int, file: InputFile) -> bool:
    """Tags in capitals may differ in number from the tokens, as in the published test file."""
    if _LIKE_A_MENTION.match(line):
        return False
    tags = _words(line)
    in_capitals = sum(tag == tag.upper() for tag in tags) >= 0.8 * len(tags)
    file.left_out["lines taken for parts of speech"] += len(tags) == length and not in_capitals
    return in_capitals or len(tags) == length


def _words(line: str) -> list[str]:
    return re.findall("[^ \t]+", line)  # a no-break space belongs to its token


def render(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """Three lines for each sentence: its tokens, its mentions and a blank."""
    for _, sentences in token_sentences(documents, left_out):
        left_out["document ids"] += 1
        for sentence in sentences:
            words = (
                replace_unfit(_UNFIT_IN_TOKEN, "_", word, left_out, "white space in tokens")
                for word in sentence.words
            )
            mentions = (
                f"{start},{end} "
                + replace_unfit(_UNFIT_IN_TYPE, "_", type_, left_out, "spaces and bars in types")
                for start, end, type_ in sentence.spans
            )
            yield f"{' '.join(words)}\n{'|'.join(mentions)}\n\n"
