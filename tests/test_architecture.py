"""The paper's core stands alone, imports point one way, and private names stay in their part."""

import ast
import re
import subprocess
import sys
from collections import defaultdict
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
CORE = (
    "fit predict decoding metrics model corpora text settings progress framework documents errors"
)
# From the top down. A part may import from its own row and from those below.
LAYERS = [
    "__main__ __init__",
    "cli",
    "doctor own_data",
    "tagging",
    "runs",
    "devices",
    "transformer kernels sample agreement calibration",
    "vectors reports other_corpora",
    "formats recipes",
    "document_checks names type_selection",
    CORE,
    "runtime boxes",  # these replace files safely and draw mentions, and know nothing of the model
]
PAPERS_CORPORA = {"__init__", "corpus", "public", "download", "genia", "jnlpba"}
DEPTHS = {name: depth for depth, row in enumerate(LAYERS) for name in row.split()}
DEPTHS["errors"] = len(LAYERS)
PACKAGES = ("experiments", "reproduce", "deepexhaustive")
NAMED_TUPLES_NAMES = {"_asdict", "_fields", "_make", "_replace"}  # public, in spite of their look
DOTTED = re.compile(rf"({'|'.join(PACKAGES)})(\.\w*)+(:[\w.]+)?")


@cache
def sources():
    """Each file's nodes, by the parts of its path."""
    return {
        path.relative_to(ROOT).with_suffix("").parts: nodes(path.read_text(encoding="utf-8"))
        for package in PACKAGES
        for path in sorted((ROOT / package).rglob("*.py"))
        if "_vendor" not in path.parts
    }


def nodes(source):
    return list(ast.walk(ast.parse(source)))


def imports(nodes):
    """Every name that a file imports, also within functions and for type checkers."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"a relative import of {node.module}"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def named_modules(file, nodes, files):
    """The modules that a file names in strings, or as much of their names as is not computed."""
    own = ".".join(file).removesuffix(".__init__")
    variables = {"__name__": own, "__package__": ".".join(file[:-1])}

    def text(node):
        match node:
            case ast.Constant(str(value)):
                return value
            case ast.Name(name):
                return variables.get(name, "?")
            case ast.FormattedValue(value):
                return text(value)
            case ast.JoinedStr(values):
                return "".join(map(text, values))
            case ast.BinOp(left, ast.Add(), right):
                return text(left) + text(right)
        return "?"

    parts = {(package, part) for package, part, *_ in files}
    for node in nodes:
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(
            ("import_module", "__import__")
        ):
            name, package, *_ = *map(text, [*node.args, *(k.value for k in node.keywords)]), "", ""
            yield resolve_name(name, package).partition("?")[0]
        elif isinstance(node, ast.Constant) and DOTTED.fullmatch(text(node)):
            name = node.value.partition(":")[0]
            if tuple(name.split(".")[:2]) in parts:  # a logger's name need not be a module's
                yield name


def own_imports(files):
    """Pairs of the importing and the imported file, each as the parts of its path."""

    def file_of(name):
        parts = tuple(name.split("."))
        prefixes = (parts[:end] for end in range(len(parts), 0, -1))
        return next((f for p in prefixes for f in (p, (*p, "__init__")) if f in files), None)

    for file, nodes in files.items():
        named = filter(None, map(file_of, named_modules(file, nodes, files)))
        imported = map(file_of, set(imports(nodes)) - {"deepexhaustive.__version__"})
        # Within its own part, a table of modules may name those that import it.
        others = {other for other in named if other[:2] != file[:2]}
        yield from ((file, other) for other in {*imported, *others} - {None})


def imports_between_parts(files):
    """As `own_imports`, with the corpora that the paper does not use as a part of their own."""

    def placed(file):
        is_other = file[:2] == ("deepexhaustive", "corpora") and file[2] not in PAPERS_CORPORA
        return (file[0], "other_corpora", *file[2:]) if is_other else file

    return [(placed(a), placed(b)) for a, b in own_imports(files)]


def upward_imports(files):
    def depth(parts):
        return PACKAGES.index(parts[0]), DEPTHS[parts[1]] if parts[0] == "deepexhaustive" else 0

    return [(a, b) for a, b in imports_between_parts(files) if depth(b) < depth(a)]


def private_uses(files):
    """Each part, with the private names that it uses though only other parts define them."""
    defined, used = defaultdict(set), set()
    for (_, part, *_), nodes in files.items():
        protocols = (
            n
            for n in nodes
            if isinstance(n, ast.ClassDef)
            and any("Protocol" in ast.unparse(base) for base in n.bases)
        )
        declared = {node for protocol in protocols for node in ast.walk(protocol)}
        for node in set(nodes) - declared:
            match node:
                case (
                    ast.FunctionDef(name)
                    | ast.ClassDef(name)
                    | ast.Name(name, ast.Store())
                    | ast.Attribute(ast.Name("self"), name, ast.Store())
                ):
                    defined[name].add(part)
                case (
                    ast.Attribute(_, name)
                    | ast.alias(name)
                    | ast.Call(ast.Name("getattr"), [_, ast.Constant(str(name)), *_])
                ) if re.match("_[^_]", name) and name not in NAMED_TUPLES_NAMES:
                    used.add((part, name))
    return {(part, name) for part, name in used if defined[name] and part not in defined[name]}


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


def test_the_core_loads_nothing_optional():
    """No checkpoints, kernels, GPUs, transformers, fine-tuning or file formats."""
    modules = (f"deepexhaustive.{name}" for name in ("fit", "corpora.genia", "corpora.jnlpba"))
    program = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    parts = {name.split(".")[1] for name in loaded if name.startswith("deepexhaustive.")}
    assert parts == {*CORE.split(), "runtime"}
    assert not {"numba", "gensim", "tokenizers", "huggingface_hub", "rich"} & set(loaded)


def test_no_files_or_folders_import_each_other():
    assert list(circles(imports_between_parts(sources()))) == []


def test_a_circle_between_folders_is_seen_though_no_file_is_in_one():
    pairs = [("p/a/one", "p/b/one"), ("p/b/two", "p/c"), ("p/c", "p/a/two"), ("p/d", "p/a/one")]
    found = circles((a.split("/"), b.split("/")) for a, b in pairs)
    assert list(found) == [("p", {"a", "b", "c"})]


def test_imports_point_down_the_layers():
    assert upward_imports(sources()) == []


def test_no_part_uses_the_private_names_of_another():
    assert private_uses(sources()) == set()


def package_with(source):
    """A small package, in which `source` is a module of `formats`."""
    files = {
        "__init__": "",
        "tagging/tagger": "class Tagger:\n  def __init__(self): self._secret = 1\ndef _helper(): 0",
        "formats/__init__": "",
        "formats/low": source,
    }
    return {("deepexhaustive", *name.split("/")): nodes(text) for name, text in files.items()}


@pytest.mark.parametrize(
    "trick",
    [
        "def late():\n  from deepexhaustive.tagging import tagger",
        "import_module('deepexhaustive.tagging.tagger')",
        "importlib.import_module('.tagger', 'deepexhaustive.tagging')",
        "import_module('..tagging.tagger', package=__package__)",
        "import_module(f'deepexhaustive.{name}')",
        "import_module('deepexhaustive.' + name)",
        "__import__('deepexhaustive').Tagger",
        "sys.modules['deepexhaustive.tagging.tagger']",
        "HOOKS = {'draw': 'deepexhaustive.tagging.tagger:Tagger'}",
    ],
)
def test_an_upward_import_by_a_trick_is_seen(trick):
    assert upward_imports(package_with(trick))


@pytest.mark.parametrize(
    "trick",
    [
        "model._secret",
        "getattr(model, '_secret')",
        "from deepexhaustive.tagging.tagger import _helper",
        "class Model(Protocol):\n  _secret: int\nmodel._secret",
    ],
)
def test_the_use_of_a_private_name_is_seen(trick):
    assert private_uses(package_with(trick))


def test_a_parts_own_modules_and_a_librarys_names_are_no_trick():
    files = package_with("import_module(f'deepexhaustive.formats.{name}')\nspan._replace()")
    assert (upward_imports(files), private_uses(files)) == ([], set())


@pytest.mark.parametrize(
    ("library", "allowed"), [("chainer", []), ("torch", ["experiments/benchmark/pytorch.py"])]
)
def test_frameworks_are_imported_in_one_place(library, allowed):
    libraries = {file: {name.split(".")[0] for name in imports(n)} for file, n in sources().items()}
    assert [f"{'/'.join(file)}.py" for file in libraries if library in libraries[file]] == allowed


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
