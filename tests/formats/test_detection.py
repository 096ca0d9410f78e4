"""Prose stays whole, and other input is read as what it is or refused by name."""

import json
import random
import textwrap

import pytest

from deepexhaustive import Document, Error, read
from deepexhaustive.formats import read_annotated, stream

BOTH = [("Eastport", "LOC"), ("Norland Bank", "ORG")]
# Ordinary phrases whose words or punctuation also occur in some format.
PHRASES = """
    blood group O | Serotype A | serotype O | group O | type B | class I | vitamin E | protein S
    activated B-cells | the I-band | vitamin B-12 | E-cadherin | S-phase | L-dopa | U-turn | B-ALL
    I/O | A/O | and/or | mg/kg | anti-O | O | I | O antigen | 2,3 DPG | 1,25 dihydroxy | 0,5 ml
    Abstract | Text | Title | Body | Content | Sentence | 2019 | 12 | 0 | - | T1 | PMID: 123 | DOI
    IL-2 binds its receptor | unlike the others | we found | it is rare | in mice | DNA | snake_case
    [1] | {sic} | <0.05 | "quoted" | #3 | AB | TY | ER | PT | 50% | @home | Smith J | et al. | µg
"""
PUNCTUATION = [" ", " ", " ", ", ", ", ", "; ", ". ", ": ", "\n", "\n", "\n\n", ".\n", "\n\t"]


def random_prose(rng):
    phrases = [one.strip() for line in PHRASES.split("\n") for one in line.split("|") if line]
    # A text keeps to a few phrases and habits, as lists and forms do, so that patterns arise.
    phrases, marks = (
        rng.sample(phrases, rng.randint(2, 12)),
        rng.sample(PUNCTUATION, rng.randint(1, 3)),
    )
    parts = (rng.choice(phrases) + rng.choice(marks) for _ in range(rng.choice([2, 3, 5, 12, 60])))
    text = "".join(parts).rstrip(rng.choice(["", " ,;:.\n\t"]))
    return textwrap.fill(text, rng.randint(15, 70)) if rng.random() < 0.2 else text


def test_prose_stays_whole(save):
    rng = random.Random(0)
    for _ in range(1000):
        prose = random_prose(rng)
        assert read(save(prose, "note.txt")) == [Document("note", prose)], prose


@pytest.mark.parametrize(
    "prose",
    [
        "IL-2 binds its receptor, unlike blood group O\n",
        "Serotype A; serotype O",
        "Abstract, 2019\nIL-2 binds its receptor, and T cells grow\nCD4 falls, but CD8 rises\n",
        "Group O\nType O\nSerotype O\nActivated B-cells\n",
        "We measured the level of\n2,3 DPG\n",
        "\tBlood group O\n",
        "1.\tIt binds\n2.\tIt acts\n3.\tIt ends\n",
    ],
)
def test_prose_that_was_once_taken_for_a_format(cli, prose):
    result = cli("convert", "-", "-", input=prose)
    assert json.loads(result.stdout)["text"] == prose


@pytest.mark.parametrize(
    ("content", "name", "kind"),
    [
        ("% Saved\n@article{key1,\n  title = {On Tbx5},\n}\n", "a.txt", "BibTeX; export .* RIS"),
        ("Words.", "a.bib", "BibTeX"),
        ("<!DOCTYPE html><p>Words.", "a.txt", "HTML"),
        ("<TEI><text><p>Words.</p></text></TEI>\n", "a", "XML or HTML"),
        ("{\\rtf1\\ansi Words.}", "a.txt", "rich text"),
        ("gene\trole\torgan\nTbx5\tgrowth\theart\nNkx2\tform\tlung\n", "a.txt", "'gene', 'role'"),
    ],
)
def test_what_is_plainly_not_prose_is_refused_by_name(save, content, name, kind):
    with pytest.raises(Error, match=f"{kind}.*--from text"):
        read(save(content, name))
    assert read(save(content, name), "text")[0].text == content


@pytest.mark.parametrize(
    ("content", "kind"), [(b"%PDF-1.7\n\xe2\xe3", "a PDF"), (b"PK\x03\x04\0\xff", "a Word, Excel")]
)
def test_a_binary_file_is_refused_by_name(save, content, kind):
    with pytest.raises(Error, match=f"seems to be {kind}"):
        read(save(content))


def test_one_line_says_what_was_read(cli, save):
    def said(*paths):
        return cli("convert", *paths, "-").stderr.splitlines()

    a, b = (save("TY  - JOUR\nAB  - It acts.\nER  - \n" * 2, name) for name in ("a.txt", "b.txt"))
    assert said(a) == [f"read {a} as RIS citations: 2 documents"]
    assert said(a, b, c := save("Tbx5\tB-x\n", "c.txt")) == [
        "read 2 files as RIS citations: 4 documents",
        f"read {c} as token columns: 1 document",
    ]
    assert not said(a, "--from", "text")


def test_every_file_of_a_folder_is_read_or_named(save, tmp_path, caplog):
    save("TY  - JOUR\nAN  - 7\nAB  - It acts.\nER  - \n", "citation.ris")
    for name in ("changelog.txt", "notes.txt", "README.md", "page.html", "a.png", "b.png"):
        save("Some words.", name)
    save("", "empty.txt")
    assert [document.id for document in stream(tmp_path)] == ["changelog", "7", "notes"]
    names = "README.md, a.png, b.png, empty.txt, page.html"
    assert caplog.messages == [f"{tmp_path}: skipped 5 files: {names}"]


def test_what_describes_a_corpus_is_not_part_of_it(save, tmp_path, caplog):
    save('{"text": "Tbx5", "label": [[0, 4, "x"]]}', "train.json")
    save("Nkx2\tB-x\n", "dev.txt")
    save('{"citation": "", "features": {}}', "dataset_info.json")
    save("Mended some tags.", "changelog.txt")
    assert [document.text for document in read_annotated(tmp_path)] == ["Nkx2", "Tbx5"]
    assert "skipped 2 files: changelog.txt, dataset_info.json" in caplog.text


@pytest.mark.parametrize("gap", ["NA", "N/A", " ", "null"])
def test_rows_without_an_id_are_separate_documents(save, gap):
    path = save(f"id,text\n{gap},It acts\n{gap},It binds\n7,It ends\n", "a.csv")
    assert [document.id for document in read(path)] == ["row-1", "row-2", "7"]


@pytest.mark.parametrize(
    "content",
    [
        "Norland_B-ORG Bank_I-ORG left_O Eastport_B-LOC\n",
        "Norland_ORG Bank_ORG has_O left_O Eastport_LOC ._O\n",
        "Norland Bank left\nB-ORG I-ORG O\n\nEastport grew\nB-LOC O\n",
        "Norland\tBank\tleft\tEastport\nB-ORG\tI-ORG\tO\tB-LOC\n",
    ],
)
def test_tags_after_an_underscore_or_on_alternate_lines(found, content):
    assert found(content, "a.txt") == BOTH


def test_an_underscore_may_be_part_of_a_word_or_type(found):
    assert found("T_B-cell_type cells_I-cell_type a_b_O\n") == [("T cells", "cell_type")]


def test_a_line_of_words_without_its_tags_is_named(found):
    with pytest.raises(Error, match="line 5: expected a token and a tag"):
        found("Norland Bank\nB-ORG I-ORG\nIt grew\nO O\nIt fell\nThey left\nO O\n")


@pytest.mark.parametrize("end_shift", [0, 1])
@pytest.mark.parametrize("quoted", [False, True])
def test_offsets_that_count_from_1_are_refused(found, end_shift, quoted):
    text = "Norland Bank left Eastport today"
    spans = [
        {"start": a + 1, "end": b + end_shift, "label": "x", "text": text[a:b] if quoted else None}
        for a, b in [(0, 12), (18, 26)]
    ]
    with pytest.raises(Error, match="offsets seem to count from 1"):
        found(json.dumps({"text": text, "spans": spans}))


def test_one_mention_within_a_word_is_only_doubted(found, caplog):
    assert found('{"text": "an mRNA", "label": [[4, 7, "x"]]}') == [("RNA", "x")]
    assert "seem to count from 1" in caplog.text


@pytest.mark.parametrize("rows_before", [0, 1])
def test_the_limit_on_a_cell_s_list_is_named_and_never_skipped(save, rows_before):
    row = '"{}","{}"\n'.format
    long = row(["word"] * 30_000, ["B-x"] * 30_000)
    content = "tokens,ner_tags\n" + row(["a"], ["B-x"]) * rows_before + long
    with pytest.raises(Error, match="'tokens' is longer than the limit of 200,000 characters"):
        read(save(content, "a.csv"), skip_bad=True)


def test_every_caller_gets_the_text_that_the_mentions_index(save):
    path = save('title,abstract,entities\nOne,It is,\nTwo,a Tbx5,"[[2, 6, ""x""]]"\n', "a.csv")
    for documents in (stream(path), read(path), read_annotated(path)):
        assert [document.text for document in documents] == ["It is", "a Tbx5"]
    assert [document.fields for document in stream(path)] == [{"title": "One"}, {"title": "Two"}]
