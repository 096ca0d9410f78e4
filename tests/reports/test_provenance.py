import json
import os

import numpy as np
import pytest

from deepexhaustive import Tagger
from deepexhaustive.corpora.genia import load_genia
from deepexhaustive.reports.provenance import fingerprint, share_seen, training_fingerprint
from deepexhaustive.runs.headers import BUNDLED_MODEL
from deepexhaustive.runs.saved_model import SavedModel

SEEN = ["IL", "-", "2", "binds", "."]


def test_a_sentence_takes_four_bytes_that_never_change():
    assert fingerprint([SEEN, SEEN]).tobytes().hex() == "45bba115"


def test_other_tokens_and_case_still_match():
    assert share_seen([["Il-2", "binds."]], fingerprint([SEEN])) == 1
    assert share_seen([["IL-3", "binds."]], fingerprint([SEEN])) == 0


def test_sentences_weigh_by_their_length():
    assert share_seen([SEEN, ["a" * 24], ["\ud800"]], fingerprint([SEEN])) == 0.25
    assert share_seen([], fingerprint([SEEN])) == share_seen([SEEN], fingerprint([])) == 0


def test_a_fine_tuned_model_knows_its_parents_sentences():
    known = fingerprint([["new"]], inherited=fingerprint([SEEN]))
    assert (known.dtype, share_seen([SEEN, ["new"]], known)) == (np.uint32, 1)


def test_a_model_that_only_names_its_own_corpus_has_no_fingerprint():
    assert training_fingerprint(None, "train.conll#0") is None


@pytest.mark.skipif("DEEPEXHAUSTIVE_DATA" not in os.environ, reason="needs DEEPEXHAUSTIVE_DATA")
def test_the_bundled_model_knows_genias_training_split_and_not_its_test_split():
    known, corpus = (
        training_fingerprint(None, SavedModel.load(BUNDLED_MODEL).about.data),
        load_genia(),
    )
    assert np.array_equal(known, fingerprint(e.words for e in corpus.train))
    assert share_seen((e.words for e in corpus.test), known) < 0.01


def test_info_counts_the_parameters_of_the_network(cli):
    counted = json.loads(cli("info", "--json").stdout)["parameters"]
    network = Tagger.load().network
    assert counted.pop("total") == network.count_params() == sum(counted.values())
    assert counted["head"] == network.head.count_params()
    assert set(counted) == {"words", "characters", "lstm", "head"}
