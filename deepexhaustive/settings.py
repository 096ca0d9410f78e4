"""Hyperparameters (`Settings`), and recipes, which are named sets of them."""

import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, get_args

from deepexhaustive.errors import Error
from deepexhaustive.runtime.user_folders import expand_home

ASSETS = Path(__file__).parent / "assets"
BUNDLED_MODELS = {name: ASSETS / f"{name}.safetensors" for name in ("genia", "biored")}
BEYOND_THE_PAPER = ("tuned", "pretrained", "transformer", "multilingual", "combined")
RECIPES = ("paper", *BEYOND_THE_PAPER)
MAX_REGION = 100
MAX_UNITS = 4096
MAX_COUNT = 1_000_000_000
_FIXED_BY_THE_PAPER = frozenset({"max_region"})

# Which mentions may share tokens: any, those that nest, nested ones of different types, or none.
Overlaps = Literal["any", "nested", "other_types", "none"]


@dataclass(frozen=True)
class Allowed:
    """The values that a setting may take: numbers from `low` to `high`, or one of `choices`."""

    kind: type
    low: float = 0
    high: float = MAX_COUNT
    choices: tuple[str, ...] = ()
    optional: bool = False

    def __str__(self) -> str:
        if self.kind is bool:
            return "true or false"
        if self.kind is str:
            return f"one of {', '.join(self.choices)}" if self.choices else "a name"
        number = "a whole number" if self.kind is int else "a number"
        return f"{number} from {self.low:,} to {self.high:,}" + ", or none" * self.optional

    def check(self, name: str, value: Any) -> Any:
        """The value as this setting's own type, so that 1 and 1.0 give the same key."""
        if self.optional and (value is None or value == "none"):
            return None
        if self.kind in (int, float):
            numeric = isinstance(value, Integral if self.kind is int else Real)
            fits = numeric and not isinstance(value, bool) and self.low <= value <= self.high
        else:
            fits = isinstance(value, self.kind) and value in (self.choices or [value])
            fits = fits and "\0" not in str(value)
        if not fits:
            raise Error(f"{name} must be {self}, not {value!r:.60}")
        return self.kind(value)


def setting(default: Any, low: float = 0, high: float = MAX_COUNT, **more: Any) -> Any:
    """A field of `Settings`. It has the type of its default, or is a number if that is None."""
    kind = float if default is None else type(default)
    allowed = Allowed(kind, low, high, optional=default is None, **more)
    return field(default=default, metadata={"allowed": allowed})


@dataclass(frozen=True)
class Settings:
    """docs/training.md explains each setting.

    A run's key holds the settings that differ from these defaults, and older files leave out
    newer settings. So a default never changes, and that of a new setting switches it off.
    """

    characters: bool = setting(True)
    character_size: int = setting(25, 1, MAX_UNITS)
    character_units: int = setting(25, 1, MAX_UNITS)
    lstm_units: int = setting(200, 1, MAX_UNITS)
    max_region: int = setting(10, 1, MAX_REGION)
    representation: Literal["both", "boundary", "inside"] = setting(
        "both", choices=("both", "boundary", "inside")
    )
    batch_size: int = setting(100, 1)
    learning_rate: float = setting(0.001, 0, 10)
    gradient_clip: float = setting(5.0, 0.001)
    epochs: int = setting(60, 1)
    patience: int = setting(3, 1)

    min_word_count: int = setting(1, 1)
    head: str = setting("auto")
    hidden_units: int = setting(0, 0, MAX_UNITS)
    input_dropout: float = setting(0.0, 0, 0.99)
    lstm_dropout: float = setting(0.0, 0, 0.99)
    word_dropout: float = setting(0.0, 0, 0.99)
    boundary_smoothing: float = setting(0.0, 0, 0.99)
    learning_rate_decay: float = setting(1.0, 0.01, 1)
    averaged_steps: int = setting(0)
    min_epoch_steps: int = setting(0)
    threshold: float | None = setting(None, 0.05, 1)  # a record keeps no less probable region
    overlaps: Overlaps = setting("any", choices=get_args(Overlaps))  # noqa: RUF009
    agreement: float = setting(0.0, 0, 1)
    transformer: str = setting("none")
    transformer_rate: float = setting(0.0, 0, 1)

    def __post_init__(self) -> None:
        for name, allowed in ALLOWED.items():
            object.__setattr__(self, name, allowed.check(name, getattr(self, name)))
        if self.head_name == "hidden" and not self.hidden_units:
            raise Error("the hidden head needs hidden_units above 0")
        if self.head_name == "hidden" and self.representation != "both":
            raise Error("the hidden head needs representation=both; hidden_units=0 turns it off")
        if self.head_name == "paper" and self.hidden_units:
            raise Error("the paper's head has no hidden layer, so hidden_units must be 0")
        if self.transformer_rate and not self.has_transformer:
            raise Error("transformer_rate fine-tunes a transformer, so one must be named")

    @property
    def head_name(self) -> str:
        """The head that `head` means: "auto" is the paper's unless there are `hidden_units`."""
        return self.head if self.head != "auto" else "hidden" if self.hidden_units else "paper"

    @property
    def has_transformer(self) -> bool:
        return self.transformer != "none"

    @property
    def tagging_overlaps(self) -> Overlaps:
        """Outside the tables' scores, mentions never cross."""
        return "nested" if self.overlaps == "any" else self.overlaps

    def differences(self, other: "Settings | None" = None) -> dict[str, Any]:
        """The settings that differ from `other`, by default from the paper's."""
        base = vars(other or Settings())
        own = vars(self) | {"head": "auto"} if self.head in ("paper", "hidden") else vars(self)
        return {name: value for name, value in own.items() if value != base[name]}

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """A copy with some settings changed. Raises `Error` for a wrong name or value."""
        for name in changes:
            check_name(name)
        return replace(self, **changes)


ALLOWED: dict[str, Allowed] = {each.name: each.metadata["allowed"] for each in fields(Settings)}


@dataclass(frozen=True)
class Recipe:
    """Settings, the name or the path of their vectors, and any encoder or model to start from.

    On a user's corpus the data decides `max_region` and `overlaps`, unless they are `fixed`.
    """

    settings: Settings
    vectors: str
    init: Path | None = None
    name: str = "paper"
    fixed: frozenset[str] = frozenset()
    stage: Path | None = None  # the experiment's file that made `init`, if one did

    def changed(self, changes: Mapping[str, Any]) -> "Recipe":
        """A copy with some settings changed. The data no longer overrides those."""
        settings = self.settings.changed(changes)
        return replace(self, settings=settings, fixed=self.fixed.union(changes))


def stored_settings(values: Mapping[str, Any]) -> Settings:
    """The settings in a file. Raises `ValueError` if one is out of range.

    Unknown settings, which edited code may have added, are ignored: edits are detected by their
    results.
    """
    try:
        return Settings(**{name: value for name, value in values.items() if name in ALLOWED})
    except Error as error:
        raise ValueError(error) from error


def check_name(name: str) -> None:
    """Refuse a name that no setting has, and offer the nearest."""
    if name in ("seed", "seeds", "vectors", "recipe"):
        raise Error(f"{name} is not a setting; it has an option of its own, --{name}")
    if name not in ALLOWED:
        nearest = get_close_matches(str(name).lower().replace("-", "_"), ALLOWED, 1, 0.5)
        advice = f"did you mean {nearest[0]!r}?" if nearest else f"there are {', '.join(ALLOWED)}"
        raise Error(f"no setting is called {name!r}; {advice}")


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """The checked settings that a command line gives as KEY=VALUE."""
    settings: dict[str, Any] = {}
    for assignment in assignments:
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise Error(f"a setting reads KEY=VALUE, as in lstm_units=300, not {assignment!r}")
        check_name(name)
        value = _typed(text) if ALLOWED[name].kind is not str else text.strip("\"'")
        ALLOWED[name].check(name, value)
        if settings.setdefault(name, value) != value:
            raise Error(f"{name} is given twice, as {settings[name]} and as {value}")
    return settings


def _typed(text: str) -> object:
    """A number or a truth value, or else the text, for `Allowed` to judge."""
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False, "none": "none"}.get(text.lower(), text)


def load_recipe(name: str | Path, /, **changes: Any) -> Recipe:
    """A bundled recipe or a TOML file, with some settings changed.

    A change to None is no change, so a threshold is removed by "none".
    """
    if name not in RECIPES and Path(name).suffix.lower() != ".toml":
        raise Error(f"no recipe is called {name!r}; choose {', '.join(RECIPES)} or a .toml file")
    recipe = _read_recipe(ASSETS / f"{name}.toml" if name in RECIPES else expand_home(name))
    if name in RECIPES:
        recipe = replace(recipe, fixed=_FIXED_BY_THE_PAPER if name == "paper" else frozenset())
    given = {key: value for key, value in changes.items() if value is not None}
    return replace(recipe, name=str(name)).changed(given)


def located_init(given: Any, folder: Path) -> Path | None:
    """Resolve the key `init` of a file in `folder` to a path."""
    name = Allowed(str).check("init", given)
    path = folder.absolute() / expand_home(name)
    return None if name == "none" else path if path.exists() else BUNDLED_MODELS.get(name, path)


def located_transformer(given: Any, folder: Path) -> str:
    """Resolve the key `transformer` of a file in `folder` to a folder or a name on the hub."""
    name = ALLOWED["transformer"].check("transformer", given)
    path = folder.absolute() / expand_home(name)
    return str(path) if name and path.is_dir() else name


def _read_recipe(path: Path) -> Recipe:
    """The file's `recipe` names the bundled recipe that it changes. Without it, all is default."""
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        base = Recipe(Settings(), "medline", fixed=_FIXED_BY_THE_PAPER)
        if "recipe" in values:
            name = Allowed(str, choices=RECIPES).check("recipe", values.pop("recipe"))
            base = load_recipe(name)
        vectors = Allowed(str).check("vectors", values.pop("vectors", base.vectors))
        if Path(vectors).suffix or (path.parent / vectors).is_file():
            vectors = str(path.parent.absolute() / expand_home(vectors))
        if "transformer" in values:
            values["transformer"] = located_transformer(values["transformer"], path.parent)
        init = located_init(values.pop("init"), path.parent) if "init" in values else base.init
        return replace(base.changed(values), vectors=vectors, init=init)
    except OSError as error:
        raise Error(f"{path}: {error.strerror}") from error
    except (Error, ValueError) as error:
        raise Error(f"{path}: {error}") from error
