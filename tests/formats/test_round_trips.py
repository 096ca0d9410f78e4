"""Whatever we write, we read back: the same mentions, with a warning if a sign was replaced."""

import random
import re

import pyarrow.parquet as pq
import pytest

from deepexhaustive.documents import Document, Mention, Sentence
from deepexhaustive.formats import READABLE, WRITABLE, read, write
from deepexhaustive.formats.registry import SUFFIXES

WORDS = ["Tbx5", "O", "I", "B-x", "7", "0,1", "#", "_", "-", "+", '"', ",", ";", "|", "µ", "😀"]
WORDS += ["<s>", "{", "NN", "1|t|", "EndOfSentence", "###a", "x-B", "a/O"]
TYPES = ["x", "y-z", "NP", "PC", "7", "G#é", "a,b", "I/O"]
# What some formats cannot hold.
ODD_WORDS = ["a\x1cb", "\ud800", "\ud83d\ude00", "\ufeffa", "a\0", "a b", "a\xa0b", "a\x85b"]
ODD_WORDS += ["#newdoc", '""""', "-DOCSTART-"]
ODD_TYPES = ["a|B-c", "c,B-d", "d e", "e\tf", "f\ng", 'g"', "\ud800", " h", "O"]
REPLACED = "surrogate|in tokens|in types|around types"


def random_document(rng, id_, odd):
    words, types = WORDS + ODD_WORDS * odd, TYPES + ODD_TYPES * odd
    text, sentences, spans = "", [], set()
    for _ in range(rng.randint(1, 2)):
        tokens = []
        for word in rng.choices(words, k=rng.randint(1, 5)):
            tokens.append((len(text), len(text) + len(word)))
            text += word + rng.choice([" ", " ", "\n", "\r\n", "\t", " \n"] if odd else " ")
        sentences.append(Sentence(tokens[0][0], tokens[-1][1], tuple(tokens)))
        for _ in range(rng.randint(0, 3)):
            first, last = sorted(rng.choices(tokens, k=2))
            spans.add((first[0], last[1], rng.choice(types)))
    mentions = tuple(Mention(a, b, type_, text[a:b]) for a, b, type_ in sorted(spans))
    return Document(id_, text, mentions, tuple(sentences))


def essence(documents, kept):
    """The text and each mention's place and type, counted in the characters that `kept` matches."""

    def reduced(text):
        return "".join(re.findall(kept, text))

    text, mentions = "", []
    for document in documents:
        for m in document.mentions:
            start, end = (len(text + reduced(document.text[:at])) for at in (m.start, m.end))
            mentions.append((start, end, reduced(m.type), m.fragments))
        text += reduced(document.text)
    return text, sorted(mentions)


@pytest.mark.parametrize("format", WRITABLE)
def test_every_writer(tmp_path, caplog, format):
    rng = random.Random(format)
    for trial in range(100):
        odd = trial % 2
        documents = [random_document(rng, str(n), odd) for n in range(rng.randint(1, 3))]
        caplog.clear()
        write(documents, path := tmp_path / f"{trial}{SUFFIXES[format]}", format)
        if format == "parquet":  # it holds the mentions without their texts
            assert pq.read_metadata(path).num_rows == sum(len(d.mentions) for d in documents)
            continue
        if format not in READABLE:
            assert not re.search("[\0-\x08\x1b-\x1f]", path.read_text(encoding="utf-8"))
            continue
        warned = re.search(REPLACED, caplog.text)
        caplog.clear()
        back = read(path)
        # Whatever is replaced, every letter and digit stays, and every mention stays on them.
        assert essence(back, r"[^\W_]") == essence(documents, r"[^\W_]"), documents
        assert essence(back, r"\S") == essence(documents, r"\S") or (odd and warned), documents
        assert not caplog.messages, documents


def test_brat_s_quotes_equal_the_text(tmp_path):
    """brat refuses a mention unless its fragments, joined by spaces, are its quote."""
    rng = random.Random(0)
    write([random_document(rng, str(n), odd=True) for n in range(100)], tmp_path, "brat")
    lines = [(path, x) for path in tmp_path.glob("*.ann") for x in path.read_text().splitlines()]
    assert any(";" in line.split("\t")[1] for _, line in lines)
    for path, line in lines:
        text = path.with_suffix(".txt").read_bytes().decode()
        _, place, quoted = line.split("\t", 2)
        pieces = (map(int, piece.split()) for piece in place.split(" ", 1)[1].split(";"))
        assert quoted == " ".join(text[start:end] for start, end in pieces)


def test_w2ner_holds_discontinuous_mentions(tmp_path):
    mention = Mention(0, 13, "c", "B cells", None, ((0, 1), (8, 13)))
    write([Document("1", "B and T cells", (mention,))], tmp_path / "a", "w2ner")
    assert read(tmp_path / "a")[0].mentions == (mention,)
