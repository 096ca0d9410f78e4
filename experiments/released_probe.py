"""Write the released code's figures for the probe: `python -m experiments.released_probe`.

Run it before a release that changes training on purpose. Do not run it on your own edits, or their
results will no longer be signed as edited.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.model.engine import STOCK
from deepexhaustive.model.labels import Labels
from deepexhaustive.runs.headers import About
from deepexhaustive.runs.job import Job
from deepexhaustive.runs.pretraining import PretrainingJob
from deepexhaustive.runs.probe import RELEASED_FIGURES, Probe
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.sample import sample_encoder
from deepexhaustive.settings import Settings
from deepexhaustive.text.examples import Example

HEADS = [
    Settings(hidden_units=1),
    *(
        Settings(head=head, representation=terms)
        for head in ("paper", "neighbours")
        for terms in ("both", "boundary", "inside")
    ),
]


def kinds_of_job() -> Iterator[Job]:
    """Jobs that together use every part of the code. The probe brings its own data."""
    nothing = Corpus("", "", [], [], [])
    for head, characters in product(HEADS, (True, False)):
        job = Job(nothing, sample_encoder(replace(head, characters=characters)))
        yield from (job, job.changed(lstm_dropout=0.1))
    job = Job(nothing, sample_encoder(Settings()))
    yield from (PretrainingJob(nothing, job.encoder).changed(characters=c) for c in (True, False))
    yield from (job.changed(transformer="any", transformer_rate=rate) for rate in (0, 0.1))
    partly_annotated = replace(nothing, train=[Example((), unannotated=frozenset("A"))])
    initial = SavedModel(job.encoder, Labels(("A",)), {}, "", About())
    yield replace(job, data=partly_annotated, initial=initial).changed(rehearsal=1)


if __name__ == "__main__":
    parts = {
        part: {name: [float(f"{x:.6g}") for x in values] for name, values in figures.items()}
        for job in kinds_of_job()
        for part, figures in Probe(job, STOCK).figures.items()
    }
    lines = [f"{json.dumps(part)}: {json.dumps(parts[part])}" for part in sorted(parts)]
    RELEASED_FIGURES.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
