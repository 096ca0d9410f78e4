"""A program written against a release keeps working. `interface.json` may only grow."""

import inspect
import json
from importlib import import_module
from pathlib import Path

import click
import pytest

import deepexhaustive
import reproduce.__main__
from deepexhaustive import Tagger
from deepexhaustive.cli.main import main
from tests import toy

PINNED = json.loads(Path(__file__).with_name("interface.json").read_text(encoding="utf-8"))


def parameters(function):
    """Each parameter as in a signature, with a star before those that must be named."""
    return [
        "*" * (p.kind == p.KEYWORD_ONLY) + p.name + f"={p.default!r}" * (p.default is not p.empty)
        for p in inspect.signature(function).parameters.values()
        if p.name != "self"
    ]


def flags(command):
    """Arguments, flags, and each value of a flag that has a list of them."""
    for parameter in command.params:
        yield from (
            o.upper() if isinstance(parameter, click.Argument) else o for o in parameter.opts
        )
        for choice in getattr(parameter.type, "choices", ()):
            yield f"{parameter.opts[0]} {choice}"


def public(value):
    return [name for name in dir(value) if not name.startswith("_")]


def todays_interface():
    functions = {name: getattr(deepexhaustive, name) for name in deepexhaustive.__all__}
    del functions["Error"], functions["Tagger"]  # programs make neither
    functions |= {f"Tagger.{name}": getattr(Tagger, name) for name in public(Tagger)}
    report = deepexhaustive.score(toy.documents(1), toy.documents(1))
    groups = {"deepexhaustive": main, "reproduce": reproduce.__main__.main}
    return {
        "functions": {name: parameters(f) for name, f in functions.items() if callable(f)},
        "names": {
            "deepexhaustive": sorted(deepexhaustive.__all__),
            "Tagger": public(Tagger),
            "score()": public(report),
            "score().overall": [name for name in public(report.overall) if name not in dir(())],
        },
        "commands": {
            f"{program} {name}": list(flags(group.get_command(None, name)))
            for program, group in groups.items()
            for name in group.list_commands(None)
        },
    }


TODAY = todays_interface()


@pytest.mark.parametrize("name", PINNED["functions"])
def test_a_function_takes_what_it_took(name):
    then, now = PINNED["functions"][name], TODAY["functions"][name]
    by_position = [parameter for parameter in then if not parameter.startswith("*")]
    assert now[: len(by_position)] == by_position
    assert set(then) <= set(now)
    assert all("=" in added for added in set(now) - set(then))


@pytest.mark.parametrize("kind", PINNED)
def test_nothing_is_gone_and_nothing_is_added_by_accident(kind):
    assert {name: set(items) for name, items in TODAY[kind].items()} == {
        name: set(items) for name, items in PINNED[kind].items()
    }


@pytest.mark.parametrize("name", reproduce.__main__.main.commands)
def test_each_table_is_also_a_module(name):
    assert import_module(f"reproduce.{name}").main is reproduce.__main__.main.commands[name]
