"""Imports point one way."""

import ast
import subprocess
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# From the top down. A part may import from its own row and from those below.
LAYERS = [
    "__main__ __init__",
    "cli integrations",
    "pretraining",
    "training evaluation",
    "tagger",
    "inference",
    "model",
    "vectors corpora scoring",
    "formats",
    "text tensors",
    "runtime settings framework",
    "documents",
    "errors",
]
DEPTHS = {name: depth for depth, row in enumerate(LAYERS) for name in row.split()}
PACKAGES = ("experiments", "reproduce", "deepexhaustive")
SOURCES = [
    path.relative_to(ROOT)
    for package in PACKAGES
    for path in sorted((ROOT / package).rglob("*.py"))
    if "_vendor" not in path.parts
]


def imports(path):
    """Every name that a file imports, also within functions and for type checkers."""
    for node in ast.walk(ast.parse((ROOT / path).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def own_imports():
    """Pairs of the importing and the imported file, each as the parts of its path."""
    modules = {path.with_suffix("").parts for path in SOURCES}
    for path in SOURCES:
        for name in set(imports(path)) - {"deepexhaustive.__version__"}:
            parts = tuple(name.split("."))
            candidates = (parts, (*parts, "__init__"), parts[:-1], (*parts[:-1], "__init__"))
            if imported := next(filter(modules.__contains__, candidates), None):
                yield path.with_suffix("").parts, imported


def circles(pairs):
    """Within each folder, the circles of imports among its files and its whole subfolders."""
    folders = defaultdict(lambda: defaultdict(set))
    for a, b in pairs:
        for depth, (mine, theirs) in enumerate(zip(a, b, strict=False)):
            if mine != theirs:
                folders["/".join(a[:depth])][mine].add(theirs)
                break
    for folder, graph in folders.items():
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            yield folder, set(error.args[1])


def test_no_files_or_folders_import_each_other():
    assert list(circles(own_imports())) == []


def test_a_circle_between_folders_is_seen_though_no_file_is_in_one():
    pairs = [("p/a/one", "p/b/one"), ("p/b/two", "p/c"), ("p/c", "p/a/two"), ("p/d", "p/a/one")]
    found = circles((a.split("/"), b.split("/")) for a, b in pairs)
    assert list(found) == [("p", {"a", "b", "c"})]


def test_imports_point_down_the_layers():
    def depth(parts):
        return PACKAGES.index(parts[0]), DEPTHS[parts[1]] if parts[0] == "deepexhaustive" else 0

    assert [(a, b) for a, b in own_imports() if depth(b) < depth(a)] == []


def test_nothing_imports_the_integrations():
    assert {a[1] for a, b in own_imports() if b[1] == "integrations"} <= {"integrations"}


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
