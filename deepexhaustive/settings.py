"""What a model is and how it is trained. A recipe is a named set of settings."""

import tomllib
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Literal

from deepexhaustive.errors import Error

ASSETS = Path(__file__).parent / "assets"
RECIPES = ("paper", "tuned")
REPRESENTATIONS = ("both", "boundary", "inside")
MAX_REGION = 100


@dataclass(frozen=True)
class Settings:
    """`assets/paper.toml` explains the first group and `assets/tuned.toml` the second.

    A new setting needs a default that switches it off, so that older files and keys still hold.
    """

    characters: bool
    character_size: int
    character_units: int
    lstm_units: int
    max_region: int
    representation: Literal["both", "boundary", "inside"]
    batch_size: int
    learning_rate: float
    gradient_clip: float
    epochs: int
    patience: int

    min_word_count: int = 1
    hidden_units: int = 0
    input_dropout: float = 0.0
    lstm_dropout: float = 0.0
    word_dropout: float = 0.0
    boundary_smoothing: float = 0.0
    learning_rate_decay: float = 1.0
    averaged_steps: int = 0
    min_epoch_steps: int = 0
    threshold: float | None = None
    overlaps: Literal["any", "nested", "none"] = "any"

    def __post_init__(self) -> None:
        if self.representation not in REPRESENTATIONS:
            raise Error(f"representation must be one of {', '.join(REPRESENTATIONS)}")
        if self.hidden_units and self.representation != "both":
            raise Error("a hidden layer needs both the boundary and the inside terms")
        for name in ("max_region", "batch_size", "epochs", "patience", "lstm_units"):
            if getattr(self, name) < 1:
                raise Error(f"{name} must be at least 1")
        if self.max_region > MAX_REGION:
            raise Error(f"max_region must be at most {MAX_REGION}")

    def differences(self) -> dict[str, Any]:
        """The settings that differ from the paper's."""
        paper = asdict(load_recipe("paper").settings)
        return {name: value for name, value in asdict(self).items() if value != paper[name]}


@dataclass(frozen=True)
class Recipe:
    """Settings, with the name of the bundled vectors that go with them."""

    settings: Settings
    vectors: str


def load_recipe(name: str, **changes: Any) -> Recipe:
    """A recipe, with some settings changed. A change to None is no change."""
    if name not in RECIPES:
        raise Error(f"no recipe is called {name!r}; choose from {', '.join(RECIPES)}")
    unknown = changes.keys() - {field.name for field in fields(Settings)}
    if unknown:
        raise Error(f"no setting is called {min(unknown)!r}")
    values = tomllib.loads((ASSETS / f"{name}.toml").read_text(encoding="utf-8"))
    vectors = values.pop("vectors")
    values |= {key: value for key, value in changes.items() if value is not None}
    return Recipe(Settings(**values), vectors)
