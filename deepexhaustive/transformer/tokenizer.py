"""A pretrained model's tokenizer, from `tokenizer.json` or from the older vocabulary files."""

import re
from pathlib import Path
from typing import Any

from deepexhaustive.transformer import files
from deepexhaustive.transformer.config import damaged, read_json
from deepexhaustive.transformer.hub import Pretrained

# How GPT-2 and RoBERTa cut text before they merge its bytes.
_BPE_WORDS = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_CAPITALISED = re.compile("[A-Z][a-z]+")


def load_tokenizer(pretrained: Pretrained) -> Any:
    """A `tokenizers.CompiledTokenizer` that neither pads nor truncates."""
    from tokenizers import Tokenizer

    readers = {
        files.TOKENIZER: Tokenizer.from_file,
        files.WORDPIECE_VOCABULARY: _wordpiece,
        files.BPE_VOCABULARY: _byte_pairs,
    }
    path = pretrained.folder / next(file for file in readers if file in pretrained.files)
    try:
        tokenizer = readers[path.name](path)
        tokenizer.padding = tokenizer.truncation = None
        return tokenizer.compile()
    except (ValueError, TypeError, KeyError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise damaged(path, cause) from error


def _wordpiece(path: Path) -> Any:
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    lines = path.read_text("utf-8-sig").rstrip("\n").split("\n")
    vocabulary = {line.rstrip(" "): number for number, line in enumerate(lines)}
    config = path.with_name(files.TOKENIZER_CONFIG)
    options = read_json(config) if config.is_file() else {}
    tokenizer = Tokenizer(models.WordPiece(vocabulary))
    tokenizer.normalizer = normalizers.BertNormalizer(
        handle_chinese_chars=options.get("tokenize_chinese_chars", True),
        strip_accents=options.get("strip_accents"),
        # Some cased models, BioBERT among them, do not say that they are.
        lowercase=options.get("do_lower_case", not any(map(_CAPITALISED.fullmatch, vocabulary))),
    )
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = _between(vocabulary["[CLS]"], vocabulary["[SEP]"])
    return tokenizer


def _byte_pairs(path: Path) -> Any:
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers

    vocabulary = read_json(path)
    lines = path.with_name(files.BPE_MERGES).read_text("utf-8-sig").splitlines()
    pairs = (line.split(" ") for line in lines if line and not line.startswith("#version"))
    merges = [(left, right) for left, right in pairs]
    tokenizer = Tokenizer(models.BPE(vocabulary, merges, byte_level=True))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_BPE_WORDS))
    tokenizer.post_processor = _between(vocabulary["<s>"], vocabulary["</s>"])
    return tokenizer


def _between(first: int, last: int) -> Any:
    from tokenizers import processors

    return processors.TemplateProcessing([{"ids": [first]}, {"seq": "A"}, {"ids": [last]}])
