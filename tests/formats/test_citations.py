"""What people export from a literature search is read with no flag."""

import os
import re
from pathlib import Path

import pytest

from deepexhaustive import Error, read

FAULTS = Path(__file__).with_name("faults")
EXPORTS = Path(os.environ.get("DEEPEXHAUSTIVE_DATA", "/")).parent / "formats" / "exports"
FIELDS = ["title", "year", "journal", "doi", "pmid"]
FIRST = "Metformin in asthma\n\nMetformin was given to 40 adults with asthma."
SECOND = "Budesonide in winter\n\nBudesonide lowered the number of asthma attacks."
RIGHT = {
    "cochrane.ris": {"CN-90000001": FIRST, "CN-90000002": SECOND},
    "empty-accession.ris": {"10.0000/jim.1": FIRST, "10.0000/il.7": SECOND},
    "other-citations.txt": {"1": FIRST, "2": SECOND},
    "wos-tab.txt": {"WOS:000000000000001": FIRST, "WOS:000000000000002": SECOND},
    "wos-plain.txt": {
        "WOS:000000000000001": FIRST.replace("in asthma", "in adults with asthma"),
        "WOS:000000000000002": SECOND,
    },
    "zotero.csv": {"10.0000/jim.1": FIRST, "10.0000/il.7": "Budesonide in winter"},
    "refworks.tsv": {
        "10.0000/jim.1": "Metformin in asthma\n\nIt was given to 40 adults.",
        "10.0000/il.7": "Budesonide in winter\n\nIt lowered the number of asthma attacks.",
    },
    "repeated-column.csv": {"1": "Metformin in asthma\n\nMetformin was given to 40 adults."},
    "pubmed-saved.csv": {
        "90000001": "Metformin in adults with asthma",
        "90000002": "Budesonide for asthma in winter",
    },
    "pubmed-abstract-text.txt": {
        "90000001": "Metformin in adults with asthma.\n\nMetformin was given to 40 adults with "
        "asthma for one year. Wheeze became less frequent, and no one developed hypoglycemia.",
        "90000002": "Budesonide for asthma in winter.\n\n"
        "Budesonide lowered the number of asthma attacks in a cold season.",
    },
    "markup-in-abstract.ris": {
        "1": "Peroxide and infection\n\n"
        "Infection with Staphylococcus aureus raised Ca2+ and H2O2 in mice."
    },
    "pmc-article.nxml": {
        "90000001": "Metformin in asthma\n\nMetformin lowered H2O2 in Nlrp3 mice.\n\n"
        "Results\n\nBudesonide had no effect."
    },
}
# One article, as each source exports it.
ARTICLE = {
    "MEDLINE": "PMID- 7\nDP  - 2021 Mar\nTI  - On Tbx5.\nLID - S01-2 [pii]\nLID - 10.0000/a [doi]\n"
    "AB  - It acts\n      here.\nJT  - J Invent\n",
    "RIS of Scopus": "TY  - Journal Article\nTI  - On Tbx5.\nPY  - 2021///\nT2  - J Invent\n"
    "DO  - https://doi.org/10.0000/a\nAB  - \nN2  - It acts here.\nC2  - 7\nDB  - Scopus\nER  -\n",
    "RIS with single spaces": "TY - JOUR\nT1 - On Tbx5.\nY1 - 2021\nJO - J Invent\nDO - 10.0000/a\n"
    "AB - It acts here.\nUR - https://pubmed.ncbi.nlm.nih.gov/7/\nER -\n",
    "Web of Science": "FN A\nVR 1.0\nPT J\nTI On\n   Tbx5.\nSO J Invent\nAB It acts here.\n"
    "PY 2021\nDI 10.0000/a\nPM 7\nER\n\nEF\n",
    "its table": "PT\tAU\tTI\tSO\tID\tAB\tPY\tDI\tPM\tFX\nJ\tA\tOn Tbx5.\tJ Invent\tGENE\t"
    'It acts here.\t2021\t10.0000/a\t7\t"Our" funder\t\n',
    "Cochrane": "Record #1 of 1\nID: CN-1\nTI: On Tbx5.\nSO: J Invent\nYR: 2021\nPM: PUBMED 7\n"
    "DOI: 10.0000/a\nAB: It acts here.\n",
    "RefWorks": "RT Journal Article\nT1 On Tbx5.\nJF J Invent\nYR 2021\nAB It acts here.\n"
    "DO 10.0000/a\nPMID 7\n",
    "Abstract (text)": "J Invent. 2021 Mar;1:2.\n\nOn Tbx5.\n\n[Article in German]\n\nAuthor A.\n\n"
    "Comment in\n    J Other. 2021;3:4.\n\nIt acts\nhere.\n\nPublisher: Es wirkt.\n\n"
    "DOI: 10.0000/a\nPMID: 7\n\nConflict of interest statement: None.\n",
    "PubMed XML": "<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>7</PMID><Article>"
    "<Journal><JournalIssue><PubDate><MedlineDate>2021 Mar-Apr</MedlineDate></PubDate>"
    "</JournalIssue><Title>J Invent</Title></Journal><ArticleTitle>[Not Available].</ArticleTitle>"
    "<Abstract><AbstractText>It acts here.</AbstractText></Abstract><VernacularTitle>On Tbx5."
    '</VernacularTitle></Article></MedlineCitation><PubmedData><ArticleIdList><ArticleId IdType="'
    'doi">10.0000/a</ArticleId></ArticleIdList></PubmedData></PubmedArticle></PubmedArticleSet>',
    "a table": "Authors;Article Title;Source title;Publication Year;DOI;PubMed ID;Abstract\n"
    "A;On <i>Tbx5</i>.;J Invent;2021;10.0000/a;7;It acts here. © 2021 A Press.\n",
}


def texts(path):
    return {document.id: document.text for document in read(path)}


def ris(abstract):
    return f"TY  - JOUR\nAB  - {abstract}\nER  - \n"


@pytest.mark.parametrize("name", RIGHT)
def test_each_record_is_a_document(save, name):
    content = (FAULTS / name).read_bytes()
    assert texts(FAULTS / name) == RIGHT[name]
    assert texts(save(content.replace(b"\n", b"\r\n"), "saved.txt")) == RIGHT[name]
    joined = read(save(content + b"\n" + content, name))
    assert [document.text for document in joined] == [*RIGHT[name].values()] * 2


@pytest.mark.parametrize("source", ARTICLE)
def test_every_source_gives_the_same_text_and_fields(save, source):
    [document] = read(save(ARTICLE[source]))
    fields = {name.lower(): value for name, value in document.fields.items()}
    assert document.text == "On Tbx5.\n\nIt acts here."
    assert [fields[name] for name in FIELDS] == ["On Tbx5.", "2021", "J Invent", "10.0000/a", "7"]


def test_endnote_s_xml(save):
    record = (
        "<record><titles><title><style>On Tbx5.</style></title></titles><dates><year>2021</year>"
        "</dates><abstract><style>It acts.</style></abstract><notes>Mine</notes></record>"
    )
    path = save(f'<?xml version="1.0"?><xml><records>{record * 2}</records></xml>')
    assert texts(path) == dict.fromkeys("12", "On Tbx5.\n\nIt acts.")


def test_pubmed_s_formats_without_abstracts_say_which_have_them(save, caplog):
    summary = (
        "1: Author A, Writer B. Is E. coli\nharmful? J Invent. 2021 Mar;1:2. doi: 10.0000/a. Epub\n"
        "2021 Feb 2. PMID: 7; PMCID: PMC1.\n\n2: Third C. On Tbx5. J Other. 2020;4:e7. PMID: 8.\n"
    )
    assert texts(save(summary)) == {"7": "Is E. coli harmful?", "8": "On Tbx5."}
    read(FAULTS / "pubmed-saved.csv")
    assert len(caplog.messages) == 2
    assert all(re.search(r"no abstracts.*Abstract \(text\)", line) for line in caplog.messages)


def test_a_book_and_a_retracted_article_in_pubmed_s_text(save):
    content = (
        "1. On Tbx5.\n\nAuthor A(1).\n\nIn: Notes [Internet]. Town: Press; 2024.\n\nIt acts.\n\n"
        "PMID: 7\n\n\n2. RETRACTED ARTICLE\n\nJ Invent. 2021;1:2.\n\nOn Nkx2.\n\nAuthor A.\n\n"
        "1. It binds.\n\nPMID: 8 [Indexed for MEDLINE]\n"
    )
    assert texts(save(content)) == {"7": "On Tbx5.\n\nIt acts.", "8": "On Nkx2.\n\n1. It binds."}


@pytest.mark.parametrize(
    ("marked_up", "plain"),
    [
        ("BRAF<sup>V600E</sup> in <i>Kras</i><sup><i>G12D</i></sup>", "BRAF(V600E) in Kras(G12D)"),
        ("CD4<sup>+</sup>, Ca<sup>2+</sup> and H<sub>2</sub>O", "CD4+, Ca2+ and H2O"),
        ("Apoe<sup>-/-</sup>, <sup>99m</sup>Tc, the 2<sup>nd</sup>", "Apoe-/-, 99mTc, the 2nd"),
        ("TNF-&#945; &amp;amp; &lt;i&gt;p53&lt;/i&gt;", "TNF-α & p53"),
    ],
)
def test_markup_gives_the_same_text_in_xml_and_in_tagged_lines(save, marked_up, plain):
    xml = f"<MedlineCitation><ArticleTitle>{marked_up}</ArticleTitle></MedlineCitation>"
    assert texts(save(xml)) == texts(save(ris(marked_up))) == {"1": plain}


@pytest.mark.parametrize(
    ("abstract", "plain"),
    [
        ("<h4>Aim</h4>H<inf>2</inf>O<inf>2</inf> acts.<br/>Yes.", "Aim H2O2 acts. Yes."),
        ("It acts. © 2021 The Authors. Published by A Press.", "It acts."),
        ("It acts. (C) 2004 Elsevier B.V. All rights reserved.", "It acts."),
        ("It acts. [ABSTRACT FROM AUTHOR]\nAB  - Copyright of J is the property of A.", "It acts."),
        ("If a<b and c>d, R&D uses <T>. Copyright law and the SF-36© apply. (c) 2000 men.", None),
    ],
)
def test_only_markup_and_notices_are_removed(save, abstract, plain):
    assert texts(save(ris(abstract))) == {"1": plain or abstract}


def test_a_table_of_one_s_own_and_named_fields_stay_untouched(save):
    own = save("id,title,abstract\n1,A <i>b</i>,C &amp; d\n", "own.csv")
    assert texts(own) == {"1": "A <i>b</i>\n\nC &amp; d"}
    [document] = read(save(ARTICLE["a table"], "a.csv"), text_field="Abstract")
    assert document.text == "It acts here. © 2021 A Press."


def test_articles_in_jats(save):
    cited = '<xref ref-type="bibr">{}</xref>'.format
    body = (
        f"<p>IL-2<sup>{cited(1)},{cited(2)}</sup> acts ({cited('Low 2001')}; {cited('Ma 2002')})."
        "<fig><label>Figure 1</label><caption><p>Tbx5&nbsp;rises.</p></caption></fig></p>"
        "<table><tr><td>Nkx2</td><td>5</td></tr></table>"
    )
    articles = "".join(
        f'<article><front><article-meta><article-id pub-id-type="pmc">{number}</article-id>'
        f"<aff>A clinic</aff></article-meta></front><body>{body}</body></article>"
        for number in (1, 2)
    )
    prologue = '<?xml version="1.0"?><!DOCTYPE pmc-articleset SYSTEM "absent.dtd">'
    path = save(f"{prologue}<pmc-articleset>{articles}</pmc-articleset>", "a.xml")
    text = "IL-2 acts.\n\nTbx5\xa0rises.\n\nNkx2 | 5"
    assert texts(path) == {"PMC1": text, "PMC2": text}


@pytest.mark.parametrize("name", ["a.ris", "a.nbib", "a.enw"])
def test_a_suffix_of_citations_never_falls_back_to_prose(save, name):
    with pytest.raises(Error, match=r"expected a line such as PMID.*--from text"):
        read(save("Some words.\n", name))


@pytest.mark.skipif(not EXPORTS.exists(), reason="needs the samples beside DEEPEXHAUSTIVE_DATA")
def test_real_exports():
    counts = {}
    for path in EXPORTS.iterdir():
        documents = read(path)
        counts[path.name] = len({document.id for document in documents} - {""})
        assert counts[path.name] == len(documents), path
        for document in documents:
            fields = {name.lower(): value for name, value in document.fields.items()}
            assert document.text.startswith(fields["title"] or "a title"), path
            assert not re.search(r"©|</\w+>|&\w+;|rights reserved|Author info", document.text), path
        if path.suffix == ".ris":
            assert len(documents) == len(re.findall(rb"TY  - |PMID- ", path.read_bytes())), path
    assert counts["pubmed-abstract-text.txt"] == 249
    assert counts["wos_plaintext.txt"] == counts["wos_tab_delimited_win_utf8.txt"] == 50
