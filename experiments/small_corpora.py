"""The small corpora in docs/training.md: `python -m experiments.small_corpora CORPUS…`.

Each sample is trained as `train` does with no options. For comparison, it is also trained by the
rules for a large corpus: under the same recipe's own settings, with a tenth held out. Both models
are scored on the corpus's whole dev set. docs/recipes.md says where the files come from.
"""

import random
import time
from pathlib import Path
from statistics import mean

import click

from deepexhaustive import evaluate, read, train
from deepexhaustive.corpora import load as load_corpus
from deepexhaustive.own_data.dev_split import hold_out
from deepexhaustive.text.examples import Example, to_examples
from experiments.fine_tuning import as_documents

RECIPES = {"litbank": "fast-transformer", "danplus": "fast-multilingual", "biored": "pretrained"}
SENTENCES, ABSTRACTS = 120, 10


def sample_and_dev(corpus: str, data: Path, seed: int) -> tuple[list[Example], list[Example]]:
    """Random abstracts of BioRED's training set or random sentences of another's, and dev data."""
    sampler = random.Random(seed)
    if corpus == "biored":
        whole = load_corpus(corpus)
        chosen = sampler.sample(sorted({example.document for example in whole.train}), ABSTRACTS)
        return [example for example in whole.train if example.document in chosen], whole.dev
    files = (next(data.glob(f"{corpus}-{split}.tsv*")) for split in ("train", "dev"))
    training, dev = (to_examples(read(file)) for file in files)
    sentences = sampler.sample(training, SENTENCES)
    return [Example(e.words, e.spans, k) for k, e in enumerate(sentences)], dev


def measure(corpus: str, rules: str, seed: int, data: Path, out: Path) -> tuple[float, ...]:
    """Dev P, R, F and calibration error, the F that `train` reports, and its CPU time."""
    sample, dev = sample_and_dev(corpus, data, seed)
    folder, started = out / f"{corpus}-{rules}-{seed}", time.process_time()
    if rules == "small":
        tagger = train(as_documents(sample), folder)
    else:
        kept, held = map(as_documents, hold_out(sample))
        tagger = train(kept, folder, dev=held, recipe=RECIPES[corpus])
    seconds = time.process_time() - started
    report = evaluate(as_documents(dev), tagger)
    found, error = report.overall, report.as_dict()["calibration_error"]
    return found.p, found.r, found.f, error, tagger.saved.about.dev["f"], seconds


@click.command(help=__doc__)
@click.argument("corpora", nargs=-1, required=True, type=click.Choice(list(RECIPES)))
@click.option("--rules", multiple=True, type=click.Choice(["small", "large"]))
@click.option("--samples", default=3, show_default=True)
@click.option("--data", type=Path, default="runs/data", show_default=True)
@click.option("--out", type=Path, default="runs/small-corpora", show_default=True)
def main(corpora: list[str], rules: list[str], samples: int, data: Path, out: Path) -> None:
    row = "P {:.1f}  R {:.1f}  F {:.1f}  ECE {:.3f}  reported F {:.1f}  {:.0f} CPU seconds".format
    for corpus in corpora:
        for each in rules or ("small", "large"):
            figures = []
            for seed in range(1, samples + 1):
                figures.append(measure(corpus, each, seed, data, out))
                click.echo(f"{corpus}, {each}, sample {seed}: {row(*figures[-1])}")
            click.echo(f"{corpus}, {each}, mean: {row(*map(mean, zip(*figures, strict=True)))}")


if __name__ == "__main__":
    main()
