"""Split sentences into a transformer's subword pieces, packed without padding.

A batch of T words has P pieces in W windows. A window is a sentence between the model's two
special pieces. A sentence with too many pieces is split into several windows, which overlap.
"""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from deepexhaustive.errors import Error
from deepexhaustive.transformer import files
from deepexhaustive.transformer.files import damaged, read_json
from deepexhaustive.transformer.hub import Pretrained

BATCH_PIECES = 1024  # larger batches are no faster on a CPU
MAX_CHARACTERS = 1000  # the rest of a longer word is not read
CONTEXT = -1  # in `Pieces.words`
_REMEMBERED_WORDS = 2**16
_SURROGATE = re.compile("[\ud800-\udfff]")
_CAPITALISED = re.compile("[A-Z][a-z]+")
_CASED_SHARE = 0.02  # of a vocabulary's pieces have a capital: 31% in bert-base-cased


@dataclass(frozen=True)
class Pieces:
    """The arrays are int32, on the host.

    Attributes:
        ids: (P,) rows of the transformer's embedding table.
        offsets: (W + 1,). Window k has the pieces `offsets[k]` to `offsets[k + 1]`.
        words: (P,) the word that each piece stands for, counted through the batch. It is CONTEXT
            for a special piece, and for that of a word which is taken from another window.
    """

    ids: np.ndarray
    offsets: np.ndarray
    words: np.ndarray

    @property
    def positions(self) -> np.ndarray:
        """(P,) each piece's place in its window."""
        starts = np.repeat(self.offsets[:-1], np.diff(self.offsets))
        return np.arange(len(self.ids), dtype=np.int32) - starts


class Splitter:
    """Splits words as a model's tokenizer does. Each word gets at least one piece.

    `case` is "keep" or "lower" to overrule the tokenizer's files, or "auto" to follow them.
    """

    def __init__(self, pretrained: Pretrained, case: str = "auto") -> None:
        self.tokenizer = tokenizer = _load_tokenizer(pretrained, keep_case=case == "keep")
        self.lower = case == "lower"
        self.room = pretrained.config.positions - 2
        # The context that a window gives its outermost words, and the most pieces of one word.
        self.margin = self.room // 8

        ends = tokenizer.encode("").ids
        unknown = {tokenizer.token_to_id(name) for name in ("[UNK]", "<unk>")} - {None}
        if len(ends) != 2 or not unknown:
            raise Error(
                f"{pretrained.name}: its tokenizer lacks the special tokens of BERT and RoBERTa; "
                "use the model's original files"
            )
        (self.first, self.last), self.unknown = ends, min(unknown)
        # A SentencePiece vocabulary matches "<s>" even in plain text. There it is spelled out.
        self.spellings = {
            number: [tokenizer.token_to_id(letter) or self.unknown for letter in token.content]
            for number, token in _added_tokens(tokenizer).items()
            if token.special and number != self.unknown
        }
        self.word_pieces = lru_cache(_REMEMBERED_WORDS)(self._word_pieces)

    def split(self, sentences: Sequence[Sequence[str]]) -> Pieces:
        ids: list[int] = []
        words: list[int] = []
        offsets, words_before = [0], 0
        for sentence in sentences:
            pieces = [self.word_pieces(word[:MAX_CHARACTERS]) for word in sentence]
            for seen, taken in self._windows([0, *accumulate(map(len, pieces))]):
                ids.append(self.first)
                words.append(CONTEXT)
                for k in seen:
                    ids += pieces[k]
                    words += [words_before + k if k in taken else CONTEXT] * len(pieces[k])
                ids.append(self.last)
                words.append(CONTEXT)
                offsets.append(len(ids))
            words_before += len(sentence)
        return Pieces(*(np.array(numbers, np.int32) for numbers in (ids, offsets, words)))

    def count(self, sentence: Sequence[str]) -> int:
        """The pieces that a sentence adds to a batch."""
        return len(self.split([sentence]).ids)

    def suitable_case(self) -> str:
        """The `case` that suits the vocabulary, or "auto" if the tokenizer already suits it.

        `transformers` assumes that a BERT is uncased, so it saves BioBERT, whose files do not say,
        with a tokenizer that turns text to lower case.
        """
        pieces = [piece.lstrip("#▁") for piece in self.tokenizer.get_vocab()]
        if "Ġ" in pieces:  # byte-level pieces, in which only ASCII letters stand for themselves
            pieces = [piece for piece in (p.lstrip("Ġ") for p in pieces) if piece.isascii()]
        words = [piece for piece in pieces if piece.isalpha() and piece.lower() != piece.upper()]
        is_cased = sum(not word.islower() for word in words) > _CASED_SHARE * len(words)
        some = sorted(word for word in words if word.islower())[:100]
        lowers = all(self.word_pieces(w.capitalize()) == self.word_pieces(w) for w in some)
        if some and is_cased == lowers:
            return "keep" if is_cased else "lower"
        return "auto"

    def _word_pieces(self, word: str) -> list[int]:
        text = " " + _SURROGATE.sub("\ufffd", word)  # RoBERTa's words begin with their space
        found = _encode_as_text(self.tokenizer, text.lower() if self.lower else text)
        pieces = [piece for number in found for piece in self.spellings.get(number, [number])]
        return pieces[: self.margin] or [self.unknown]

    def _windows(self, starts: list[int]) -> Iterator[tuple[range, range]]:
        """The words that each window sees, and those that are taken from it.

        Word k has the pieces `starts[k]` to `starts[k + 1]` of its sentence.
        """
        done, words = 0, len(starts) - 1
        while done < words:
            first = bisect_left(starts, min(starts[done] - self.margin, starts[-1] - self.room))
            end = bisect_right(starts, starts[first] + self.room) - 1
            until = words if end == words else bisect_right(starts, starts[end] - self.margin) - 1
            yield range(first, end), range(done, until)
            done = until


def _load_tokenizer(pretrained: Pretrained, keep_case: bool) -> Any:
    """A tokenizer that neither pads nor truncates.

    `transformers` needs a `tokenizers` from before 1.0, whose interface differs. Both versions read
    `tokenizer.json`, so the older vocabulary files are converted to that format.
    """
    from tokenizers import Tokenizer

    names = (files.TOKENIZER, files.WORDPIECE_VOCABULARY, files.BPE_VOCABULARY)
    path = pretrained.folder / next(filter(pretrained.files.__contains__, names), files.TOKENIZER)
    try:
        if path.name == files.WORDPIECE_VOCABULARY:
            text = json.dumps(_wordpiece(path, files.TOKENIZER_CONFIG in pretrained.files))
        elif path.name == files.BPE_VOCABULARY:
            text = json.dumps(_byte_pairs(path))
        else:
            text = path.read_text("utf-8-sig")
        if keep_case:
            description = json.loads(text)
            normalizer = _without_lower_casing(description.get("normalizer"))
            text = json.dumps(description | {"normalizer": normalizer})
        tokenizer: Any = Tokenizer.from_str(text)
        if not _is_before_version_1(tokenizer):
            tokenizer.padding = tokenizer.truncation = None
            return tokenizer.compile()
    except (Error, OSError, MemoryError):
        raise
    except Exception as error:  # the older library raises no more specific class
        raise damaged(path, f"it lacks {error}" if type(error) is KeyError else error) from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return tokenizer


def _is_before_version_1(tokenizer: Any) -> bool:
    return hasattr(tokenizer, "no_padding")


def _added_tokens(tokenizer: Any) -> dict[int, Any]:
    is_older = _is_before_version_1(tokenizer)
    return tokenizer.get_added_tokens_decoder() if is_older else tokenizer.added_tokens


def _encode_as_text(tokenizer: Any, text: str) -> list[int]:
    """The text's pieces, in which a "[SEP]" is not taken for the special token."""
    option = {} if _is_before_version_1(tokenizer) else {"encode_special_tokens": True}
    return tokenizer.encode(text, add_special_tokens=False, **option).ids


def _without_lower_casing(normalizer: dict[str, Any] | None) -> dict[str, Any] | None:
    if not normalizer or normalizer["type"] == "Lowercase":
        return None
    if normalizer["type"] == "Sequence":
        parts = map(_without_lower_casing, normalizer["normalizers"])
        return normalizer | {"normalizers": list(filter(None, parts))}
    return normalizer | {"lowercase": False} if "lowercase" in normalizer else normalizer


def _wordpiece(path: Path, has_options: bool) -> dict[str, Any]:
    lines = path.read_text("utf-8-sig").rstrip("\n").split("\n")
    vocabulary = {line.rstrip(" "): number for number, line in enumerate(lines)}
    options = read_json(path.with_name(files.TOKENIZER_CONFIG)) if has_options else {}
    model = {
        "type": "WordPiece",
        "vocab": vocabulary,
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
    }
    normalizer = {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": options.get("tokenize_chinese_chars", True),
        "strip_accents": options.get("strip_accents"),
        # Some cased models, BioBERT among them, do not say that they are cased.
        "lowercase": options.get("do_lower_case", not any(map(_CAPITALISED.fullmatch, vocabulary))),
    }
    return _description(model, normalizer, {"type": "BertPreTokenizer"}, "[CLS]", "[SEP]")


def _byte_pairs(path: Path) -> dict[str, Any]:
    lines = path.with_name(files.BPE_MERGES).read_text("utf-8-sig").splitlines()
    merges = [line.split(" ") for line in lines if line and not line.startswith("#version")]
    model = {"type": "BPE", "vocab": read_json(path), "merges": merges}
    words = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    return _description(model, None, words, "<s>", "</s>")


def _description(
    model: dict[str, Any], normalizer: object, pre_tokenizer: object, first: str, last: str
) -> dict[str, Any]:
    """The content of a `tokenizer.json`."""
    ends = {"cls": [first, model["vocab"][first]], "sep": [last, model["vocab"][last]]}
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": normalizer,
        "pre_tokenizer": pre_tokenizer,
        "post_processor": {"type": "BertProcessing", **ends},
        "decoder": None,
        "model": model,
    }
