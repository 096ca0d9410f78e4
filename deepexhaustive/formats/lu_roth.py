"""Lu and Roth's lines: tokens, perhaps parts of speech, mentions ("0,2 DNA|0,1 RNA"), a blank."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice

from deepexhaustive.documents import Document, from_tokens
from deepexhaustive.formats.common.display import quote
from deepexhaustive.formats.common.mentions import checked, mention
from deepexhaustive.formats.common.sink import Sink
from deepexhaustive.formats.common.source import Malformed, Source

_MENTION = re.compile(r"[ \t]*+(\d++),(\d++)(,\d++,\d++)?[ \t]++([^\s|]++)[ \t]*+")
_MENTIONS = re.compile(rf"(?:{_MENTION.pattern}(?:\||$))++")


def looks_like_lu_roth(text: str) -> bool:
    """Whether mention lines end short blocks, and are not prose such as "1,25 dihydroxy"."""
    blocks = [block.strip().split("\n") for block in re.split(r"\n\s*\n", text)]
    found = [b[-1] for b in blocks if len(b) in (2, 3) and _MENTIONS.fullmatch(b[-1])]
    certain = any(re.search(r"[#|]|\s[A-Z]{3,}$", line) for line in found)
    return certain or len(found) >= max(2, len(blocks) / 4)


def read(source: Source) -> Iterator[Document]:
    """A document a sentence."""
    runs = groupby(enumerate(source.lines(), 1), lambda pair: bool(pair[1].strip()))
    for number, block in enumerate((run for filled, run in runs if filled), 1):
        (source.line, line), *rest = islice(block, 4)
        words = _words(line)
        document = from_tokens(str(number), [(words, ())])
        if rest and not _MENTIONS.fullmatch(rest[0][1]) and len(_words(rest[0][1])) == len(words):
            source.notes["lines of parts of speech"] += 1
            del rest[0]
        tokens, mentions = document.sentences[0].tokens, []
        for position, (source.line, line) in enumerate(rest):
            if position or not _MENTIONS.fullmatch(line):
                expected = "a blank line" if position else "mentions such as 0,2 DNA|0,1 protein"
                raise Malformed(f"expected {expected}, not {quote(line)}")
            for first, after, head, type_ in _MENTION.findall(line):
                start, end = checked(first, after, len(words), "tokens")
                fragments = [(tokens[start][0], tokens[end - 1][1])] if start < end else []
                mentions += mention(source, document.text, fragments, type_)
                source.notes["heads of mentions"] += bool(head)
        yield replace(document, mentions=tuple(mentions))


def _words(line: str) -> list[str]:
    return re.findall("[^ \t]+", line)  # a no-break space belongs to its token


def render(documents: Iterable[Document], sink: Sink) -> Iterator[str]:
    """Three lines for each sentence: its tokens, its mentions and a blank."""
    from deepexhaustive.formats.common.token_sentences import token_sentences

    for _, sentence in token_sentences(documents, sink):
        words = [re.sub(r"[ \t\r\n]", "_", word) for word in sentence.words]
        spans = [(a, b, re.sub(r"[\s|]", "_", type_)) for a, b, type_ in sentence.spans]
        sink.notes["spaces in tokens"] += words != list(sentence.words)
        sink.notes["spaces and bars in types"] += spans != list(sentence.spans)
        yield " ".join(words) + "\n" + "|".join(f"{a},{b} {t}" for a, b, t in spans) + "\n\n"
