"""`deepexhaustive score`."""

import click

from deepexhaustive.formats.names import ANNOTATED


@click.command()
@click.argument("gold")
@click.argument("predicted")
@click.option("--from", "format", type=click.Choice(ANNOTATED), help="The format of both files.")
@click.option("--errors", is_flag=True, help="List each error.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def score(gold: str, predicted: str, format: str | None, errors: bool, as_json: bool) -> None:
    """Score any system's predictions against gold mentions.

    A mention is correct if its span and type are exact. The two files must hold the same text,
    but may differ in format, white space and document breaks.

    \b
    Example:
      deepexhaustive score test.conll predicted.jsonl --errors
    """
    from deepexhaustive.cli.reports import print_report
    from deepexhaustive.formats import read_annotated
    from deepexhaustive.scoring import documents
    from deepexhaustive.text.tokens import DEFAULT_TOKENISER

    wanted = read_annotated(gold, format)
    report = documents.score(wanted, read_annotated(predicted, format))
    given = any(sentence.tokens for document in wanted for sentence in document.sentences)
    signature = f"match:exact|tokens:{'given' if given else DEFAULT_TOKENISER}"
    print_report(report, as_json=as_json, errors=errors, signature=signature)
