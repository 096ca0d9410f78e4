import json
import pickle
import random
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pytest

from deepexhaustive import Document, Error, Tagger, evaluate, read
from deepexhaustive.documents import from_tokens
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.tagging.dictionary import Dictionary
from tests import toy

TEXT = "BRCA1 and 2,4-dinitrophenol in breast cancer"
LISTED = {("BRCA1", "Gene"), ("2,4-dinitrophenol", "Chemical"), ("breast cancer", "Disease")}


@pytest.fixture
def annotated(toy_model):
    """The texts and types of the mentions that come from a dictionary."""

    def tag(terms, text, **options):
        mentions = Tagger.load(toy_model, dictionary=terms).tag(text, **options)
        return [(m.text, m.type) for m in mentions if m.type not in ("DNA", "protein")]

    return tag


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("term", "text", "found"),
    [
        ("p53", "p53, anti-p53, p530, αp53 and P53", "p53|p53|P53"),
        ("IL-2", "IL 2, IL\u20112, IL - 2, IL-\n2, IL-2R, IL2", "IL 2|IL\u20112|IL - 2|IL-\n2"),
        ("CD4- cells", "CD4 cells, CD4- cells and CD4+ cells", "CD4- cells"),
        ("Breast  cancer ", "BREAST CANCER, or breast\ncancer", "BREAST CANCER|breast\ncancer"),
        ("breast cancer", "in the breast\n\nCancer is", ""),
        ("WAS", "Was it WAS? It was.", "WAS"),
        ("As", "as As", "As"),
        ("A-T", "a T cell in A-T", "A-T"),
        ("AND-1", "AND-1 was at 0 and 1", "AND-1"),
        ("ASPIRIN", "aspirin", "aspirin"),
        ("Crohn's disease", "Crohn\u2019s disease", "Crohn\u2019s disease"),
        ("Sjögren", "ß İ Sjo\u0308gren", "Sjo\u0308gren"),
        ("Nov. Gen", "It is Nov. Gen. We see", "Nov. Gen"),
        ("Yes! Protein", "It is Yes! Protein is", "Yes! Protein"),
        ("(R)-warfarin", "((R)-warfarin)", "(R)-warfarin"),
        ("肺癌", "他有肺癌。", "肺癌"),
        ("a.*", "a.* abc", "a.*"),
        ("as\u00adthma", "\u200eAsth\u200bma\u2060, asth\u00ad\nma", "Asth\u200bma|asth\u00ad\nma"),
        ("ma", "asth\u00adma", ""),
        ("Cough, Dry", "dry cough or cough, dry", "dry cough|cough, dry"),
    ],
    ids=range(20),
)
def test_what_counts_as_an_occurrence(annotated, term, text, found):
    assert "|".join(text for text, _ in annotated({term: "X"}, text)) == found


def test_a_soft_hyphen_keeps_the_offsets(toy_model):
    tagger = Tagger.load(toy_model, dictionary={"asthma": "Mine", "gout": "Mine"})
    found = tagger.tag("Asth\u00adma and gout were common.", types="Mine")
    assert [(m.start, m.end) for m in found] == [(0, 7), (12, 16)]


def test_one_term_may_have_very_many_types():
    """This took minutes when each further type copied all the earlier ones."""
    Path("a.csv").write_text("term,type\n" + "".join(f"gout,T{k}\n" for k in range(20_000)))
    assert len(Dictionary.of("a.csv").spellings["gout"]) == 20_000


def test_the_spelling_in_the_text_chooses_among_those_listed(annotated):
    terms = {"cat": "Species", "CAT": "Gene", "insulin": ["Gene", "Drug"]}
    found = annotated(terms, "Cat, CAT, insulin")
    assert [type_ for _, type_ in found] == ["Species", "Gene", "Gene", "Drug"]
    assert annotated(terms, "insulin", flat=True) == [("insulin", "Gene")]


def test_a_term_replaces_what_has_its_span_or_crosses_it(toy_model):
    tagger = Tagger.load(toy_model, dictionary={"gene binds": "X", "Ras": "Y", "Src": "PROTEIN"})
    found = tagger.tag("the Myc gene binds Ras and Src gene")
    assert [(m.text, m.type) for m in found] == [
        *[("Myc", "protein"), ("gene binds", "X"), ("Ras", "Y")],
        *[("Src gene", "DNA"), ("Src", "protein")],
    ]
    assert tagger.types == ("DNA", "protein", "X", "Y")
    assert pickle.loads(pickle.dumps(tagger)).tag("a Ras", threshold=1)[0].score == 1


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("overlaps", ["nested", "none"])
def test_only_a_longer_term_displaces_a_term_and_nothing_crosses(toy_model, overlaps, flat):
    saved, draw = SavedModel.load(toy_model / "model.safetensors"), random.Random(0)
    encoder = replace(saved.encoder, settings=replace(saved.settings, overlaps=overlaps))
    replace(saved, encoder=encoder).save(Path("m"), embed_vectors=True)
    texts = [example.words for example in toy.examples(60, 7)]
    starts = [(words, draw.randrange(len(words))) for words in texts[:30]]
    terms = {words[k : k + draw.randint(1, 4)] for words, k in starts}
    tagger = Tagger.load("m", dictionary={" ".join(term): "X" for term in terms})

    def conflict(a, b):
        (start, end), (later, last) = sorted([a, b])
        return later < end and (flat or (start < later and end < last))

    for words, found in zip(texts, tagger.tag_many(texts, threshold=0.01, flat=flat), strict=True):
        spans = [(m.start, m.end) for m in found]
        assert spans == sorted(set(spans), key=lambda span: (span[0], -span[1]))
        assert not any(conflict(a, b) for a, b in combinations(spans, 2))
        listed = {(a, b) for a, b in combinations(range(len(words) + 1), 2) if words[a:b] in terms}
        kept = {(m.start, m.end): len(m.text) for m in found if m.type == "X"}
        assert kept.keys() <= listed
        for a, b in listed - kept.keys():
            length = len(" ".join(words[a:b]))
            assert any(conflict((a, b), other) and kept[other] >= length for other in kept)


def test_a_term_consists_of_given_tokens_within_a_given_sentence(toy_model):
    tagger = Tagger.load(toy_model, dictionary={"IL-2": "X", "p53": "X"})
    sentences = [["IL", "-", "2", "anti-p53", "IL-2", "IL"], ["2"]]
    (tagged,) = tagger.tag_documents([from_tokens("d", [(words, ()) for words in sentences])])
    assert [m.text for m in tagged.mentions if m.type == "X"] == ["IL - 2", "IL-2"]


ROWS = 'BRCA1{0}Gene\r\n"2,4-dinitrophenol"{0}Chemical\r\n\r\nbreast cancer{0} Disease\r\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "\ufeffTerm,Type\r\n" + ROWS.format(",")),
        ("a.csv", "My terms;\n;\nterm;type\n" + ROWS.format(";")),
        ("a.csv", "Begriff;Type\n" + ROWS.format(";")),
        ("a.csv", ROWS.format(";").replace('"', "")),
        ("a.txt", ROWS.format(",")),
        ("a.txt", ROWS.format("\t").replace('"', "")),
        (
            "a.tsv",
            "id\tcategory\tname\n1\tGene\tBRCA1\n2\tChemical\t2,4-dinitrophenol\n"
            "3\tDisease\tbreast cancer\n4\tgene\tBRCA1",
        ),
    ],
    ids=range(7),
)
def test_a_table_is_read_as_a_spreadsheet_saves_it(annotated, name, content):
    Path(name).write_text(content)
    assert set(annotated(name, TEXT)) == LISTED


@pytest.mark.parametrize("header", ["", "Term\n"])
def test_the_type_of_a_plain_list_is_its_name(annotated, header):
    Path("Mine.txt").write_text(f"{header}2,4-dinitrophenol\nBRCA1\nDiabetes, Type 2\n")
    expected = [(text, "Mine") for text in ("BRCA1", "2,4-dinitrophenol", "diabetes, type 2")]
    assert annotated("Mine.txt", f"a term: {TEXT} or diabetes, type 2") == expected


def test_a_cell_may_contain_several_types_or_none(annotated, caplog):
    caplog.set_level("INFO")
    Path("mine.csv").write_text("term,type,notes\nBRCA1,A; B,\ncancer,,\n")
    assert annotated("mine.csv", TEXT) == [("BRCA1", "A"), ("BRCA1", "B"), ("cancer", "mine")]
    assert "terms without a type (1)" in caplog.text
    assert "the terms under 'term' and their types under 'type', but not 'notes'" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "a.csv: contains no terms"),
        (b"term,type\n", "a.csv: contains no terms"),
        (b"term,type\na,B\n2,4-D,C\n", "a.csv, line 3: expected 2 cells, not 3"),
        (b"Diabetes, Type 2\nasthma\n", "a.csv, line 2: expected 2 cells, not 1; name the columns"),
        (b"G,a\nG,b\nG,c\nG,d\nG,e\n", "the first column seems to contain the types"),
        (b'a,B\n"b,B\nc,B\n', "a.csv, line 2: a cell starts with a quote"),
        (b"a,B\nSj\xf6gren,B\n", "a.csv, line 2: not UTF-8"),
        (b"PK\3\4", "save the sheet as CSV"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_one_line(cli, toy_model, content, message):
    Path("a.csv").write_bytes(content)
    result = cli("tag", "--model", toy_model, "--dictionary", "a.csv", "--to", "csv", input=TEXT)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert message in result.stderr


@pytest.mark.parametrize("terms", [3, {}, {"a": ""}, {"a": []}, {1: "A"}, ["absent"], "-"], ids=str)
def test_a_bad_argument_is_an_error(toy_model, terms):
    with pytest.raises(Error):
        Tagger.load(toy_model, dictionary=terms)


def test_a_sheet_of_counts_is_a_dictionary_and_an_input(cli, toy_model):
    Path("Gene.txt").write_text("SEPT9\n")
    tag = ("tag", "--model", toy_model, "--types", "Gene")
    cli(*tag, "--dictionary", "Gene.txt", "--to", "counts", "--into", "top.csv", input="a SEPT9")
    result = cli(*tag, "--dictionary", "top.csv", input="the SEPT9")
    assert [m["text"] for m in json.loads(result.stdout)["mentions"]] == ["SEPT9"]
    refused = cli(*tag, "--dictionary", "top.csv", "--into", "top.csv", input="a")
    assert "would overwrite the input" in refused.stderr


def test_only_the_listed_terms_can_be_counted(cli, toy_model):
    Path("protein.tsv").write_text("Nr\tKürzel\n1\tSEPT9\n2\tgout\n")
    tag = ("tag", "--model", toy_model, "--to", "counts")
    terms, text = ("--dictionary", "protein.tsv:Kürzel"), "Gout is in Myc gene, and gout too"
    assert "Myc,protein" in cli(*tag, *terms, input=text).stdout
    rows = cli(*tag, *terms, "--dictionary-only", input=text).stdout.splitlines()
    assert [row.split(",")[:5] for row in rows[1:]] == [
        ["gout", "protein", "2", "1", "gout | Gout"]
    ]
    assert "needs --dictionary" in cli(*tag, "--dictionary-only", input=text).stderr


def test_python_can_also_leave_out_the_model(toy_model):
    tagger = Tagger.load(toy_model, dictionary={"gout": "X"}, dictionary_only=True)
    assert [m.text for m in tagger.tag("gout is in Myc gene")] == ["gout"]
    assert tagger.types == ("X",)
    with pytest.raises(Error, match="needs a dictionary"):
        Tagger.load(toy_model, dictionary_only=True)


def test_a_term_over_our_sentence_break_is_written_in_one_sentence(cli, toy_model):
    Path("X.txt").write_text("Yes! Protein\n")
    options = ("--dictionary", "X.txt", "--types", "X", "--into", "a.conll")
    cli("tag", "--model", toy_model, *options, input="It is Yes! Protein is")
    assert [m.text for m in read("a.conll")[0].mentions] == ["Yes ! Protein"]


def test_workers_find_terms_and_receipts_follow_their_content(cli, toy_model):
    for name in "ab":
        Path(name).write_text(TEXT)

    def tagged(terms, *options):
        Path("terms.csv").write_text(terms)
        options = ("--model", toy_model, "--dictionary", "terms.csv", "--out", "out", *options)
        written = cli("tag", "a", "b", *options).stderr.count("wrote")
        return written, [m.type for m in read("out/b.jsonl")[0].mentions]

    assert tagged("BRCA1,Gene", "--jobs", 2, "--types", "Gene") == (2, ["Gene"])
    assert tagged("term;type\nBRCA1;Gene", "--types", "Gene") == (0, ["Gene"])
    assert tagged("BRCA1,Gene\ncancer,Gene", "--jobs", 1, "--types", "Gene") == (2, ["Gene"] * 2)
    assert tagged("BRCA1,Gene\ncancer,Gene", "--jobs", 1, "--types", "Gene=G") == (2, ["G"] * 2)
    only = ("--jobs", 1, "--types", "Gene=G", "--dictionary-only")
    assert tagged("BRCA1,Gene\ncancer,Gene", *only) == (2, ["G"] * 2)
    assert not list(Path("out").glob("*.unfinished"))


def test_a_score_names_the_dictionary(toy_model):
    tagger = Tagger.load(toy_model, dictionary={"Yes! Protein": "X"})
    gold = list(tagger.tag_documents([Document("d", "It is Yes! Protein is")]))
    report = evaluate(gold, tagger)
    assert report.by_type["X"].f == 100
    assert "|dictionary:" in report.signature


def test_a_term_of_a_dropped_type_displaces_nothing(toy_model, caplog):
    tagger = Tagger.load(toy_model, device="cpu", dictionary={"Myc": "listed"})
    assert [m.text for m in tagger.tag("in Myc gene", types="protein")] == ["Myc"]
    assert "leaves out the dictionary's terms of listed" in caplog.text


def test_sheets_of_counts_are_not_counted_as_texts(cli, toy_model):
    cli("tag", "--model", toy_model, "--to", "counts", "--into", "top.csv", input="in Myc gene")
    assert "is not read back" in cli("convert", "top.csv", "-", "--to", "counts").stderr
