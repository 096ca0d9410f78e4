"""Recipes: named sets of settings, from the bundled TOML files, a user's file or a command line."""

import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from deepexhaustive.errors import Error
from deepexhaustive.runtime.files import expand_home
from deepexhaustive.settings import ALLOWED, Allowed, Settings, check_name

ASSETS = Path(__file__).parent / "assets"
BUNDLED_MODELS = {name: ASSETS / f"{name}.safetensors" for name in ("genia", "biored")}
BEYOND_THE_PAPER = (
    "tuned",
    "pretrained",
    "transformer",
    "multilingual",
    "combined",
    "fast-transformer",
    "fast-multilingual",
)
RECIPES = ("paper", *BEYOND_THE_PAPER)
_FIXED_BY_THE_PAPER = frozenset({"max_region"})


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

    def changed(self, changes: Mapping[str, Any]) -> "Recipe":
        """A copy with some settings changed. The data no longer overrides those."""
        settings = self.settings.changed(changes)
        return replace(self, settings=settings, fixed=self.fixed.union(changes))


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
