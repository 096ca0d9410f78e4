"""The user's folders for data and for the cache."""

import os
from pathlib import Path

from platformdirs import user_cache_path

DATA_VARIABLE = "DEEPEXHAUSTIVE_DATA"


def cache_folder() -> Path:
    """The user's cache folder for this package, which may not exist yet."""
    return user_cache_path("deepexhaustive", appauthor=False)


def data_folder() -> Path | None:
    """The folder in which the user keeps the corpora, if one is named."""
    named = os.environ.get(DATA_VARIABLE)
    return expand_home(named) if named else None


def expand_home(path: str | os.PathLike[str]) -> Path:
    """The path with a leading ~ replaced. `Path.expanduser` would raise for an unknown user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
