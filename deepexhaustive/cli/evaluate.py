"""`deepexhaustive evaluate`."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import click

from deepexhaustive.cli import options
from deepexhaustive.documents import Document
from deepexhaustive.formats.names import ANNOTATED


@click.command()
@click.argument("gold")
@options.model_option
@click.option("--from", "format", type=click.Choice(ANNOTATED), help="The format of GOLD.")
@options.threshold_option
@options.flat_option
@click.option("--errors", is_flag=True, help="List each error.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@options.device_option
@options.engine_option
@options.threads_option
def evaluate(
    gold: str,
    model: Path | None,
    format: str | None,
    threshold: float | None,
    flat: bool,
    errors: bool,
    as_json: bool,
    device: str,
    engine: str | None,
    threads: int | None,
) -> None:
    """Tag the text of GOLD as `tag` would, and score the result against its mentions.

    Every gold mention counts, also those that the model cannot find. GOLD's G#DNA is the
    model's DNA, and so on.

    \b
    Example:
      deepexhaustive evaluate test.conll --model my-model --errors
    """
    import logging
    from collections import Counter

    from deepexhaustive.cli.reports import print_report
    from deepexhaustive.formats import read_annotated
    from deepexhaustive.inference.decoding import Overlaps
    from deepexhaustive.inference.pipeline import Pipeline
    from deepexhaustive.model.file import locate_model
    from deepexhaustive.scoring.documents import score
    from deepexhaustive.text.examples import count_too_long, to_examples, warn_about
    from deepexhaustive.text.tokens import tokenise

    log = logging.getLogger(__name__)
    documents = read_annotated(gold, format)
    pipeline = Pipeline(locate_model(model), device, engine, threads)
    saved = pipeline.saved
    documents = [_without_genias_prefix(d, saved.vocabulary.types) for d in documents]
    given = any(sentence.tokens for document in documents for sentence in document.sentences)
    documents = [tokenise(document, saved.tokeniser) for document in documents]

    skipped_mentions: Counter[str] = Counter()
    examples = to_examples(documents, saved.tokeniser, skipped_mentions)
    count_too_long(examples, saved.settings.max_region, skipped_mentions)
    warn_about(skipped_mentions, "counted as missed")
    unknown = {m.type for d in documents for m in d.mentions}.difference(saved.vocabulary.types)
    if unknown:
        log.warning("the model does not know the types %s", ", ".join(map(repr, sorted(unknown))))

    overlaps: Overlaps = "none" if flat else "nested"
    report = score(documents, pipeline.stream(documents, threshold, overlaps))
    signature = {
        "match": "exact",
        "tokens": "given" if given else saved.tokeniser,
        "model": saved.about.get("key"),
        "vectors": saved.vectors.signature,
        "seed": saved.about.get("seed"),
        "threshold": threshold or saved.settings.threshold or "argmax",
        "overlaps": overlaps,
    }
    fields = "|".join(f"{name}:{value}" for name, value in signature.items())
    print_report(report, as_json=as_json, errors=errors, signature=fields)


def _without_genias_prefix(document: Document, types: Collection[str]) -> Document:
    plain = {f"G#{type_}": type_ for type_ in types if f"G#{type_}" not in types}
    mentions = (replace(m, type=plain.get(m.type, m.type)) for m in document.mentions)
    return replace(document, mentions=tuple(mentions))
