"""The built-in corpora, as training, dev and test sentences.

To add one, define a `PublicCorpus` called `CORPUS` in a module, and list that module in `MODULES`.
One with another name is listed as "module:NAME".
"""

from collections.abc import Iterator
from importlib import import_module
from itertools import groupby
from typing import TYPE_CHECKING

from deepexhaustive.errors import Error

if TYPE_CHECKING:
    from deepexhaustive.corpora.corpus import Corpus
    from deepexhaustive.corpora.public import PublicCorpus

MODULES = {
    "genia": "deepexhaustive.corpora.genia",
    "jnlpba": "deepexhaustive.corpora.jnlpba",
    "genia-lu-roth": "deepexhaustive.corpora.genia_versions:LU_ROTH",
    "genia-shen": "deepexhaustive.corpora.genia_versions:SHEN",
    "biored": "deepexhaustive.corpora.biored",
    "biored-relatives": "deepexhaustive.corpora.biored:WITH_RELATIVES",
    "biored-pubtator": "deepexhaustive.corpora.biored_pubtator",
    "biored-augmented": "deepexhaustive.corpora.biored_pubtator:SECOND_STAGE",
}


def load(name: str) -> "Corpus":
    """A built-in corpus, whose files are downloaded if this machine lacks them."""
    return definition(name).load()


def definition(name: str) -> "PublicCorpus":
    """The `PublicCorpus` of a built-in corpus's name, in any letter case."""
    if name.lower() not in MODULES:
        raise Error(f"no corpus is called {name!r}; choose from {', '.join(MODULES)}")
    module, _, attribute = MODULES[name.lower()].partition(":")
    found: PublicCorpus = getattr(import_module(module), attribute or "CORPUS")
    return found


def is_flat(name: str) -> bool:
    """Whether a corpus never nests mentions; false for one that is not built in.

    `name` may be a record's `data`, such as "JNLPBA#0123456789ab".
    """
    name = name.partition("#")[0].lower()
    return name in MODULES and definition(name).flat


def check_files() -> Iterator[tuple[str, str, bool]]:
    """Each corpus file's name, where it is or how to get it, and whether it is damaged.

    Files with names such as "set/1" and "set/2" share a row, which shows any that is damaged.
    """
    from deepexhaustive.corpora.download import whereabouts

    archives = {key: file for name in MODULES for key, file in definition(name).archives.items()}
    for key, group in groupby(archives, lambda key: key.partition("/")[0]):
        try:
            first, *others = [whereabouts(archives[each]) for each in group]
            yield key, f"{first}; and {len(others)} more files" if others else first, False
        except (Error, OSError) as error:
            yield key, str(error), True
