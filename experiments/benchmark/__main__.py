import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from deepexhaustive import read
from deepexhaustive.cli.command import plain_messages
from deepexhaustive.cli.reports import print_table
from deepexhaustive.corpora import genia
from deepexhaustive.corpora.download import fetch
from deepexhaustive.corpora.genia import load_genia
from deepexhaustive.devices import choose_device
from deepexhaustive.recipes import load_recipe
from deepexhaustive.runs.headers import MODEL_NAME
from deepexhaustive.runs.job import Job, describe_environment, make_job
from experiments.benchmark import tagging, training, transformer
from experiments.benchmark.measuring import Figure, peak_megabytes

PARTS = ("training", "scaling", "tagging", "commands", "transformer", "fine-tuning")


def _on_cpu(job: Job, parts: tuple[str, ...], folder: Path) -> Iterator[Figure]:
    articles = read(fetch(genia.ARCHIVE), "genia")
    sentences = [example.words for example in job.data.dev]
    if "training" in parts:
        yield from training.on_cpu(job, training.warm_trainer(job, "fused"))
    if "scaling" in parts:
        yield from training.scaling(job)
    if "tagging" in parts:
        one_epoch = ["--epochs", "1", "--jobs", "1", "--device", "cpu", "--out", str(folder)]
        peak = peak_megabytes([sys.executable, "-m", "reproduce.table2", *one_epoch])
        yield Figure("Peak memory of a training run", peak, "MB", at_most=1000)
        yield from tagging.paper_model(next(folder.rglob(MODEL_NAME)), articles)
        yield from tagging.bundled_model(articles, folder)
    if "commands" in parts:
        yield from tagging.commands(articles, folder)
    if "transformer" in parts:
        yield from transformer.default_recipe(job.data, folder)
        yield from transformer.beside_onnx_runtime(sentences, folder)
    if "fine-tuning" in parts:
        yield from transformer.beside_pytorch(sentences)


@click.command()
@click.option("--device", default="cpu", show_default=True, metavar="auto|cpu|gpu[:N]")
@click.option(
    "--only", multiple=True, type=click.Choice(PARTS), help="Run only this part, on the CPU."
)
def main(device: str, only: tuple[str, ...]) -> None:
    """Measure speed and memory on GENIA. Leave the machine idle meanwhile."""
    with plain_messages(), tempfile.TemporaryDirectory() as folder:
        device, recipe = choose_device(device), load_recipe("paper")
        job = make_job(load_genia(), recipe)
        on_cpu = device == "cpu"
        rows = []
        for figure in (
            _on_cpu(job, only or PARTS, Path(folder)) if on_cpu else training.on_gpu(job, device)
        ):
            rows.append(figure.cells())
            click.echo(f"{figure.name.strip()}: {rows[-1][1]}", err=True)
        print_table(("", "Measured", "Target", ""), rows)
        environment = describe_environment("fused", device)
        click.echo(", ".join(f"{name} {value}" for name, value in environment.items()))


if __name__ == "__main__":
    main()
