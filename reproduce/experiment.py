"""`Experiment` says what to train, and `Options` how the command line wants it trained."""

import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deepexhaustive.errors import Error
from deepexhaustive.recipes import RECIPES, Recipe, load_recipe
from deepexhaustive.runtime.files import expand_home
from deepexhaustive.settings import Settings

if TYPE_CHECKING:
    from deepexhaustive.own_data.user_corpus import UserCorpus

MAX_RUNS = 500
# A wheel has the folder inside this package, and a clone has it beside this package.
_INSTALLED = Path(__file__).with_name("experiments")
FOLDER = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[1] / "experiments"


@dataclass(frozen=True)
class Experiment:
    """A corpus and a recipe with some settings changed. It is trained once for each seed.

    Attributes:
        corpus: The name of a built-in corpus, or a user's files.
        settings: What the experiment changes in the recipe. It may include "vectors" and "init".
        base: The name of a bundled recipe, or the path of a recipe file.
        overrides: What the command line changes. These take precedence over `settings`.
        decoding: The `threshold` or `overlaps` with which finished runs are scored.
        dev_only: Whether to leave out the test set, so that no record contains test predictions.
        records: "FOLDER/NAME" of its committed records. The default is its recipe and its name.
        file: The TOML file that defines it, unless a table does.
    """

    name: str
    corpus: "str | UserCorpus"
    settings: Mapping[str, Any] = field(default_factory=dict)
    base: str = "paper"
    overrides: Mapping[str, Any] = field(default_factory=dict)
    decoding: Mapping[str, Any] = field(default_factory=dict)
    dev_only: bool = False
    records: str = ""
    file: Path | None = None

    def __hash__(self) -> int:
        return hash(self.name)

    @cached_property
    def recipe(self) -> Recipe:
        """The base recipe, with `settings` and `overrides` applied."""
        with naming_file(self.file):
            base, changes = load_recipe(self.base), {**self.settings, **self.overrides}
            vectors, init = changes.pop("vectors", base.vectors), changes.pop("init", base.init)
            return replace(base.changed(changes), vectors=vectors, init=init)

    @property
    def recipe_name(self) -> str:
        return Path(self.base).name

    @property
    def stem(self) -> str:
        """The name of its file, which all rows of a grid share, or else its own name."""
        return self.file.stem if self.file else self.name


@dataclass(frozen=True)
class Options:
    """The options that all commands share. `settings` are those of `--set`."""

    recorded: bool = False
    seeds: int | None = None
    recipe: str = "paper"
    settings: Mapping[str, Any] = field(default_factory=dict)
    epochs: int | None = None
    vectors: str | None = None
    out: Path = Path("runs")
    retrain: bool = False
    jobs: int | None = None
    scheduler: str | None = None
    device: str = "auto"
    engine: str | None = None

    def __post_init__(self) -> None:
        load_recipe(self.recipe)  # refuses a bad one before any work is done
        if self.epochs and self.settings.get("epochs", self.epochs) != self.epochs:
            raise Error("--epochs and --set epochs disagree; give only one of them")
        needs_training = {
            "--epochs": self.epochs,
            "--vectors": self.vectors,
            "--set": self.settings,
            "--retrain": self.retrain,
            "a recipe file": self.recipe not in RECIPES,
        }
        for option, given in needs_training.items():
            if given and self.recorded:
                raise Error(f"{option} changes the training, so it cannot be used with --recorded")

    @property
    def overrides(self) -> dict[str, Any]:
        """What the command line changes in every experiment."""
        overrides = dict(self.settings)
        if self.epochs:
            overrides["epochs"] = self.epochs
        if self.vectors:
            overrides["vectors"] = located_vectors(self.vectors, Path())
        return overrides

    def check_size(self, rows: int) -> None:
        if (runs := rows * (self.seeds or 1)) > MAX_RUNS:
            raise Error(
                f"this needs {runs:,} runs, and the limit is {MAX_RUNS}; "
                "use shorter lists, fewer files or fewer seeds"
            )

    def apply_to(self, experiments: Sequence[Experiment]) -> list[Experiment]:
        """The experiments with the command line's changes, which must not make rows the same."""
        overrides = self.overrides
        for key in overrides:
            # A cap on epochs is for quick trials, so files may differ in it, but not a grid's rows.
            values = defaultdict(set)
            for each in experiments:
                values[each.file if key == "epochs" else None].add(each.settings.get(key, ...))
            if any(len(distinct) > 1 for distinct in values.values()):
                raise Error(f"the rows differ in {key}, so the command line cannot set it")
        return [replace(experiment, overrides=overrides) for experiment in experiments]


def records_folder() -> Path:
    """The committed records, unless DEEPEXHAUSTIVE_RECORDS names a folder to use instead."""
    return expand_home(os.environ.get("DEEPEXHAUSTIVE_RECORDS") or FOLDER / "records")


def record_paths(place: str) -> dict[int, Path]:
    """The committed records FOLDER/NAME-seedN.json.xz of a `place` FOLDER/NAME, sorted by seed."""
    folder, _, name = place.rpartition("/")
    paths = {}
    for path in (records_folder() / folder).glob("*.json.xz"):
        stem, _, seed = path.name.removesuffix(".json.xz").rpartition("-seed")
        if stem == name:
            paths[int(seed)] = path
    return dict(sorted(paths.items()))


def changed_settings(name: str, recipe: Recipe) -> dict[str, object]:
    """The settings in which `recipe` differs from the bundled recipe called `name`.

    A recipe file is compared with the most similar bundled recipe, which the key "base" names.
    """
    # The paper's values are the defaults of `Settings`, so that an edit of paper.toml shows too.
    bases = {each: load_recipe(each) for each in RECIPES} | {"paper": Recipe(Settings(), "")}
    changes = {each: recipe.settings.differences(base.settings) for each, base in bases.items()}
    if name in bases:
        return changes[name]
    possible = [each for each, base in bases.items() if base.init in (None, recipe.init)]
    nearest = min(possible, key=lambda each: (len(changes[each]), bases[each].init is None))
    return {"base": nearest, **changes[nearest]}


def as_typed(value: object) -> str:
    """A setting's value as it is written in a file or on the command line."""
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def file_name(name: str) -> str:
    """A row's name with only letters, digits, dots and underscores, joined by hyphens."""
    return "-".join(re.findall(r"[\w.]+", name)).lstrip(".") or "row"


def located_vectors(source: str, folder: Path) -> str:
    """A path is made absolute, for workers that run elsewhere. A bundled name stays as it is."""
    path = folder / expand_home(source)
    return str(path.absolute()) if path.is_file() or path.suffix else source


@contextmanager
def naming_file(file: Path | None) -> Iterator[None]:
    """Put the file's name, if there is one, before the message of any error in the block."""
    try:
        yield
    except (Error, OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        if file is None:
            raise
        if isinstance(error, UnicodeError):
            raise Error(f"{file}: is not UTF-8 text, as a TOML file must be") from error
        raise Error(f"{file}: {error.strerror if isinstance(error, OSError) else error}") from error
