"""What fine-tuning keeps and what it learns: `python -m experiments.fine_tuning biored genia`.

Each case fine-tunes a bundled model on a little of its own corpus, with no flag about types. The
model is then scored on the corpus's dev set, without the documents that corrections came from.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count, groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import click

from deepexhaustive import Document, Mention, Tagger, corpora, score, train, write
from deepexhaustive.documents import from_tokens
from deepexhaustive.recipes import parse_assignments
from deepexhaustive.text.examples import Example

ABSTRACTS = 40  # of the training set
CORRECTED_SENTENCES = 10
CORRECTED_DOCUMENTS = 10  # of the dev set


class Case(NamedTuple):
    """The files to train on, the gold data to score, and a count of the errors to be corrected."""

    name: str
    files: list[list[Document]]
    gold: list[Document]
    errors: Callable[[Tagger], int] | None = None


def cases(model: Tagger, train_set: list[Example], dev_set: list[Example]) -> Iterator[Case]:
    abstracts, dev = as_documents(train_set)[:ABSTRACTS], as_documents(dev_set)
    to_correct, gold = dev[:CORRECTED_DOCUMENTS], dev[CORRECTED_DOCUMENTS:]
    (stray, _), (main, _) = Counter(m.type for d in gold for m in d.mentions).most_common(2)

    one_type = keeping(abstracts, lambda m: m.type == main)
    later = as_sentences(as_documents(train_set)[ABSTRACTS : 2 * ABSTRACTS])
    sentence = next(s for s in later if [m.type for m in s.mentions] == [stray])
    yield Case(f"Only {main}, and a file with one {stray}", [one_type, [sentence]], gold)

    both = keeping(abstracts, lambda m: m.type in (main, stray))
    k = next(k for k, document in enumerate(both) if document != one_type[k])
    mixed = [*one_type[:k], both[k], *one_type[k + 1 :]]
    yield Case(f"Only {main}, but one abstract has {stray}", [mixed], gold)

    number = count()
    tenth = keeping(abstracts, lambda m: m.type == main or next(number) % 10 == 0)
    yield Case(f"{main}, and a tenth of the other mentions", [tenth], gold)

    wrong = [s for s in as_sentences(to_correct) if errors_in([s], model)][:CORRECTED_SENTENCES]
    yield Case("Ten corrected sentences", [wrong], gold, lambda tagger: errors_in(wrong, tagger))

    # A name that is frequent in both sets is declared not to be an entity.
    sentences = as_sentences(as_documents(train_set))
    seen, unseen = (
        Counter(m.text for d in documents for m in d.mentions if m.type == stray)
        for documents in (sentences, gold)
    )
    ((name, _),) = (seen & unseen).most_common(1)
    with_name = [s for s in sentences if any(m.text == name for m in s.mentions)]
    sample = with_name[:: max(1, len(with_name) // CORRECTED_SENTENCES)][:CORRECTED_SENTENCES]
    yield Case(
        f'Ten sentences in which "{name}" is no {stray}',
        [keeping(sample, lambda m: m.text != name)],
        keeping(gold, lambda m: m.text != name),
        lambda tagger: sum(m.text == name for d in tagger.tag_documents(gold) for m in d.mentions),
    )


def as_documents(examples: Sequence[Example]) -> list[Document]:
    return [
        from_tokens(str(number), [(example.words, example.spans) for example in own])
        for number, own in groupby(examples, lambda example: example.document)
    ]


def as_sentences(documents: Sequence[Document]) -> list[Document]:
    """Each sentence as a document of its own."""
    found = []
    for document in documents:
        for k, sentence in enumerate(document.sentences):
            starts, ends = zip(*sentence.tokens, strict=True)
            spans = [
                (starts.index(m.start), ends.index(m.end) + 1, m.type)
                for m in document.mentions
                if sentence.start <= m.start < sentence.end
            ]
            found.append(from_tokens(f"{document.id}.{k}", [(document.words(sentence), spans)]))
    return found


def keeping(documents: Sequence[Document], is_kept: Callable[[Mention], bool]) -> list[Document]:
    return [replace(d, mentions=tuple(filter(is_kept, d.mentions))) for d in documents]


def errors_in(gold: list[Document], tagger: Tagger) -> int:
    """The number of missed and of spurious mentions."""
    expected, found = (
        {(d.id, m.start, m.end, m.type) for d in documents for m in d.mentions}
        for documents in (gold, tagger.tag_documents(gold))
    )
    return len(expected ^ found)


def row(name: str, tagger: Tagger, gold: list[Document], errors: str) -> str:
    result = score(gold, tagger.tag_documents(gold))
    scores = [result.by_type[type_].f for type_ in tagger.types] + [result.overall.f]
    return f"| {name} | {' | '.join(f'{f:.1f}' for f in scores)} | {errors} |"


def fine_tuned(name: str, case: Case, settings: dict[str, Any]) -> Tagger:
    with TemporaryDirectory() as folder:
        files = [Path(folder, f"{k}.jsonl") for k in range(len(case.files))]
        for documents, file in zip(case.files, files, strict=True):
            write(documents, file)
        return train(files, Path(folder, "model"), init=name, settings=settings, device="cpu")


@click.command()
@click.argument("models", nargs=-1, required=True, type=click.Choice(["biored", "genia"]))
@click.option("--case", "chosen", multiple=True, type=int, help="Run only this case, from 1 to 5.")
@click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Change a setting.")
@click.option("--verbose", is_flag=True, help="Show what `train` says.")
def main(models: list[str], chosen: list[int], assignments: list[str], verbose: bool) -> None:
    logging.basicConfig(level=logging.INFO if verbose else logging.ERROR, format="%(message)s")
    for name in models:
        model, corpus = Tagger.load(name, device="cpu"), corpora.load(name)
        print(f"| New data | {' | '.join(model.types)} | All | Errors |")
        print(f"|---|{'--:|' * (len(model.types) + 2)}")
        for number, case in enumerate(cases(model, corpus.train, corpus.dev), start=1):
            if number == 1:
                print(row(f"None: `{name}` itself", model, case.gold, ""), flush=True)
            if not chosen or number in chosen:
                tagger = fine_tuned(name, case, parse_assignments(assignments))
                errors = f"{case.errors(model)} → {case.errors(tagger)}" if case.errors else ""
                print(row(case.name, tagger, case.gold, errors), flush=True)


if __name__ == "__main__":
    main()
