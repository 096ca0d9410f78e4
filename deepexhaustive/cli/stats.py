"""`deepexhaustive stats`."""

import json
from collections import Counter
from typing import Any

import click

from deepexhaustive.cli.command import Command
from deepexhaustive.cli.options import reading_options, types_option
from deepexhaustive.cli.reports import json_option, print_table
from deepexhaustive.formats import READABLE, read_by_file

_TOTALS = ("documents", "sentences", "tokens", "mentions", "distinct", "discontinuous", "inner")


@click.command(cls=Command)
@click.argument("files", nargs=-1, required=True)
@click.option("--from", "format", type=click.Choice(READABLE), help="The files' format.")
@json_option
@reading_options
@types_option
def stats(
    files: tuple[str, ...], format: str | None, as_json: bool, types: str | None, **reading: Any
) -> None:
    """Count a corpus's types, lengths and nesting.

    FILES, which may be folders too, are counted together. Coverage is the share of mentions that
    fit within a region size. It counts the tokens that `train` reads, so "Mr." is two.

    \b
    Example:
      deepexhaustive stats train.conll
    """
    from deepexhaustive.own_data.user_corpus import UserCorpus
    from deepexhaustive.reports.corpus_statistics import describe_corpus
    from deepexhaustive.text.examples import warn_about
    from deepexhaustive.text.tokens import DEFAULT_TOKENISER
    from deepexhaustive.type_selection import parse_types

    skipped_mentions: Counter[str] = Counter()
    selection = parse_types(types)
    by_file = read_by_file(files, format, **reading).values()
    documents = [document for own in by_file for document in own]
    if selection:
        documents = list(selection.apply_to_all(documents, "the corpus"))
    has_mentions = any(document.mentions for document in documents)
    tokeniser = UserCorpus(documents).suitable_tokeniser if has_mentions else DEFAULT_TOKENISER
    counts = describe_corpus(documents, skipped_mentions, tokeniser, list(map(len, by_file)))
    warn_about(skipped_mentions)
    if as_json:
        click.echo(json.dumps(counts, indent=2))
    else:
        _print(counts)


def _print(counts: dict[str, Any]) -> None:
    totals = [(name, counts[name]) for name in _TOTALS]
    print_table(("Corpus", "Count"), [*totals, ("layers of nesting", counts["depth"])])
    if not counts["mentions"]:
        return
    for heading, key, whole in (("Type", "types", "mentions"), ("Level", "levels", "distinct")):
        shares = [(name, n, 100 * n / counts[whole]) for name, n in counts[key].items()]
        print_table((heading, "Mentions", "%"), shares)
    sizes = enumerate(zip(counts["lengths"], counts["coverage"], strict=True), 1)
    print_table(
        ("Region size", "Mentions of this length", "Coverage, %"),
        [(size, number, covered) for size, (number, covered) in sizes if number],
    )
