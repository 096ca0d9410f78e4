"""Read experiment files. A file names a corpus, a recipe and settings; its lists make a grid."""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deepexhaustive import corpora
from deepexhaustive.errors import Error
from deepexhaustive.own_data.annotated_types import StatedTypes
from deepexhaustive.own_data.user_corpus import UserCorpus
from deepexhaustive.recipes import RECIPES, Recipe, load_recipe, located_init, located_transformer
from deepexhaustive.runtime.user_folders import expand_home
from deepexhaustive.settings import ALLOWED, Allowed
from deepexhaustive.text.languages import checked_language
from deepexhaustive.type_selection import TypeSelection

if TYPE_CHECKING:
    from deepexhaustive.runs.job import Job

MAX_RUNS = 500

_TEXT, _SWITCH = Allowed(str), Allowed(bool)
_DECODING = ("threshold", "overlaps")
# What a file may hold beside its corpus. A list of values makes a grid.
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


@dataclass(eq=False)
class Experiment:
    """One row of a table: a point of a file's grid, to be trained with each seed.

    Attributes:
        recipe_name: The name of a bundled recipe, or of a recipe's file.
        recipe: That recipe, with the settings, the vectors and the start of this row.
        file_settings: The names of the settings that the file gives.
        decoding: Settings under which the finished runs are scored. They do not affect training.
        dev_only: Whether the test set is left out, so that no record holds test predictions.
        records: "FOLDER/NAME", under which committed records of this row would lie.
        job: That of its first seed, once `catalogue.first_job` has made it.
    """

    name: str
    file: Path
    corpus: str | UserCorpus
    recipe_name: str
    recipe: Recipe
    file_settings: frozenset[str]
    decoding: dict[str, Any]
    dev_only: bool
    records: str
    job: "Job | None" = field(default=None, init=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        """A worker opens the vectors itself."""
        return vars(self) | {"job": None}

    def require_test_set(self) -> None:
        if self.dev_only:
            raise Error(
                f"{self.file}: dev_only leaves out the test set; leave out that key or --test"
            )
        if isinstance(self.corpus, UserCorpus) and not self.corpus.test:
            raise Error(f'{self.file}: --test needs test data; add test = "FILE" to the corpus')


def read_experiments(
    files: Sequence[Path],
    recipe: str = "paper",
    overrides: Mapping[str, Any] | None = None,
    seeds: int = 1,
) -> list[Experiment]:
    """The rows of all files, in order; in a grid the last key changes fastest.

    `recipe` serves the files that name none. `overrides` holds the command line's settings and
    `vectors`, which go before a file's. `seeds` only counts towards the limit on runs.
    """
    overrides = overrides or {}
    grids = [_read_grid(file) for file in files]
    runs = seeds * sum(math.prod(map(len, grid.values())) for grid in grids)
    if runs > MAX_RUNS:
        raise Error(
            f"this needs {runs:,} runs, and the limit is {MAX_RUNS}; "
            "use shorter lists, fewer files or fewer seeds"
        )
    for key in overrides:
        lists = [grid.get(key, ["the recipe's"]) for grid in grids]
        # A cap serves a quick try of any files, as long as no row is named after its own cap.
        values = max(lists, key=len, default=[]) if key == "epochs" else set().union(*lists)
        if len(values) > 1:
            raise Error(f"the rows differ in {key}, so the command line cannot set it")
    stems = Counter(file.stem for file in files)
    experiments = []
    for file, grid in zip(files, grids, strict=True):
        title = grid.pop("name", [file.stem if stems[file.stem] == 1 else str(file)])[0]
        for chosen in product(*grid.values()):
            point = dict(zip(grid, chosen, strict=True))
            varied = [f"{key}={written(point[key])}" for key in grid if len(grid[key]) > 1]
            name = f"{title}: {', '.join(varied)}" if varied else title
            with blaming(file):
                experiments.append(_experiment(name, file, point, recipe, overrides))
    for name, count in Counter(experiment.name for experiment in experiments).items():
        if count > 1:
            raise Error(
                f"{count} rows are called {name!r}; give each file once, under its own name"
            )
    return experiments


def first_stage(recipe: Recipe, overrides: Mapping[str, Any] | None = None) -> Experiment | None:
    """The experiment whose model a recipe starts from, if its `init` is an experiment's file."""
    file = recipe.stage or recipe.init
    if not file or file.suffix.lower() != ".toml":
        return None
    stage, *others = read_experiments([file], overrides=overrides)
    if others or (stage.recipe.init and stage.recipe.init.suffix.lower() == ".toml"):
        raise Error(f"{file}: a first stage must be one row, with no stage before it")
    return stage


def as_overrides(
    settings: Mapping[str, Any], epochs: int | None, vectors: str | None
) -> dict[str, Any]:
    """What a command line changes in every experiment."""
    if epochs and settings.get("epochs", epochs) != epochs:
        raise Error("--epochs and --set epochs disagree; give one of them")
    given = {"epochs": epochs, "vectors": vectors}
    return {**settings, **{key: value for key, value in given.items() if value}}


def in_file_name(name: str) -> str:
    """A row's name with only letters, digits, dots and underscores, joined by hyphens."""
    return "-".join(re.findall(r"[\w.]+", name)).lstrip(".") or "row"


def written(value: object) -> str:
    """A setting's value as a file or a command line gives it."""
    if isinstance(value, UserCorpus):
        return "+".join(path.name for path in own_paths(value, "train"))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def own_paths(corpus: str | UserCorpus, *splits: str) -> list[Path]:
    """The files that an experiment names for some splits, by default for all."""
    return [path for split in splits or _SPLITS for path in getattr(corpus, split, None) or ()]


def _located_vectors(source: str, folder: Path) -> str:
    """A file's path is made absolute, for workers that run elsewhere. A name stays as it is."""
    path = folder / expand_home(source)
    return str(path.absolute()) if path.is_file() or path.suffix else source


@contextmanager
def blaming(file: Path) -> Iterator[None]:
    """Begin the message of any error in the block with the file's name."""
    try:
        yield
    except OSError as error:
        raise Error(f"{file}: {error.strerror}") from error
    except UnicodeError as error:
        raise Error(f"{file}: is not UTF-8 text, as a TOML file must be") from error
    except (Error, tomllib.TOMLDecodeError) as error:
        raise Error(f"{file}: {error}") from error


def _read_grid(file: Path) -> dict[str, list[Any]]:
    """Each key of the file, with its checked values."""
    with blaming(file):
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
    _check_keys(given, [*_SPLITS, *_READING_KEYS, "tag_names", "types", "marks"], "[corpus]")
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
            raise Error(f"{path} does not exist (a path starts from this file's folder)")
    return paths


def _experiment(
    name: str, file: Path, point: dict[str, Any], recipe: str, overrides: Mapping[str, Any]
) -> Experiment:
    if "recipe" in point:
        recipe = point["recipe"]
        if Path(recipe).suffix:
            recipe = str(file.parent / expand_home(recipe))
    base = load_recipe(recipe)
    own = {key: value for key, value in point.items() if key in ALLOWED}
    if "transformer" in own:
        own["transformer"] = located_transformer(own["transformer"], file.parent)
    changes = own | dict(overrides)
    if "vectors" in changes:
        vectors = _located_vectors(changes.pop("vectors"), Path())
    else:
        vectors = _located_vectors(point["vectors"], file.parent) if "vectors" in point else ""
    init = located_init(point["init"], file.parent) if "init" in point else base.init
    recipe_name = recipe if recipe in RECIPES else Path(recipe).name
    return Experiment(
        name=name,
        file=file,
        corpus=point["corpus"],
        recipe_name=recipe_name,
        recipe=replace(base.changed(changes), vectors=vectors or base.vectors, init=init),
        file_settings=frozenset(own),
        decoding={key: point[f"decoding.{key}"] for key in _DECODING if f"decoding.{key}" in point},
        dev_only=point.get("dev_only", False),
        records=point.get("records", f"{recipe_name}/{file.stem}"),
    )
