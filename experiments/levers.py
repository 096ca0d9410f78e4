"""What each part of the tuned recipe is worth on GENIA's dev set: `python -m experiments.levers`.

Each step adds one lever to the steps before it. A step without a record is trained first.
"""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from deepexhaustive.cli.errors import plain_messages
from deepexhaustive.scoring.counts import count
from deepexhaustive.settings import Settings, load_recipe
from deepexhaustive.training.job import RECORD_NAME, Job
from deepexhaustive.training.record import Record
from deepexhaustive.training.run import run
from deepexhaustive.vectors.reading import open_vectors
from reproduce.runs.catalogue import RECORDS, load_corpus, record_paths

SEED, EPOCHS = 1, 8
# Each lever's record, its title, and the settings that it takes from the tuned recipe.
LEVERS = {
    "hidden-layer": ("A hidden layer", ["hidden_units"]),
    "small-batches": (
        "Small batches and a decaying rate",
        ["batch_size", "learning_rate", "learning_rate_decay"],
    ),
    "dropout": ("Dropout and word dropout", ["input_dropout", "lstm_dropout", "word_dropout"]),
    "averaging": ("Averaged weights", ["averaged_steps"]),
    "smoothing": ("Boundary smoothing and a lower threshold", ["boundary_smoothing"]),
    "rare-words": ("Fixed vectors for rare words", ["min_word_count"]),
    "subwords": ("Subword vectors", ["vectors"]),
}


def steps() -> Iterator[tuple[str, Settings, str]]:
    """Each lever's name, with the settings and vectors that hold it and those before it."""
    paper, tuned = load_recipe("paper"), load_recipe("tuned")
    wanted = vars(tuned.settings) | {"vectors": tuned.vectors}
    chosen: dict[str, Any] = {"epochs": EPOCHS}
    for name, (_, keys) in LEVERS.items():
        chosen |= {key: wanted[key] for key in keys}
        changes = dict(chosen)
        vectors = changes.pop("vectors", paper.vectors)
        yield name, replace(paper.settings, **changes), vectors


def record_path(name: str) -> Path:
    return RECORDS / "levers" / f"{name}-seed{SEED}.json.xz"


def train(name: str, settings: Settings, vectors: str) -> None:
    without_test = replace(load_corpus("genia"), test=[])
    folder = Path("runs", f"lever-{name}")
    run(Job(without_test, settings, SEED, open_vectors(vectors)), folder, label=name)
    shutil.copy(folder / RECORD_NAME, record_path(name))


def table() -> str:
    """The table of `docs/tuned.md`. The threshold and the rule on crossing need no new run."""
    paper, tuned = (Record.load(record_paths("genia", name)[SEED]) for name in ("paper", "tuned"))
    found, threshold = {"The paper's recipe": paper.predictions["dev"].mentions()}, None
    for name, (title, _) in LEVERS.items():
        dev = Record.load(record_path(name)).predictions["dev"]
        if name == "smoothing":  # it lowers every probability, so it comes with the threshold
            threshold = tuned.settings.threshold
        found[title] = dev.mentions(threshold)
    dev = tuned.predictions["dev"]
    found["A larger network, trained longer"] = dev.mentions(threshold)
    found["No crossing mentions"] = dev.mentions(threshold, tuned.settings.overlaps)

    lines, before = ["| Lever added | P | R | F | Gain |", "|---|--:|--:|--:|--:|"], None
    for title, mentions in found.items():
        scores = count(dev.gold, mentions)
        gain = "" if before is None else f"{scores.f - before:+.2f}"
        lines.append(f"| {title} | {scores.p:.1f} | {scores.r:.1f} | {scores.f:.2f} | {gain} |")
        before = scores.f
    return "\n".join(lines)


def main() -> None:
    with plain_messages():
        for name, settings, vectors in steps():
            if not record_path(name).exists():
                train(name, settings, vectors)
        print(table())


if __name__ == "__main__":
    main()
