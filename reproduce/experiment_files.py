"""Read experiment files. A file names a corpus, a recipe and settings; its lists make a grid."""

import math
import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import Any

from deepexhaustive import corpora
from deepexhaustive.errors import Error
from deepexhaustive.own_data.annotated_types import StatedTypes
from deepexhaustive.own_data.user_corpus import UserCorpus
from deepexhaustive.recipes import located_init, located_transformer
from deepexhaustive.runtime.files import expand_home
from deepexhaustive.settings import ALLOWED, Allowed
from deepexhaustive.text.languages import checked_language
from deepexhaustive.type_selection import TypeSelection
from reproduce.experiment import Experiment, Options, as_typed, located_vectors, naming_file

_TEXT, _SWITCH = Allowed(str), Allowed(bool)
_DECODING = ("threshold", "overlaps")
# The keys that a file may have besides `corpus`. A list of values makes a grid.
_GRID_KEYS = {
    "recipe": _TEXT,
    "vectors": _TEXT,
    "init": _TEXT,
    **{f"decoding.{name}": ALLOWED[name] for name in _DECODING},
    **ALLOWED,
}
_SINGLE_KEYS = {"name": _TEXT, "dev_only": _SWITCH, "records": _TEXT}
_SPLITS = ("train", "dev", "test")
_READING_KEYS = {"format": _TEXT, "language": _TEXT, "skip_bad": _SWITCH}
_CORPUS_KEYS = (*_READING_KEYS, "tag_names", "types", "marks")


def read_experiments(files: Sequence[Path], options: Options | None = None) -> list[Experiment]:
    """The rows of all files, in order. In a grid, the last key changes fastest.

    The recipe in `options` is used for the files that name none.
    """
    options = options or Options()
    grids = [_read_grid(file) for file in files]
    options.check_size(sum(math.prod(map(len, grid.values())) for grid in grids))
    stems = Counter(file.stem for file in files)
    experiments = []
    for file, grid in zip(files, grids, strict=True):
        title = grid.pop("name", [file.stem if stems[file.stem] == 1 else str(file)])[0]
        for values in product(*grid.values()):
            point = dict(zip(grid, values, strict=True))
            varied = [f"{key}={_in_name(point[key])}" for key in grid if len(grid[key]) > 1]
            name = f"{title}: {', '.join(varied)}" if varied else title
            with naming_file(file):
                experiments.append(_experiment(name, file, point, options.recipe))
    experiments = options.apply_to(experiments)
    for experiment in experiments:
        _ = experiment.recipe  # refuses settings that do not fit together
    for name, count in Counter(experiment.name for experiment in experiments).items():
        if count > 1:
            raise Error(f"{count} rows are called {name!r}; give each file once, with its own name")
    return experiments


def first_stage(experiment: Experiment) -> Experiment | None:
    """The experiment that trains this one's initial model, if its `init` is an experiment file."""
    file = experiment.recipe.init
    if not file or file.suffix.lower() != ".toml":
        return None
    stage, *others = read_experiments([file])
    if others or (stage.recipe.init and stage.recipe.init.suffix.lower() == ".toml"):
        raise Error(f"{file}: a first stage must be one row, with no stage before it")
    return replace(stage, overrides=experiment.overrides)


def data_files(corpus: str | UserCorpus, *splits: str) -> list[Path]:
    """The user's files of some splits, by default of all. A built-in corpus has none."""
    return [path for split in splits or _SPLITS for path in getattr(corpus, split, None) or ()]


def with_keys_for_flags(message: str) -> str:
    """Reword advice that names flags of `deepexhaustive train`, which are keys in a file."""
    for key in _CORPUS_KEYS:
        flag = "--from" if key == "format" else f"--{key.replace('_', '-')}"
        message = message.replace(flag, f"the corpus's key {key}")
    return message


def _in_name(value: object) -> str:
    if isinstance(value, UserCorpus):
        return "+".join(path.name for path in data_files(value, "train"))
    return as_typed(value)


def _read_grid(file: Path) -> dict[str, list[Any]]:
    """Each key of the file, with its checked values."""
    with naming_file(file):
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        if isinstance(values.get("decoding"), dict):
            decoding = values.pop("decoding")
            _check_keys(decoding, _DECODING, "[decoding]")
            values |= {f"decoding.{key}": value for key, value in decoding.items()}
        _check_keys(values, ["corpus", *_SINGLE_KEYS, *_GRID_KEYS], "an experiment")
        if "corpus" not in values:
            raise Error('names no corpus; add corpus = "genia" or corpus = { train = "FILE" }')
        return {key: _values(key, given, file.parent) for key, given in values.items()}


def _values(key: str, given: Any, folder: Path) -> list[Any]:
    if key in _SINGLE_KEYS:
        return [_SINGLE_KEYS[key].check(key, given)]
    values = [
        _corpus(value, folder) if key == "corpus" else _GRID_KEYS[key].check(key, value)
        for value in (given if isinstance(given, list) else [given])
    ]
    if not values:
        raise Error(f"{key} is an empty list")
    if len(set(map(repr, values))) < len(values):
        raise Error(f"{key} lists a value twice")
    return values


def _check_keys(keys: Iterable[str], known: Sequence[str], place: str) -> None:
    for key in keys:
        if key in known:
            continue
        if key in ("seed", "seeds"):
            advice = "give --seeds N on the command line"
        elif key in _GRID_KEYS:
            advice = f"write it above the line {place}"
        elif nearest := get_close_matches(key.lower().replace("-", "_"), known, 1, 0.5):
            advice = f"did you mean {nearest[0]!r}?"
        else:
            advice = f"there are {', '.join(known)}"
        raise Error(f"{place} has no key {key!r}; {advice}")


def _corpus(given: Any, folder: Path) -> str | UserCorpus:
    if not isinstance(given, dict):
        if _TEXT.check("corpus", given).lower() not in corpora.MODULES:
            raise Error(
                f"no corpus is called {given!r}; choose from {', '.join(corpora.MODULES)}, "
                'or give your own as corpus = { train = "FILE" }'
            )
        return str(given).lower()
    _check_keys(given, [*_SPLITS, *_CORPUS_KEYS], "[corpus]")
    if not given.get("train"):
        raise Error('the corpus has no training data; add train = "FILE"')
    parts: dict[str, Any] = {}
    for key, value in given.items():
        if key in _SPLITS:
            parts[key] = _paths(key, value, folder) or None
        elif key in _READING_KEYS:
            parts[key] = _READING_KEYS[key].check(key, value)
        elif key == "types":
            parts[key] = TypeSelection.parse(value)
        elif key == "marks":
            parts[key] = StatedTypes.parse(value, folder)
        elif isinstance(value, list):
            parts[key] = tuple(_TEXT.check(key, name) for name in value)
        else:
            raise Error('tag_names must be a list, such as ["O", "B-PER", "I-PER"]')
    own = UserCorpus(**parts)
    return replace(own, language=checked_language(own.language))


def _paths(split: str, given: Any, folder: Path) -> tuple[Path, ...]:
    names = given if isinstance(given, list) else [given]
    paths = tuple(folder / expand_home(_TEXT.check(split, name)) for name in names)
    for path in paths:
        if not path.exists():
            raise Error(f"{path} does not exist (paths are relative to this file's folder)")
    return paths


def _experiment(name: str, file: Path, point: dict[str, Any], default_recipe: str) -> Experiment:
    """The experiment at one point of a file's grid, with its paths resolved."""
    base = point.get("recipe", default_recipe)
    if "recipe" in point and Path(base).suffix:
        base = str(file.parent / expand_home(base))
    settings = {key: value for key, value in point.items() if key in ALLOWED}
    paths = {"transformer": located_transformer, "vectors": located_vectors, "init": located_init}
    for key in paths.keys() & point.keys():
        settings[key] = paths[key](point[key], file.parent)
    return Experiment(
        name,
        point["corpus"],
        settings,
        base,
        decoding={key: point[f"decoding.{key}"] for key in _DECODING if f"decoding.{key}" in point},
        dev_only=point.get("dev_only", False),
        records=point.get("records", f"{Path(base).name}/{file.stem}"),
        file=file,
    )
