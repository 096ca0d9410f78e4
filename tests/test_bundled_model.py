import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from deepexhaustive import Tagger
from deepexhaustive.recipes import BUNDLED_MODELS
from deepexhaustive.runs.record import Record
from deepexhaustive.runs.saved_model import SavedModel
from experiments import model_card
from reproduce.experiment import record_paths
from tests import manual

CARD = manual.section("models.md", "The model `genia`")
BIORED = Path(os.environ.get("DEEPEXHAUSTIVE_DATA", ""), "biored-dev.xml.xz")


@pytest.fixture(scope="module")
def tagger():
    return Tagger.load(device="cpu")


@pytest.fixture(scope="module")
def biored():
    return Tagger.load("biored", device="cpu")


@pytest.mark.parametrize(
    ("name", "records"), [("genia", "pretrained/genia"), ("biored", "biored/bundled")]
)
def test_it_is_small_and_is_the_recorded_seed_that_is_best_on_dev(name, records):
    runs = map(Record.load, record_paths(records).values())
    best = max(runs, key=lambda run: run.history[run.best_epoch - 1].f)
    assert SavedModel.load(BUNDLED_MODELS[name]).about.key == best.key
    assert BUNDLED_MODELS[name].stat().st_size <= 6_000_000


@pytest.mark.parametrize(
    ("modern", "plain"),
    [("NF-κB", "NF-kappaB"), ("TNF\u2011α", "TNF-alpha"), ("NF\u2013κ\u00a0B", "NF-kappa B")],
)
def test_modern_spellings_are_found_as_genias_are(tagger, modern, plain):
    found = {name: tagger.tag(f"Here {name} binds to its receptor.") for name in (modern, plain)}
    assert [m.score for m in found[modern]] == [m.score for m in found[plain]]
    assert (5, 5 + len(modern), "protein") in [(m.start, m.end, m.type) for m in found[modern]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We surveyed nurses during the COVID-19 pandemic.", ["COVID-19 Disease"]),
        ("SARS-CoV-2 enters cells through ACE2.", ["SARS-CoV-2 Species", "ACE2 Gene"]),
        ("AN OUTBREAK OF MEASLES IN A SCHOOL.", ["MEASLES Disease"]),
        (
            "HEPATOTOXICITY OF ACETAMINOPHEN IN RATS.",
            ["HEPATOTOXICITY Disease", "ACETAMINOPHEN Chemical", "RATS Species"],
        ),
        ("We found BRAFV600E in one sample.", ["BRAF Gene", "V600E Variant"]),
        ("We found BRAF(V600E) in one sample.", ["BRAF Gene", "V600E Variant"]),
        ("We found p.(Trp24*) in CFTR.", ["p.(Trp24*) Variant", "CFTR Gene"]),
        ("This trial is registered with ClinicalTrials.gov, number NCT09990001.", []),
    ],
)
def test_biored_reads_recent_abstracts(biored, text, expected):
    assert [f"{m.text} {m.type}" for m in biored.tag(text)] == expected


def test_a_small_input_loads_no_compiler():
    program = "import sys, deepexhaustive as d; d.Tagger.load(device='cpu').tag('T cells')"
    check = "sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", f"{program}; {check}"]).returncode == 0


@pytest.mark.skipif("DEEPEXHAUSTIVE_DATA" not in os.environ, reason="needs GENIA and BioRED")
@pytest.mark.parametrize(
    ("model", "test_set"),
    [("genia", model_card.genia_test_sentences), ("biored", model_card.biored_test_abstracts)],
)
def test_the_card_gives_its_scores_on_raw_text(model, test_set):
    card = manual.section("models.md", f"The model `{model}`")
    report = model_card.report_of(model, test_set())
    assert report.thresholds.calibration_error < 0.03
    for name, counts in model_card.rows(report).items():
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
