import pytest

from deepexhaustive.errors import Error
from deepexhaustive.formats import read

BIOC = """<?xml version="1.0"?><!DOCTYPE collection SYSTEM "BioC.dtd">
<collection><document><id>7</id>
<passage><offset>0</offset><text>A title</text></passage>
<passage><offset>{offset}</offset><text>B and T cells</text>
<annotation><infon key="type">cell</infon><location offset="8" length="1"/>
<location offset="16" length="5"/><text>B cells</text></annotation>
<annotation><location offset="14" length="7"/><text>T cells</text></annotation>
</passage></document></collection>"""
GENIA = """<set><article><articleinfo><bibliomisc>M:1</bibliomisc></articleinfo><sentence>
<cons sem="G#DNA_domain_or_region"><cons sem="G#protein_molecule">Tbx5</cons> site</cons> in
<cons sem="(AND G#cell_type G#cell_type)"><cons lex="B*">B</cons> and <cons lex="T*">T</cons>
<cons lex="*cell">cells</cons></cons> of <cons sem="G#multi_cell">mice</cons>
</sentence></article></set>"""
PUBMED = """<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>7</PMID><Article>
<ArticleTitle>On <i>Tbx5</i></ArticleTitle><Abstract><AbstractText Label="AIM">CO<sub>2</sub>.
</AbstractText><AbstractText>Done.</AbstractText><CopyrightInformation>Ours</CopyrightInformation>
</Abstract></Article><CommentsCorrections><PMID>8</PMID></CommentsCorrections>
</MedlineCitation></PubmedArticle></PubmedArticleSet>"""


@pytest.mark.parametrize("offset", [8, 11, 10**12])
def test_bioc_passages_lie_where_their_mentions_say(save, found, offset):
    content = BIOC.format(offset=offset)
    assert found(content) == [("B cells", "cell"), ("T cells", "entity")]
    assert read(save(content))[0].text == "A title\nB and T cells"


def test_genia(found, caplog):
    assert found(GENIA) == [("T\ncells", "cell_type"), ("Tbx5", "protein"), ("Tbx5 site", "DNA")]
    assert "terms of other types or shapes (1)" in caplog.text


def test_pubmed(save):
    [document] = read(save(PUBMED))
    assert (document.id, document.text) == ("7", "On Tbx5\n\nCO2.\n\nDone.")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GENIA[:-20], "cut short or damaged: .*line 5"),
        ("<set><article>" + "<a>" * 50_000, "nested more than 100 deep"),
        ('<!DOCTYPE set [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><set>&b;</set>', "entities"),
        ('<!DOCTYPE set [<!ENTITY a SYSTEM "other.txt">]><set>&a;</set>', "entities"),
        ('<?xml version="1.0" encoding="x"?><set></set>', "damaged"),
        ('<?xml version="1.0"?><svg></svg>', "seems to be XML, but not GENIA's"),
        ("<collection><book/></collection>", "no <document> element"),
        (BIOC.format(offset="x"), "document '7': expected an offset"),
    ],
    ids=range(8),
)
def test_bad_xml(found, content, cause):
    with pytest.raises(Error, match=f"input: .*{cause}"):
        found(content)


@pytest.mark.parametrize(
    "content",
    [
        "\r\nPMID- 7\r\nTI  - On\r\n      Tbx5\r\nAB  - Done.\r\nOAB - Fait.\r\nOABL- fre\r\n",
        "TY  - JOUR\nAU  - Example, A\nT1  - On Tbx5\nAB  - Done.\nAN  - 7\nER  -\n",
    ],
    ids=["MEDLINE", "RIS"],
)
def test_citations_as_lines_of_fields(save, content):
    assert [(d.id, d.text) for d in read(save(content * 2))] == [("7", "On Tbx5\n\nDone.")] * 2
