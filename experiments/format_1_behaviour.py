"""How `format-1-behaviour.json` was made: `python -m experiments.format_1_behaviour`.

It says what the code that wrote files of format 1 computes. Do not run this on edited code, or
those files will pass as that code's.
"""

import json
from itertools import product

from deepexhaustive.model.engine import STOCK
from deepexhaustive.runs.headers import Behaviour
from deepexhaustive.runs.probe import TrainingCode, format_1_sample
from deepexhaustive.runs.reference_scores import FORMAT_1_BEHAVIOUR, family, family_scores
from deepexhaustive.settings import Settings

HEADS = [
    Settings(hidden_units=1),
    *(
        Settings(head=head, representation=terms)
        for head in ("paper", "neighbours")
        for terms in ("both", "boundary", "inside")
    ),
]


def measure() -> dict[str, Behaviour]:
    measured: dict[str, Behaviour] = {}
    for head, characters in product(HEADS, (True, False)):
        settings = head.changed({"characters": characters})
        measured[f"scores: {family(settings)}"] = {"scores": family_scores(settings)}
        for name, job in (
            format_1_sample(settings, pretraining=True),
            format_1_sample(settings, pretraining=False),
            format_1_sample(settings.changed({"lstm_dropout": 0.1}), pretraining=False),
        ):
            measured[name] = measured.get(name) or TrainingCode(job, STOCK).behaviour
    return measured


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {json.dumps(each)}" for name, each in sorted(measure().items())]
    FORMAT_1_BEHAVIOUR.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
