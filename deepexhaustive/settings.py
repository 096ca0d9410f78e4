"""The hyperparameters. Their defaults are the paper's; `recipes` has named sets of others."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any, Literal, get_args

from deepexhaustive.errors import Error

MAX_REGION = 100
MAX_UNITS = 4096
MAX_COUNT = 1_000_000_000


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
        return f"{number} from {self.low:,} to {self.high:,}" + (
            ", or none" if self.optional else ""
        )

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

    A run is identified by the settings that differ from these defaults, and older files lack the
    newer settings. So a default never changes, and a new setting is off by default.
    """

    # The paper's settings.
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

    # Beyond the paper. All of these are off by default.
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
    threshold: float | None = setting(None, 0.05, 1)  # records keep no region below 0.05
    overlaps: Overlaps = setting("any", choices=get_args(Overlaps))  # noqa: RUF009
    agreement: float = setting(0.0, 0, 1)
    rehearsal: int = setting(0, 0, 1000)
    transformer: str = setting("none")
    transformer_rate: float = setting(0.0, 0, 1)
    transformer_layers: int = setting(0, 0, 1000)
    transformer_scale: float = setting(1.0, 0.01, 10)
    transformer_int16: bool = setting(False)
    transformer_case: Literal["auto", "keep", "lower"] = setting(
        "auto", choices=("auto", "keep", "lower")
    )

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
        """With "any", a run's dev and test scores allow mentions to cross. Tagging never does."""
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
