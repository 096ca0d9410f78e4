"""Nested named entity recognition with the deep exhaustive model of Sohrab and Miwa (2018).

The names here are the whole public interface. Each is imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from deepexhaustive.documents import Document, Mention, Sentence
    from deepexhaustive.errors import Error
    from deepexhaustive.formats import read, write
    from deepexhaustive.own_data.train import train
    from deepexhaustive.reports.comparison import compare
    from deepexhaustive.reports.scorer import score
    from deepexhaustive.tagging.evaluation import evaluate
    from deepexhaustive.tagging.tagger import Tagger

__version__ = "2.0.0"
__all__ = [
    "Document",
    "Error",
    "Mention",
    "Sentence",
    "Tagger",
    "compare",
    "evaluate",
    "read",
    "score",
    "train",
    "write",
]

_HOMES = {
    "Document": "documents",
    "Error": "errors",
    "Mention": "documents",
    "Sentence": "documents",
    "Tagger": "tagging.tagger",
    "compare": "reports.comparison",
    "evaluate": "tagging.evaluation",
    "read": "formats",
    "score": "reports.scorer",
    "train": "own_data.train",
    "write": "formats",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
