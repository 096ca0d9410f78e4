"""`deepexhaustive doctor`."""

import click

from deepexhaustive.cli.command import Command
from deepexhaustive.errors import Error, printable


@click.command(cls=Command)
@click.option(
    "--gpu",
    type=click.IntRange(min=0),
    is_flag=False,
    flag_value=0,
    metavar="[N]",
    help="Test and time GPU N, or the first, for a report.",
)
def doctor(gpu: int | None) -> None:
    """Check versions, BLAS, threads, GPU and data.

    Prints the fix for whatever is missing, and fails if something is broken. Having no corpus yet
    is not a failure, nor is having no GPU, unless you give --gpu.
    """
    from deepexhaustive.corpora import check_files
    from deepexhaustive.doctor import Finding, examine

    sections = examine(gpu or 0)
    if gpu is not None:
        from deepexhaustive.doctor.gpu import examine_gpu

        del sections["Data"]
        sections["GPU"] = list(examine_gpu(gpu))
    else:
        sections["Data"] += [Finding(*row) for row in check_files()]
    everything = [finding for findings in sections.values() for finding in findings]
    width = max(len(finding.subject) for finding in everything)
    for title, findings in sections.items():
        click.secho(title, bold=True)
        for finding in findings:
            line = f"{'!' if finding.broken else ' '} {finding.subject:{width}}  {finding.state}"
            click.secho(printable(line), fg="red" if finding.broken else None)
    if broken := [finding.subject for finding in everything if finding.broken]:
        raise Error(f"needs mending: {', '.join(broken)}")
