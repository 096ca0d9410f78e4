"""Corpora as training, dev and test sentences: the built-in ones, and a user's own.

A built-in corpus is a module that defines `CORPUS`, and a line of `MODULES`.
"""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING

from deepexhaustive.errors import Error

if TYPE_CHECKING:
    from deepexhaustive.corpora.corpus import Corpus
    from deepexhaustive.corpora.public import PublicCorpus

MODULES = {
    "genia": "deepexhaustive.corpora.genia",
    "jnlpba": "deepexhaustive.corpora.jnlpba",
    "genia-lu-roth": "deepexhaustive.corpora.genia_lu_roth",
    "genia-shen": "deepexhaustive.corpora.genia_shen",
    "biored": "deepexhaustive.corpora.biored",
    "biored-relatives": "deepexhaustive.corpora.biored_relatives",
}


def load(name: str) -> "Corpus":
    """A built-in corpus, whose files are downloaded if this machine lacks them."""
    return definition(name).load()


def definition(name: str) -> "PublicCorpus":
    """The `PublicCorpus` of a built-in corpus's name, in any letter case."""
    if name.lower() not in MODULES:
        raise Error(f"no corpus is called {name!r}; choose from {', '.join(MODULES)}")
    found: PublicCorpus = import_module(MODULES[name.lower()]).CORPUS
    return found


def is_flat(name: str) -> bool:
    """Whether a corpus never nests mentions; false for one that is not built in.

    `name` may be a record's `data`, such as "JNLPBA#0123456789ab".
    """
    name = name.partition("#")[0].lower()
    return name in MODULES and definition(name).flat


def check_files() -> Iterator[tuple[str, str, bool]]:
    """Each corpus file's name, where it is or how to get it, and whether it is in a bad state."""
    from deepexhaustive.corpora.download import whereabouts

    archives = {key: file for name in MODULES for key, file in definition(name).archives.items()}
    for key, archive in archives.items():
        try:
            yield key, whereabouts(archive), False
        except (Error, OSError) as error:
            yield key, str(error), True
