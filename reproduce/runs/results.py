"""The records from which tables are computed, and the signature that identifies them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from deepexhaustive import __version__
from deepexhaustive.errors import Error
from deepexhaustive.training.record import Record
from reproduce.runs.catalogue import record_paths


@dataclass
class Results:
    """Finished runs by recipe and experiment. `recipe` is the one that the tables are about."""

    recipe: str
    records: dict[tuple[str, str], list[Record]] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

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
                    f"{_listed(found)}; leave out --recorded to train more"
                )
            self.records[key] = [Record.load(path) for path in paths]
        return self.records[key]


def signature(records: Iterable[Record], recipe: str) -> str:
    """What two scores must share to be the same result."""
    records = list(records)
    return sign(
        data=_listed(record.data for record in records),
        tokens=_listed(record.tokeniser for record in records),
        vectors=_listed(record.vectors for record in records),
        recipe=recipe,
        seeds=_listed(sorted(record.seed for record in records)),
    )


def sign(**parts: str) -> str:
    return "|".join(f"{name}:{value}" for name, value in (parts | {"version": __version__}).items())


def _listed(values: Iterable[object]) -> str:
    return ",".join(dict.fromkeys(map(str, values))) or "none"
