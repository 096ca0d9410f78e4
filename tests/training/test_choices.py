"""What a user's data decides: the dev set, the language, the recipe and the region size."""

import logging
import lzma
import os
import random
import re
from dataclasses import replace
from pathlib import Path

import pytest

from deepexhaustive import Document, Error, Mention, train
from deepexhaustive.documents import from_tokens
from deepexhaustive.own_data import jobs
from deepexhaustive.own_data.dev_split import hold_out, hold_out_if_large, make_folds
from deepexhaustive.own_data.user_corpus import UserCorpus
from deepexhaustive.recipes import load_recipe
from deepexhaustive.text.examples import Example

TINY = {"lstm_units": 4, "character_units": 2, "hidden_units": 4, "min_epoch_steps": 0}
QUICK = {"settings": TINY | {"transformer": "none"}, "epochs": 1, "device": "cpu"}
DATA = Path(os.environ.get("DEEPEXHAUSTIVE_DATA", ""))
FOOTER = ["This report was generated automatically", "Contact the laboratory with any questions"]


def documents(texts):
    """Each text's first word is its mention."""
    return [Document(str(k), t, (Mention(0, t.index(" "), "X"),)) for k, t in enumerate(texts)]


def reports(count):
    return [
        Example(tuple(text.split()), spans, k)
        for k in range(count)
        for text, spans in [(f"Myc{k} is high", ((0, 1, "Gene"),)), *((s, ()) for s in FOOTER)]
    ]


def test_a_shared_footer_leaves_a_tenth_to_hold_out(caplog):
    learned, dev = hold_out(reports(150))
    assert (len(learned), len(dev), len({e.document for e in dev})) == (405, 45, 15)
    assert not caplog.messages


def test_only_a_large_corpus_gives_up_a_tenth():
    assert list(map(len, hold_out_if_large(reports(330)))) == [990, 0]
    assert list(map(len, hold_out_if_large(reports(340)))) == [918, 102]


def test_folds_are_alike_and_consist_of_whole_documents():
    examples = reports(150)
    folds = make_folds(examples)
    assert sorted(k for fold in folds for k in fold) == list(range(450))
    assert [len({examples[k].document for k in fold}) for fold in folds] == [38, 38, 37, 37]


def test_a_corpus_with_many_mentions_needs_one_fold():
    spans = tuple((k, k + 1, "X") for k in range(8))
    (fold,) = make_folds([Example((f"w{k}",) * 8, spans, k) for k in range(400)])
    assert len(fold) == 100


@pytest.mark.parametrize("seed", range(30))
def test_any_corpus_is_divided_with_mentions_on_both_sides(seed):
    sampler = random.Random(seed)
    count, size = sampler.randint(2, 60), sampler.choice([1, 3, 100])
    annotated = set(sampler.sample(range(count), sampler.randint(2, count)))
    examples = [
        Example((f"w{sampler.randrange(40)}",), ((0, 1, "X"),) * (k in annotated), k // size)
        for k in range(count)
    ]
    assert all(any(e.spans for e in side) for side in hold_out(examples))
    folds = make_folds(examples)
    assert len(set().union(*folds)) == sum(map(len, folds))
    assert all(annotated.intersection(fold) and annotated.difference(fold) for fold in folds)


def test_one_annotated_sentence_cannot_be_divided():
    with pytest.raises(Error, match="only one sentence has mentions"):
        make_folds([Example(("Myc",), ((0, 1, "Gene"),)), Example(("and",), (), 1)])


NOTES = ["Pt c/o CP x3d. Hx HTN, DM2.", "Metoprolol 25 mg bid. No SOB.", "Afebrile. Lungs clear."]


def test_a_stated_language_is_believed(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    assert train(documents(NOTES), tmp_path, language="en", **QUICK).language == "en"
    assert "not English" not in caplog.text


def test_danish_with_a_quarter_of_english_is_danish():
    danish = (
        "Kommunen har besluttet at bygge en ny skole ved havnen, fordi der er kommet flere børn."
    )
    english = "That is the end of the road for this team and the coach, with all of the money gone."
    own = documents([danish, danish, danish, english] * 10)
    assert jobs.language_of(own) == "da"
    assert jobs.best_recipe(UserCorpus(own, language="da"), {}, False)[0] == "fast-multilingual"


def test_german_is_split_by_its_own_rules(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    text = "Müller{} kam am 3. Oktober nach Berlin. Er blieb dort bis zum 12. Mai bei der Familie."
    tagger = train(documents(map(text.format, range(7))), tmp_path, **QUICK)
    assert (tagger.language, tagger.saved.about.sentences) == ("de", {"train": 14})
    assert "seems to be in 'de'; if it is not, give --language" in caplog.text


@pytest.mark.parametrize(
    ("text", "recipe"),
    [
        ("Zolmitriptan attenuates trigeminal nociception in hyperglycemic rats", "pretrained"),
        (
            "Margaret walked home through the village, and her brother said nothing",
            "fast-transformer",
        ),
        (
            "Parsing is slow unless the compiler caches each module's syntax tree",
            "fast-transformer",
        ),
    ],
)
def test_the_field_of_english_text_chooses_the_recipe(text, recipe):
    assert jobs.best_recipe(UserCorpus(documents([text])), {}, False)[0] == recipe


@pytest.mark.parametrize("name", ["BioRED_TrainDev", "BC5CDR_TrainDev", "SPECIES_Train"])
def test_any_sixty_biomedical_titles_are_biomedical_english(name):
    if not (path := DATA / "pubtator" / f"{name}.PubTator.xz").exists():
        pytest.skip(f"needs {path.name}")
    titles = re.findall(r"\|t\|(.*)", lzma.decompress(path.read_bytes()).decode())
    for seed in range(20):
        sample = [Document("", title) for title in random.Random(seed).sample(titles, 60)]
        assert (jobs.language_of(sample), jobs.is_biomedical(sample)) == ("en", True)


@pytest.mark.parametrize(("sentences", "kept_apart"), [(4, False), (12, True)])
def test_a_stray_mention_of_a_whole_abstract_decides_nothing(sentences, kept_apart, caplog):
    sentence = "Protein{} one two three four five six seven eight nine ten binds DNA. "
    abstracts = []
    for number in range(5):
        text = "".join(sentence.format(f"{number}x{k:02}") for k in range(sentences)).strip()
        spans = [match.span() for match in re.finditer(r"Protein.*? ten|DNA", text)]
        abstracts.append(Document(str(number), text, tuple(Mention(*s, "X") for s in spans)))
    first = abstracts[0]
    abstracts[0] = replace(first, mentions=(Mention(0, len(first.text), "X"), *first.mentions))

    job = jobs.job_for(UserCorpus(abstracts, abstracts[1:2]), load_recipe("tuned"))
    assert (job.settings.max_region, job.settings.overlaps) == (11, "none")
    assert (len(job.data.train) == 5 * sentences) == kept_apart
    assert re.search(r"mentions: 1 .* \(left out\)", caplog.text)


def test_the_region_size_is_announced_with_the_mentions_that_it_covers(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    sizes = [12, 12, 1, 1, 150]
    data = [from_tokens(str(k), [([f"w{k}"] * n, [(0, n, "X")])]) for k, n in enumerate(sizes)]
    train(data, tmp_path, language="en", **QUICK)
    assert "max_region=12 covers 4 of 5 mentions" in caplog.text
