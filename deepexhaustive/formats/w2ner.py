"""Write W2NER's JSON: one array, with a record for each sentence. A mention lists its tokens."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from deepexhaustive.documents import Document, Mention
from deepexhaustive.formats.common.tokens import token_sentences
from deepexhaustive.formats.jsonl.writing import json_array


def render(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    return json_array(_records(documents, left_out))


def _records(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[dict[str, Any]]:
    for _, sentences in token_sentences(map(_in_pieces, documents), left_out):
        left_out["document ids"] += 1
        pieces: dict[str, list[tuple[int, range]]] = defaultdict(list)
        found: list[list[tuple[list[int], str]]] = [[] for _ in sentences]
        for number, sentence in enumerate(sentences):
            for start, end, key in sentence.spans:
                if key.startswith(" "):
                    found[number].append(([*range(start, end)], key[1:]))
                else:
                    pieces[key].append((number, range(start, end)))
        for key, held in pieces.items():
            if held[0][0] == held[-1][0]:
                tokens = sorted({token for _, run in held for token in run})
                found[held[0][0]].append((tokens, key.partition(" ")[2]))
            else:
                left_out["discontinuous mentions across a sentence break"] += 1
        for sentence, mentions in zip(sentences, found, strict=True):
            ner = [{"index": tokens, "type": type_} for tokens, type_ in sorted(mentions)]
            yield {"sentence": sentence.words, "ner": ner}


def _in_pieces(document: Document) -> Document:
    """Make each fragment a mention, so that it is aligned with tokens like any other.

    Each type gains a space in front and, before that, its mention's number if it has fragments.
    """
    mentions: list[Mention] = []
    for number, whole in enumerate(document.mentions):
        pieces = [Mention(a, b, f"{number} {whole.type}") for a, b in whole.fragments]
        mentions += pieces or [replace(whole, type=f" {whole.type}")]
    return replace(document, mentions=tuple(mentions))
