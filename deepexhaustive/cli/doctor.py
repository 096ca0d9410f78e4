"""`deepexhaustive doctor`."""

import click

from deepexhaustive.errors import Error


@click.command()
def doctor() -> None:
    """Check versions, BLAS, threads, GPU and data.

    Prints the fix for whatever is missing, and fails if something is broken. Having no GPU, or no
    corpus yet, is not a failure.
    """
    from deepexhaustive.runtime.doctor import examine

    sections = examine()
    everything = [finding for findings in sections.values() for finding in findings]
    width = max(len(finding.subject) for finding in everything)
    for title, findings in sections.items():
        click.secho(title, bold=True)
        for finding in findings:
            line = f"{'!' if finding.broken else ' '} {finding.subject:{width}}  {finding.state}"
            click.secho(line, fg="red" if finding.broken else None)
    if broken := [finding.subject for finding in everything if finding.broken]:
        raise Error(f"needs mending: {', '.join(broken)}")
