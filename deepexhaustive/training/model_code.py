"""A digest of the code that decides what a training learns."""

import ast
import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# The fused kernels are not here, because they are held to this code.
SOURCES = (
    "model/network.py",
    "model/heads/*.py",
    "model/batches.py",
    "model/vocabulary.py",
    "model/weights.py",
    "training/feeding.py",
    "training/trainer.py",
)


@cache
def model_code_digest() -> str:
    """It stays the same when only comments, docstrings or the layout of lines change."""
    paths = [path for pattern in SOURCES for path in sorted(PACKAGE.glob(pattern))]
    code = "\n".join(_without_prose(path.read_bytes()) for path in paths)
    return hashlib.sha256(code.encode()).hexdigest()[:12]


def _without_prose(source: bytes) -> str:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return ast.unparse(tree)
