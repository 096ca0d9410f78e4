"""Options that several commands share."""

from pathlib import Path

import click

device_option = click.option(
    "--device", default="auto", show_default=True, metavar="auto|cpu|gpu[:N]", help="Where to run."
)
engine_option = click.option(
    "--engine",
    type=click.Choice(["fused", "stock"]),
    help="Our kernels, or plain Chainer.  [default: fused on a CPU, stock on a GPU]",
)
threads_option = click.option(
    "--threads", type=click.IntRange(min=1), help="CPU threads; the fused engine uses one or two."
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Send the work to this Dask cluster."
)
model_option = click.option(
    "--model",
    type=click.Path(path_type=Path),
    help="A model file or a training folder.  [default: the bundled GENIA model]",
)
threshold_option = click.option(
    "--threshold",
    type=click.FloatRange(0, 1, min_open=True),
    help="The confidence that a mention needs.  [default: the model's own]",
)
flat_option = click.option("--flat", is_flag=True, help="Allow no overlaps, not even nesting.")
