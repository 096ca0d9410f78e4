"""Imports point one way."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# From the top down. A module may import from its own row and from those below.
LAYERS = [
    "experiments",
    "reproduce",
    "cli __main__",
    "training bulk",
    "tagger",
    "network diagnosis",
    "network.fused",
    "model_file batches vocabulary vectors",
    "corpora",
    "formats scoring decoding parallel",
    "examples text sentences respelling settings tensors devices framework files folders",
    "documents errors",
]
DEPTHS = {name: depth for depth, row in enumerate(LAYERS) for name in row.split()}
SOURCES = [
    path.relative_to(ROOT)
    for package in ("deepexhaustive", "reproduce", "experiments")
    for path in sorted((ROOT / package).rglob("*.py"))
    if "_vendor" not in path.parts and path != ROOT / "deepexhaustive" / "__init__.py"
]


def depth(module):
    parts = module.removeprefix("deepexhaustive.").split(".")
    return DEPTHS.get(".".join(parts[:2]), DEPTHS.get(parts[0]))


def imports(path):
    for node in ast.walk(ast.parse((ROOT / path).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_no_module_imports_from_a_layer_above_it():
    upward = [
        f"{path} imports {name}"
        for path in SOURCES
        for name in imports(path)
        if name.split(".")[0] in ("deepexhaustive", "reproduce", "experiments")
        and name != "deepexhaustive.__version__"
        # The public names are for programs outside the package.
        and (depth(name) if depth(name) is not None else DEPTHS["cli"] - 0.5)
        < depth(".".join(path.with_suffix("").parts))
    ]
    assert upward == []


@pytest.mark.parametrize(
    ("library", "allowed"), [("chainer", []), ("torch", ["experiments/benchmark/pytorch.py"])]
)
def test_frameworks_are_imported_in_one_place(library, allowed):
    users = [p for p in SOURCES if any(name.split(".")[0] == library for name in imports(p))]
    assert [path.as_posix() for path in users] == allowed


@pytest.mark.parametrize(
    ("arguments", "unneeded"),
    [
        ("deepexhaustive --help", {"numpy", "rich"}),
        ("deepexhaustive info", {"chainer", "numba", "gensim"}),
        ("reproduce.table2 --recorded", {"chainer", "numba", "gensim"}),
    ],
)
def test_light_commands_import_nothing_heavy(arguments, unneeded):
    command = [sys.executable, "-X", "importtime", "-m", *arguments.split()]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip().split(".")[0] for line in lines}
    assert "click" in imported
    assert not imported & unneeded
