import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from deepexhaustive import Tagger
from deepexhaustive.recipes import BUNDLED_MODELS
from deepexhaustive.runs.saved_model import SavedModel
from experiments import model_card
from reproduce.experiment import Experiment
from reproduce.results import Recorded
from tests import manual

CARD = manual.section("models.md", "The model `genia`")
BIORED = Path(os.environ.get("DEEPEXHAUSTIVE_DATA", ""), "biored-dev.xml.xz")


@pytest.fixture(scope="module")
def tagger():
    return Tagger.load(device="cpu")


@pytest.mark.parametrize("name", BUNDLED_MODELS)
def test_it_is_small_and_is_the_recorded_seed_that_is_best_on_dev(name):
    runs = Recorded("pretrained").runs(Experiment(name, corpus=name))
    best = max(runs, key=lambda run: run.history[run.best_epoch - 1].f)
    assert SavedModel.load(BUNDLED_MODELS[name]).about.key == best.key
    assert BUNDLED_MODELS[name].stat().st_size <= 5_000_000


@pytest.mark.parametrize(
    ("modern", "plain"),
    [("NF-κB", "NF-kappaB"), ("TNF\u2011α", "TNF-alpha"), ("NF\u2013κ\u00a0B", "NF-kappa B")],
)
def test_modern_spellings_are_found_as_genias_are(tagger, modern, plain):
    found = {name: tagger.tag(f"Here {name} binds to its receptor.") for name in (modern, plain)}
    assert [m.score for m in found[modern]] == [m.score for m in found[plain]]
    assert (5, 5 + len(modern), "protein") in [(m.start, m.end, m.type) for m in found[modern]]


def test_a_small_input_loads_no_compiler():
    program = "import sys, deepexhaustive as d; d.Tagger.load(device='cpu').tag('T cells')"
    check = "sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", f"{program}; {check}"]).returncode == 0


@pytest.mark.skipif("DEEPEXHAUSTIVE_DATA" not in os.environ, reason="needs GENIA and BioRED")
@pytest.mark.parametrize(
    ("model", "rows"), [("genia", model_card.rows), ("biored", model_card.biored_rows)]
)
def test_the_card_gives_its_scores_on_raw_text(model, rows):
    card = manual.section("models.md", f"The model `{model}`")
    for name, counts in rows().items():
        gold, *printed = re.search(rf"^\| {name} \| (.*) \|$", card, re.MULTILINE)[1].split(" | ")
        assert gold == f"{counts.gold:,}"
        # Another processor's rounding may move one mention across the threshold.
        slack = 0.05 + 100 / counts.gold
        assert list(map(float, printed)) == pytest.approx([counts.p, counts.r, counts.f], abs=slack)


@pytest.mark.skipif(not BIORED.exists(), reason="needs BioRED's dev set")
def test_the_card_gives_its_count_of_recent_genes():
    card = " ".join(CARD.split())
    printed = re.search(r"gives (\S+) of the (\S+) genes .* among (\S+) such", card).groups()
    counts = model_card.recent_genes(BIORED)
    assert [int(number.replace(",", "")) for number in printed] == pytest.approx(
        [counts.correct, counts.gold, counts.predicted], abs=1
    )
