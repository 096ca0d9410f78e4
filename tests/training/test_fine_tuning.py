"""Fine-tuning loses no type unasked, and learns corrections."""

import logging
import random
import re
from dataclasses import replace
from itertools import count

import msgspec
import pytest

from deepexhaustive import Error, score, train, write
from deepexhaustive.documents import from_tokens
from deepexhaustive.own_data.annotated_types import StatedTypes
from deepexhaustive.own_data.user_corpus import UserCorpus
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.type_selection import TypeSelection
from tests import toy

GENE_NAMES = "Abl Myc Ras Src Jun Fos Kit Met Ret Syk Lck Fyn"
DISEASE_NAMES = "gout flu mumps rabies acne polio lupus asthma croup colic tetanus scurvy"
NAMES = {"Gene": GENE_NAMES.split(), "Disease": DISEASE_NAMES.split()}
TYPE_OF = {name: type_ for type_, names in NAMES.items() for name in names}
SMALL = {"lstm_units": 16, "character_units": 8, "hidden_units": 16, "max_region": 3}
SMALL |= {"learning_rate": 0.02, "min_word_count": 1, "batch_size": 8, "min_epoch_steps": 60}
SMALL |= {"input_dropout": 0, "lstm_dropout": 0.1, "averaged_steps": 0}


def abstracts(number, seed=0):
    """Documents of five sentences, each with a gene and a disease."""
    sampler, made = random.Random(seed), []
    for k in range(number):
        sentences = []
        for _ in range(5):
            names = sampler.sample([sampler.choice(own) for own in NAMES.values()], 2)
            words = [w for name in names for w in (sampler.choice(toy.FILLERS), name)] + ["."]
            sentences.append((words, [(n, n + 1, TYPE_OF[words[n]]) for n in (1, 3)]))
        made.append(from_tokens(f"{seed}-{k}", sentences))
    return made


def keeping(documents, is_kept):
    return [replace(d, mentions=tuple(filter(is_kept, d.mentions))) for d in documents]


def only(type_, documents):
    return keeping(documents, lambda mention: mention.type == type_)


def sentence(text, *spans):
    return from_tokens(text, [(text.split(), spans)])


def found(tagger, text):
    return {(m.text, m.type) for m in tagger.tag(text)}


@pytest.fixture(scope="module")
def initial(tmp_path_factory):
    """The file of a flat model that finds every gene and disease."""
    folder = tmp_path_factory.mktemp("initial")
    options = {"settings": SMALL, "vectors": "none", "epochs": 2, "device": "cpu"}
    train(abstracts(30, 1), folder, dev=abstracts(2, 2), **options)
    return folder / "model.safetensors"


@pytest.fixture
def saved(tmp_path):
    """Write each list of documents to a file, and return the files."""

    def save(*files):
        paths = [tmp_path / f"{k}.jsonl" for k in range(len(files))]
        for documents, path in zip(files, paths, strict=True):
            write(documents, path)
        return paths

    return save


@pytest.fixture
def fine_tune(initial, saved, tmp_path):
    def run(*files, out="model", **options):
        options = {"dev": files[0], "epochs": 1, "device": "cpu"} | options
        return train(saved(*files), tmp_path / out, init=initial, **options)

    return run


@pytest.fixture
def unannotated(initial, saved):
    """The types that each training document is found not to annotate."""

    def find(*files, marks=None):
        paths = saved(*files)
        stated = StatedTypes.parse(marks and {paths[k]: types for k, types in marks.items()})
        own = UserCorpus(paths, dev=abstracts(1, 9), marks=stated)
        corpus, _ = own.prepare("alphanumeric+recut", SavedModel.load(initial))
        return list({e.document: set(e.unannotated) for e in corpus.train}.values())

    return find


def every_tenth_gene(documents):
    number = count()
    return keeping(documents, lambda m: m.type == "Disease" or next(number) % 10 == 0)


DISEASES = only("Disease", abstracts(12))
STRAY_GENES = {
    "a file with one gene": [DISEASES, [sentence("the Myc .", (1, 2, "Gene"))]],
    "one abstract with its genes": [abstracts(1, 3) + DISEASES],
    "a tenth of the genes": [every_tenth_gene(abstracts(12))],
}


@pytest.mark.parametrize("case", STRAY_GENES)
def test_stray_mentions_do_not_cost_the_model_their_type(fine_tune, caplog, case):
    caplog.set_level(logging.INFO)
    tagger, gold = fine_tune(*STRAY_GENES[case]), abstracts(10, 4)
    assert all(each.f > 95 for each in score(gold, tagger.tag_documents(gold)).by_type.values())
    assert re.search(r"annotated in \S*0.jsonl.*: Gene \(.*the model finds \d", caplog.text)
    assert "share no type" not in caplog.text
    assert "the model's own predictions are kept" in caplog.text


def test_each_document_is_judged_by_what_the_model_finds_in_it(unannotated):
    assert unannotated(abstracts(1, 3) + DISEASES) == [set()] + [{"Gene"}] * 12
    assert unannotated(abstracts(20, 3) + DISEASES[:1]) == [set()] * 20 + [{"Gene"}]
    assert unannotated(*([d] for d in abstracts(1, 3) + DISEASES)) == [set()] + [{"Gene"}] * 12


def test_a_few_predictions_that_a_file_lacks_are_errors_if_other_files_have_their_type(unannotated):
    fix = [sentence(f"{word} Met in gout", (3, 4, "Disease")) for word in toy.FILLERS]
    assert unannotated(abstracts(6), fix)[6:] == [set()] * 6
    assert unannotated(DISEASES, fix)[12:] == [{"Gene"}] * 6


def test_a_file_without_mentions_shows_what_is_no_entity_unless_it_outweighs_the_rest(unannotated):
    negative = keeping(abstracts(2, 5), lambda mention: False)
    assert unannotated(abstracts(12), negative)[-1] == set()
    assert unannotated(DISEASES, [sentence("the Myc .", (1, 2, "Gene"))], negative)[-1] == {"Gene"}


def test_the_user_has_the_last_word(unannotated):
    assert unannotated(DISEASES, marks={0: "all"}) == [set()] * 12
    assert unannotated(abstracts(3), marks={0: "Disease"}) == [{"Gene"}] * 3


def test_corrections_are_learned_although_the_teacher_disagrees(fine_tune):
    """The file annotates no genes, so the teacher teaches them everywhere else."""
    fix = [sentence(f"{w} Kit and Myc", (1, 2, "Disease")) for w in toy.FILLERS]
    fix += [sentence(f"{w} Ras flu and Jun", (1, 3, "Disease")) for w in toy.FILLERS]
    tagger = fine_tune(fix)
    assert found(tagger, "the Kit in Fos .") == {("Kit", "Disease"), ("Fos", "Gene")}
    assert found(tagger, "the Ras flu and Jun") == {("Ras flu", "Disease"), ("Jun", "Gene")}


def test_rehearsal_keeps_a_type_that_the_new_data_only_corrects(fine_tune):
    fix = [sentence(f"{w} Met in gout .", (3, 4, "Disease")) for w in toy.FILLERS]
    gold = keeping(abstracts(10, 4), lambda mention: mention.text != "Met")

    def gene_f(tagger):
        return score(gold, tagger.tag_documents(gold)).by_type["Gene"].f

    tagger = fine_tune(fix, marks="all")
    assert found(tagger, "the Met and Myc .") == {("Myc", "Gene")}
    assert gene_f(tagger) > 95
    assert gene_f(fine_tune(fix, out="without", marks="all", settings={"rehearsal": 0})) < 50


def test_a_selection_that_drops_types_names_them_and_the_way_to_keep_them(initial, caplog):
    renamed = [sentence(f"{word} gout", (1, 2, "Illness")) for word in toy.FILLERS]

    def prepare(types):
        own = UserCorpus(renamed, dev=renamed, types=TypeSelection.parse(types))
        own.prepare("alphanumeric+recut", SavedModel.load(initial))

    prepare("Illness=Disease")
    (warning,) = caplog.messages
    assert "leaves out the initial model's Gene" in warning
    prepare(warning.rpartition("--types ")[2])
    assert caplog.messages == [warning]


def test_a_few_flat_corrections_leave_a_nested_model_nested(toy_model, tmp_path):
    flat = [sentence(f"{w} Myc", (1, 2, "protein")) for w in toy.FILLERS]
    flat += [sentence("the promoter", (1, 2, "DNA"))]
    tagger = train(flat, tmp_path, dev=flat, init=toy_model, epochs=1, device="cpu")
    assert found(tagger, "the Ras gene") == {("Ras", "protein"), ("Ras gene", "DNA")}


def test_a_resumed_run_ends_as_an_unbroken_one(fine_tune, tmp_path):
    for out, epochs in (("resumed", 1), ("resumed", 2), ("whole", 2)):
        fine_tune(DISEASES, out=out, epochs=epochs, settings={"min_epoch_steps": 0})
    assert (
        len({(tmp_path / o / "model.safetensors").read_bytes() for o in ("resumed", "whole")}) == 1
    )


def test_a_run_that_an_earlier_release_began_says_why_it_cannot_go_on(fine_tune, tmp_path):
    quick = {"settings": {"min_epoch_steps": 0}}
    fine_tune(DISEASES, **quick)
    model = SavedModel.load(tmp_path / "model" / "model.safetensors")
    facts = {name: value for name, value in model.origin.facts.items() if name != "rehearsal"}
    earlier = replace(model, origin=msgspec.structs.replace(model.origin, facts=facts))
    earlier.save(tmp_path / "earlier" / "model.safetensors", embed_vectors=True)
    with pytest.raises(Error, match=r"rules of fine-tuning.*could lose a type.*--retrain"):
        fine_tune(DISEASES, out="earlier", **quick)
