"""The sheet of counts has one row for each name, and counts each article once."""

import random
import re

import pytest

from deepexhaustive import Document, Mention
from deepexhaustive.names import count_names

TITLE = "What {ZORV1} does in the livers of old marmots"
ABSTRACT = (
    "We followed forty marmots through three winters, and took a sample of the liver in each "
    "spring. Those that had lost {QUIL2} slept longer, woke lighter, and had fewer young."
)


def document(text, id="", **fields):
    """The mentions are in braces."""
    spans = [found.span() for found in re.finditer(r"\{.*?\}", text)]
    mentions = tuple(Mention(a - 2 * k, b - 2 * k - 2, "X") for k, (a, b) in enumerate(spans))
    return Document(id, re.sub("[{}]", "", text), mentions, fields=fields)


def citation(id, title=TITLE, abstract=ABSTRACT, **fields):
    return document(f"{title}\n\n{abstract}", id, title=re.sub("[{}]", "", title), **fields)


def spellings(*texts):
    return sorted(sorted(row.spellings) for row in count_names(map(document, texts)))


def counts(*documents):
    return [(row.text, row.mentions, row.documents) for row in count_names(documents)]


@pytest.mark.parametrize(
    "names",
    [
        "cancer|Cancer|cancers|CANCERS",
        "tumor|tumour|tumours|Tumors",
        "IL-2|IL2|IL 2|il\u20112|IL - 2",
        "TNF-α|TNF-alpha|TNFα|TNF alpha",
        "Crohn's disease|Crohn\u2019s disease|Crohn disease",
        "ischaemic oedema|ischemic edema",
        "metastasis|metastases",
        "virus|viruses",
        "kinase|kinases",
        "neuropathy|neuropathies",
        "mouse|mice|Mice",
        "NSAID|NSAIDs",
        "Kras|KRAS|K-ras",
        "rats|rat|Rats",
        "BMS-911543|BMS- 911543",
        "beta2-adrenergic receptor|beta2 -adrenergic receptor",
    ],
)
def test_spellings_of_one_name_share_a_row(names):
    assert spellings(*(f"{{{name}}}" for name in names.split("|"))) == [sorted(names.split("|"))]


@pytest.mark.parametrize(
    "names",
    [
        "IL-1|IL-11|IL-1-1",
        "RAS|RA",
        "Ras|Ra",
        "AIDS|AID",
        "Kras|KRA",
        "kras|KRA",
        "CO|Co",
        "eGFR|EGFR",
        "CD4- cells|CD4+ cells|CD4 cells",
        "c.-12G>A|c.12G>A",
        "protein S|proteins",
        "lamin A|lamina",
        "silica|silicon",
        "ketose|ketosis",
        "(|)|-|'s",
    ],
)
def test_different_things_have_their_own_rows(names):
    found = spellings(*(f"{{{name}}}" for name in names.split("|")))
    assert found == sorted([name] for name in names.split("|"))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("{RA}: {rheumatoid arthritis} ({RA})", 1),
        ("{hepatocellular carcinomas} ({HCCs}; 12 cases) and {HCC}", 1),
        ("{TNF} ({tumor necrosis factor})", 1),
        ("{interleukin (IL)-6}, {IL-6} and {interleukin 6}", 1),
        ("{IL-11} ({IL-1})", 2),
        ("{Cancer} ({colorectal cancer})", 2),
        ("{gout} ({ZORV1})", 2),
        ("cervical {cancer} ({CC})", 2),
    ],
)
def test_an_abbreviation_joins_the_long_form_that_defines_it(text, rows):
    assert len(spellings(text)) == rows


def test_a_spelling_is_listed_as_it_looks():
    assert spellings("{asthma}", "{asth\u00adma}") == [["asthma"]]


def test_an_abbreviation_with_two_meanings_is_counted_for_each():
    texts = "{rheumatoid arthritis} ({RA})", "{retinoic acid} ({RA}) or {RA}", "{RA}"
    assert counts(*(document(text, str(k)) for k, text in enumerate(texts))) == [
        ("retinoic acid", 3, ["1"]),
        ("rheumatoid arthritis", 2, ["0"]),
        ("RA", 1, ["2"]),
    ]


def test_long_forms_that_are_not_mentions_also_tell_meanings_apart():
    found = counts(document("right atrium ({RA})", "1"), document("retinoic acid ({RA})", "2"))
    assert found == [("RA (retinoic acid)", 1, ["2"]), ("RA (right atrium)", 1, ["1"])]


def test_an_undefined_abbreviation_takes_only_a_clear_meaning():
    gout, pain = "{acute gouty arthritis} ({AGA})", "{acute gastric ache} ({AGA})"
    assert spellings(gout, "{AGA}") == [["AGA", "acute gouty arthritis"]]
    assert ["AGA"] in spellings(gout, pain, "{AGA}")
    assert ["AGA"] not in spellings(gout, gout, gout, pain, "{AGA}")
    assert ["GA"] in spellings("{gouty arthritis} ({GA})", "{GA}")


def test_a_name_of_many_documents_comes_before_one_of_many_mentions():
    found = counts(document("{Myc} {Myc} {Myc} {gout}", "a"), document("{Gout} {gout}", "b"))
    assert found == [("gout", 3, ["a", "b"]), ("Myc", 3, ["a"])]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (citation("1", pmid="1"), citation("b.txt:1", pmid="1")),
        (citation("1"), citation("1")),
        (
            citation("1", doi="10.1/AB   LK  - a link"),
            citation("2", "{ZORV1}", f"AIM: {ABSTRACT} © Them", doi="https://doi.org/10.1/ab"),
        ),
        (citation("1", pmid="1"), citation("WOS:7", f"{TITLE.replace('old', 'Old')}.")),
        (citation("1", abstract="", pmid="1"), citation("2", pmid="1")),
        (citation("1", pmid="1"), citation("2", abstract="", pmid="1")),
        (document(TITLE + ABSTRACT, "1"), document(TITLE + ABSTRACT, "b.csv:1")),
    ],
    ids=range(7),
)
def test_an_article_of_two_searches_counts_once(first, second):
    assert counts(first, second, second) == [("QUIL2", 1, ["1"]), ("ZORV1", 1, ["1"])]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (citation("1", pmid="1", doi="10.1/a"), citation("2", pmid="2", doi="10.1/a")),
        (citation("1", doi="10.1/a"), citation("2", "{ZORV1} " + "b" * 40, "", doi="10.1/a")),
        (citation("1", "On {ZORV1}", ""), citation("2", "On {ZORV1}", "")),
        (citation("1", pmid="1"), citation("2", abstract="Another section. " * 9, pmid="1")),
        (document("{ZORV1} is.", "1", pmid="7"), document("{ZORV1} was.", "2", pmid="7")),
        (document(TITLE + ABSTRACT, "1"), document(TITLE + ABSTRACT, "2")),
    ],
    ids=range(6),
)
def test_other_records_that_look_alike_count_twice(first, second):
    assert ("ZORV1", 2, ["1", "2"]) in counts(first, second)


def test_each_mention_is_in_one_row_whatever_the_order_of_documents():
    rng = random.Random(0)
    words = "{RA}|{RAs}|{Ras}|{retinoic acid}|{retinoic acids} ({RAs})|rare anaemia ({RA})|({RAS})"
    words = f"{words}|{{rare anemias}}|{{rat sarcoma}}|{{a (b)}}|{{α}}|(|and".split("|")
    for _ in range(50):
        documents = [document(" ".join(rng.choices(words, k=5)), str(k)) for k in range(6)]
        rows = count_names(documents)
        assert sum(row.mentions for row in rows) == sum(len(d.mentions) for d in documents)
        backwards = count_names(documents[::-1])
        assert rows == [row._replace(documents=row.documents[::-1]) for row in backwards]
