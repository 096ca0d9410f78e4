"""`make demo`: train on a few nested sentences, and tag a new one."""

import re
import tempfile
from pathlib import Path

from deepexhaustive import Document, Mention, train, write
from deepexhaustive.cli.command import plain_messages

SAMPLE = Path(__file__).with_name("demo.txt")
NEW_SENTENCE = "The STAT4 promoter is silent in resting human B cells."
DEV_SENTENCES = 3  # cross-validation would be better, but takes several times as long


def parse(number: int, line: str) -> Document:
    """A document from a line such as "the [[CD4 protein] gene DNA]"."""
    text, starts, mentions = "", [], []
    for piece in re.split(r"(\[| \w+\])", line):
        if piece == "[":
            starts.append(len(text))
        elif piece.endswith("]"):
            start = starts.pop()
            mentions.append(Mention(start, len(text), piece[1:-1], text[start:]))
        else:
            text += piece
    return Document(str(number), text, tuple(mentions))


def read_sample() -> list[Document]:
    lines = SAMPLE.read_text(encoding="utf-8").splitlines()
    return [parse(number, line) for number, line in enumerate(lines) if not line.startswith("#")]


def main() -> None:
    with plain_messages(), tempfile.TemporaryDirectory() as folder:
        sample = read_sample()
        kept, dev = sample[:-DEV_SENTENCES], sample[-DEV_SENTENCES:]
        tagger = train(kept, folder, dev=dev, recipe="tuned", epochs=2, device="cpu")
        write(tagger.tag_documents([Document("new", NEW_SENTENCE)]), "-", "brackets")


if __name__ == "__main__":
    main()
