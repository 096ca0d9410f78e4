"""How our set-up differs from the paper's, and the runs behind the report."""

from deepexhaustive.settings import RECIPES
from deepexhaustive.training.record import Record
from reproduce.analysis.measures import Measure
from reproduce.analysis.paper import Paper
from reproduce.published import TABLE1
from reproduce.render.blocks import Block, Bullets, Grid, Paragraph, under
from reproduce.runs.results import Results


def deviations(record: Record) -> Bullets:
    """`record` is a run of the full model on GENIA."""
    settings, printed = record.settings, TABLE1["overall entity"]
    gaps = " / ".join(f"{record.statistics[k]['mentions'] - printed[k]:+}" for k in printed)
    return Bullets(
        [
            _vectors(record.vectors),
            "Data. The paper gives no rules for the split, the tokens or coordinated mentions. "
            f"Ours were inferred from Table 1; they give {gaps} mentions in train / dev / test.",
            "Classifier. We read section 2.3 as having no hidden layer: ReLU on the region's "
            "representation, one linear layer, softmax.",
            "Regions. Section 2.2 says i < j. We allow i = j, since Table 3 scores single tokens.",
            f"Sizes. We read the hidden size as {settings.lstm_units} units a direction. The "
            f"character LSTM's is not given; ours has {settings.character_units} a direction.",
            "Regularisation. The paper mentions neither dropout nor sampling of non-entities, so "
            "there is none.",
            "Words. A word is looked up as written, then in lower case, and otherwise starts from "
            "zeros. Vectors are fine-tuned; a word unseen in training keeps its pretrained one. "
            "In JNLPBA, an unknown word with hyphens or slashes starts from the mean of its parts.",
            "Loss. It is summed over a sentence's regions and averaged over a batch's sentences.",
            "Adam. We follow Chainer's rule, which adds epsilon before the correction for bias, "
            "not after. The recorded runs computed it with our own kernel, on the fused engine.",
            "Stopping. The paper gives no rule. We keep the epoch with the best dev F, and stop "
            f"after {settings.patience} epochs without a better one, or at {settings.epochs}. "
            "Tables 5 and 6 are scored on that same dev set, which flatters them a little.",
            "JNLPBA. It has no dev set, so we hold out the last tenth of its training abstracts. "
            "Overlapping predictions are resolved by probability.",
            "Seeds. The paper has one figure a cell. Ours is a mean over seeds, never the best.",
        ]
    )


def runs_blocks(paper: Paper, results: Results) -> list[Block]:
    runs = [
        (name if recipe == "paper" else f"{name}, {recipe}", Measure(name, "dev"), record)
        for recipe in RECIPES
        for name in paper.experiments
        for record in results.runs(name, recipe)
    ]
    rows = [
        [
            label,
            str(record.seed),
            f"{record.best_epoch} of {len(record.history)}",
            f"{sum(epoch.seconds for epoch in record.history) / 60:.1f}",
            f"{dev.score(record)['f']:.1f}",
            f"{Measure(dev.experiment, 'test').score(record)['f']:.1f}",
        ]
        for label, dev, record in runs
    ]
    headers = under("", "Experiment", "Seed", "Epoch kept", "Minutes", "Dev F", "Test F")
    machines = dict.fromkeys(
        ", ".join(
            f"{name} {value}" for name, value in record.environment.items() if name != "model_code"
        )
        for _, _, record in runs
    )
    return [Grid(headers, rows), Paragraph("They ran on:"), Bullets(list(machines))]


def _vectors(signature: str) -> str:
    theirs = "Vectors. The paper uses those of Chiu et al. (2016), for 2,231,686 words."
    if signature.partition("#")[0] != "medline":
        return f"{theirs} These runs used {signature}."
    return (
        f"{theirs} They are hard to obtain, so we trained our own: 200-d skip-gram on 10.8 million "
        "tokens of biomedical text, mostly MEDLINE, and on GENIA's training sentences. They cover "
        "56,000 words and are stored as 8-bit integers."
    )
