"""`deepexhaustive tag`."""

import logging
import select
import sys
from itertools import chain, islice
from pathlib import Path

import click

from deepexhaustive.cli import options
from deepexhaustive.errors import Error
from deepexhaustive.formats.names import READABLE, WRITABLE

log = logging.getLogger(__name__)


@click.command()
@click.argument("files", nargs=-1, type=click.Path(path_type=Path, allow_dash=True))
@options.model_option
@click.option("--from", "source_format", type=click.Choice(READABLE), help="The input's format.")
@click.option(
    "--to",
    "format",
    type=click.Choice(WRITABLE),
    help="The output's format.  [default: brackets on a terminal, otherwise jsonl]",
)
@click.option("--lines", is_flag=True, help="Take each line as one sentence and one document.")
@options.threshold_option
@options.flat_option
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    help="Write DIRECTORY/<input name>.<format> for each file, skipping those already done.",
)
@click.option(
    "--jobs", type=click.IntRange(min=1), help="Processes for --out.  [default: one for each core]"
)
@options.scheduler_option
@options.device_option
@options.engine_option
@options.threads_option
def tag(
    files: tuple[Path, ...],
    model: Path | None,
    source_format: str | None,
    format: str | None,
    lines: bool,
    threshold: float | None,
    flat: bool,
    out: Path | None,
    jobs: int | None,
    scheduler: str | None,
    device: str,
    engine: str | None,
    threads: int | None,
) -> None:
    """Find the mentions in FILES, or in standard input.

    Offsets count the characters of the untouched text. Mentions may nest but never cross.

    \b
    Examples:
      echo "IL-2 gene expression in human T cells" | deepexhaustive tag
      deepexhaustive tag paper.txt --model my-model --to html > paper.html
      deepexhaustive tag pubmed*.xml.gz --out tagged --jobs 8
    """
    from deepexhaustive.formats import refuse_overwrite, stream, write
    from deepexhaustive.inference import many_files
    from deepexhaustive.inference.decoding import Overlaps
    from deepexhaustive.model.file import SavedModel, locate_model
    from deepexhaustive.runtime.devices import available_cores, choose_device
    from deepexhaustive.runtime.files import file_digest

    if lines and source_format not in (None, "lines", "text"):
        raise Error(f"--lines reads plain text, not {source_format}")
    source_format, files = "lines" if lines else source_format, files or (Path("-"),)
    overlaps: Overlaps = "none" if flat else "nested"
    model, piped = locate_model(model), Path("-") in files

    if out is None:
        from deepexhaustive.inference.pipeline import Pipeline

        if jobs or scheduler or format == "brat":
            raise Error("--jobs, --scheduler and --to brat need --out")
        format = format or ("brackets" if sys.stdout.isatty() else "jsonl")
        refuse_overwrite(files, "-")
        if missing := [path for path in files if str(path) != "-" and not path.exists()]:
            raise Error(f"{missing[0]}: No such file or directory")
        documents = chain.from_iterable(stream(path, source_format) for path in files)
        first = list(islice(documents, 1))  # a bad file is refused before the model loads
        pipeline = Pipeline(model, device, engine, threads)
        ready = many_files.prepared(chain(first, documents), format, pipeline.saved.tokeniser)
        tagged = pipeline.stream(ready, threshold, overlaps, lambda: piped and _input_is_idle())
        write(tagged, "-", format)
        return

    if piped:
        raise Error("--out names each output after its input, so it needs FILES")
    SavedModel.load(model)  # a bad model is one error, not one for each file
    device = device if scheduler else choose_device(device)
    jobs = jobs or (available_cores() if device == "cpu" else 1)
    order = many_files.Order(
        *(model.absolute(), file_digest(model), out.absolute(), source_format, format or "jsonl"),
        *(threshold, overlaps, device, engine, threads or 1),
    )
    failed = 0
    for path, error in many_files.tag_files(order, files, jobs, scheduler):
        if error:
            failed += 1
            named = str(error) if path.name in str(error) else f"{path}: {error}"
            click.echo(f"Error: {named}", err=True)
        else:
            log.info("wrote %s", order.output(path))
    if failed:
        raise Error(f"{failed} of {len(files)} files could not be tagged")


def _input_is_idle() -> bool:
    try:
        return not select.select([sys.stdin], [], [], 0.002)[0]
    except (OSError, ValueError):  # not a kind of input that can be polled
        return False
