"""Files that other libraries write are read right."""

import json

import pytest

from deepexhaustive.errors import Error
from deepexhaustive.formats import read

WORDS = ["🧪", "Tbx5", "gene", "acts", "."]
NESTED = [("Tbx5", "protein"), ("Tbx5 gene", "DNA")]


@pytest.fixture
def doc():
    spacy = pytest.importorskip("spacy")
    starts, tags = [True, False, False, True, False], ["O", "B-DNA", "I-DNA", "O", "O"]
    doc = spacy.tokens.Doc(spacy.vocab.Vocab(), WORDS, sent_starts=starts, ents=tags)
    doc.spans["sc"] = [spacy.tokens.Span(doc, 1, 2, "protein"), *doc.ents]
    return doc


def test_spacy(doc, found, save):
    from spacy.tokens import DocBin

    content = DocBin(docs=[doc], store_user_data=True).to_bytes()
    assert found(content) == found(json.dumps(doc.to_json())) == NESTED
    first, _ = read(save(content * 2))
    assert [first.words(sentence) for sentence in first.sentences] == [WORDS[:3], WORDS[3:]]
    with pytest.raises(Error, match="cut short"):
        found(content[:-9])


@pytest.mark.parametrize(
    "columns",
    [
        {"tokens": WORDS, "ner_tags": [0, 1, 2, 0, 0], "nested_ner_tags": ["O", "protein", *"OOO"]},
        {
            "text": "Tbx5 gene",
            "spans": {"start": [0, 0], "end": [4, 9], "label": ["protein", "DNA"]},
        },
    ],
)
def test_parquet(tmp_path, found, columns):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    features = {"ner_tags": {"feature": {"names": ["O", "B-DNA", "I-DNA"]}, "_type": "Sequence"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    parquet.write_table(pyarrow.Table.from_pylist([columns], metadata=metadata), tmp_path / "a")
    content = (tmp_path / "a").read_bytes()
    assert found(content) == NESTED
    with pytest.raises(Error, match="cut short or damaged"):
        found(content[:-9])


@pytest.mark.parametrize("module", ["bioc.biocxml", "bioc.biocjson"])
def test_bioc(found, module):
    bioc, writer = pytest.importorskip("bioc"), pytest.importorskip(module)
    passages = [bioc.BioCPassage.of_text("On α.", 0), bioc.BioCPassage.of_text("β Tbx5 gene", 6)]
    for text, type_ in NESTED:
        annotation = bioc.BioCAnnotation()
        annotation.id, annotation.text, annotation.infons = type_, text, {"type": type_}
        annotation.add_location(bioc.BioCLocation(8, len(text)))
        passages[1].add_annotation(annotation)
    document = bioc.BioCDocument.of_passages(*passages)
    assert found(writer.dumps(bioc.BioCCollection.of_documents(document))) == NESTED


def test_conllu(found):
    conllu = pytest.importorskip("conllu")
    blank = dict.fromkeys(conllu.parser.DEFAULT_FIELDS)
    rows = [
        ((1, "-", 2), "del", {"NER": "O"}),
        (1, "de", None),
        (2, "el", None),
        (3, "Tbx5", {"NER": "B-DNA", "Inner": "B-protein"}),
        ((3, ".", 1), "empty", None),
        (4, "gene", {"NER": "I-DNA", "SpaceAfter": "No"}),
    ]
    tokens = [blank | {"id": id_, "form": form, "misc": misc} for id_, form, misc in rows]
    assert found(conllu.TokenList(tokens, {"newdoc id": "a"}).serialize()) == NESTED


def test_spacy_without_sentence_starts(save):
    spacy = pytest.importorskip("spacy")
    words = ["It", "rained", "!", "Go", "!", "Team", "won", "."]
    tags = [*"OOO", "B-x", "I-x", "I-x", *"OO"]
    doc = spacy.tokens.Doc(spacy.vocab.Vocab(), words, ents=tags)
    [document] = read(save(spacy.tokens.DocBin(docs=[doc]).to_bytes()))
    assert [document.words(sentence) for sentence in document.sentences] == [words[:3], words[3:]]
