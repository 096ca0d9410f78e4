"""The `deepexhaustive` command."""

from importlib import import_module

import click

from deepexhaustive import __version__
from deepexhaustive.cli.command import plain_messages

# Each command, with the module of this package that defines it.
COMMANDS = {
    "tag": "tag",
    "train": "train",
    "pretrain": "pretrain",
    "evaluate": "reports",
    "score": "reports",
    "compare": "reports",
    "stats": "stats",
    "convert": "convert",
    "info": "reports",
    "pack": "pack",
    "vectors": "vectors",
    "doctor": "doctor",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"deepexhaustive.cli.{COMMANDS[cmd_name]}"), cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with plain_messages():  # --help and --version print from here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with plain_messages():  # and a command's own --help and usage errors from here
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="deepexhaustive")
def main() -> None:
    """Find nested named entities with the deep exhaustive model of Sohrab and Miwa (2018)."""
