"""The records from which tables are computed, and the signature that identifies them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from deepexhaustive.errors import Error
from deepexhaustive.recipes import RECIPES, Recipe, load_recipe
from deepexhaustive.reports.provenance import Signature
from deepexhaustive.runs.record import Record
from deepexhaustive.settings import Settings
from reproduce.runs.catalogue import record_paths
from reproduce.runs.experiment import Experiment, written


@dataclass
class Results:
    """Finished runs by recipe and experiment.

    `recipe` is the one that the tables are about, and `changes` is what the user changed in it:
    see `changed_settings`. It also has "vectors" if there are none.
    """

    recipe: str
    records: dict[tuple[str, str], list[Record]] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    changes: dict[str, object] = field(default_factory=dict)

    def runs(self, experiment: str, recipe: str | None = None) -> list[Record]:
        """One record a seed; none if the experiment has not been run."""
        return self.records.get((recipe or self.recipe, experiment), [])


@dataclass
class Recorded(Results):
    """The committed records, read when they are first needed: all seeds, or 1 to `seeds`."""

    seeds: int | None = None

    def runs(self, experiment: str, recipe: str | None = None) -> list[Record]:
        key = (recipe or self.recipe, experiment)
        if key not in self.records:
            found = record_paths(experiment, key[0])
            paths = [path for seed, path in found.items() if seed <= (self.seeds or seed)]
            if key[0] == self.recipe and len(paths) < (self.seeds or 0):
                raise Error(
                    f"--seeds is {self.seeds}, but the recorded seeds of {experiment} are "
                    f"{','.join(map(str, found)) or 'none'}; leave out --recorded to train more"
                )
            self.records[key] = [Record.load(path) for path in paths]
        return self.records[key]


def recorded_runs(experiment: Experiment, seeds: int | None) -> list[Record]:
    """An experiment's committed records, which must be of just what its file describes."""
    folder, _, name = experiment.records.rpartition("/")
    records = Recorded(folder, seeds=seeds).runs(name)
    recipe = experiment.recipe
    wanted = (experiment.corpus, recipe.vectors, recipe.settings, bool(recipe.init))
    for record in records:
        corpus, vectors = (part.partition("#")[0].lower() for part in (record.data, record.vectors))
        if (corpus, vectors, record.settings, bool(record.init)) != wanted:
            raise Error(
                f"{experiment.file}: the records of {experiment.records} have another corpus, "
                "other vectors, another start or other settings; leave out --recorded to train"
            )
    return records


def changed_settings(name: str, recipe: Recipe) -> dict[str, object]:
    """What differs from the bundled recipe of that name, the cap on epochs included.

    A recipe's file is held against the nearest bundled recipe, which "base" then names.
    """
    # The paper's values are the defaults, so that an edit of paper.toml shows as well.
    bases = {each: load_recipe(each) for each in RECIPES} | {"paper": Recipe(Settings(), "")}
    changes = {each: recipe.settings.differences(base.settings) for each, base in bases.items()}
    if name in bases:
        return changes[name]
    possible = [each for each, base in bases.items() if base.init in (None, recipe.init)]
    nearest = min(possible, key=lambda each: (len(changes[each]), bases[each].init is None))
    return {"base": nearest, **changes[nearest]}


def signature(
    records: Iterable[Record],
    recipe: str | Iterable[str],
    changes: Mapping[str, object] | None = None,
) -> str:
    """The signature of some runs' scores. A changed setting may list several values."""
    records = list(records)
    inits = [record.init or "none" for record in records]
    transformers = [record.transformer or "none" for record in records]
    changed = {
        name: list(map(written, value)) if isinstance(value, list) else written(value)
        for name, value in (changes or {}).items()
        if name not in ("vectors", "transformer")
    }
    return str(
        Signature(
            data=[record.data for record in records],
            tokens=[record.tokeniser for record in records],
            vectors=[record.vectors for record in records],
            transformer=transformers if set(transformers) - {"none"} else None,
            init=inits if set(inits) - {"none"} else None,
            recipe=recipe,
            code="edited" if any(r.environment.get("code") for r in records) else None,
            **changed,
            seeds=sorted(record.seed for record in records),
        )
    )
