"""brat, PubTator, WebAnno TSV, and Lu and Roth's lines."""

import pytest

from deepexhaustive.errors import Error
from deepexhaustive.formats import read

ANN = "R1\tPart Arg1:T1 Arg2:T2\nT1\tcell 6 7;14 19\tB cells\nT2\tcell 12 19\tT cells\n"
TXT = "Cellµ\nB and T cells\n"
PUBTATOR = "7|t|On Tbx5.\n7|a|Nkx2 too.\n7\t3\t7\tTbx5\tGene\t6910\n7\t9\t13\tNkx2\tGene\n"


@pytest.mark.parametrize("text", [TXT, TXT.replace("\n", "\r\n"), "\ufeff" + TXT])
def test_brat_offsets_survive_an_editor(save, found, text, caplog):
    save(text, "a.txt")
    assert found(ANN, "a.ann") == [("B cells", "cell"), ("T cells", "cell")]
    assert caplog.messages[0].endswith("left out relations (1)")


def test_brat_offsets_may_count_carriage_returns(save, found):
    save("a\r\nbc", "a.txt")
    assert found("T1\tx 3 5\tbc\r\n", "a.ann") == [("bc", "x")]


def test_brat_folder(save, tmp_path, caplog):
    for name, content in {"a.ann": ANN, "a.txt": TXT, "s/b.ann": "", "s/b.txt": "b"}.items():
        save(content, name)
    save("c", "c.txt")
    assert [(d.id, len(d.mentions)) for d in read(tmp_path)] == [("a", 2), ("s/b", 0)]
    assert "skipped 1 file: c.txt" in caplog.text


def test_brat_names_a_missing_text_and_bad_offsets(save, found):
    with pytest.raises(Error, match=r"a\.txt: missing"):
        found(ANN, "a.ann")
    save("short", "a.txt")
    with pytest.raises(Error, match=r"a\.ann, line 2: the offsets 6 to 7"):
        found(ANN, "a.ann")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "  \n"])
def test_pubtator(found, ending, caplog):
    content = (PUBTATOR + "7\tBind\t1\t2\n").replace("\n", ending)
    assert found(content) == [("Nkx2", "Gene"), ("Tbx5", "Gene")]
    assert caplog.messages[0].endswith("left out concept ids (1), relations (1)")


def test_a_wrong_quote_is_reported(found, caplog):
    assert ("Nkx2", "Gene") in found(PUBTATOR.replace("\tNkx2", "\tGata"))
    assert "differ from the text at their offsets (1)" in caplog.text


def test_pubtator_names_a_stray_line(found):
    with pytest.raises(Error, match="line 5: expected a title"):
        found(PUBTATOR + "8\t0\t1\ta\tGene\n")


@pytest.mark.parametrize("speech", ["", "NN NN NN\n"])
def test_lu_roth(save, found, speech):
    content = f"no such thing\n{speech}\n\na\xa0b  Tbx5 gene\n{speech}1,3 G#DNA|1,2 G#protein\n\n"
    assert found(content) == [("Tbx5", "G#protein"), ("Tbx5 gene", "G#DNA")]
    assert len(read(save(content))) == 2
    with pytest.raises(Error, match=r"line \d: the offsets 1 to 4 do not lie within 3 tokens"):
        found(content.replace("1,3", "1,4"))


def test_webanno_layers_escapes_and_parts_of_tokens(found, caplog):
    content = (
        "#FORMAT=WebAnno TSV 3.3\n"
        "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue\n"
        "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value\n\n\n"
        "#Text=🧪 Tbx5s\n1-1\t0-2\t🧪\tSYM\t_\t_\t\n1-2\t3-8\tTbx5s\tNN\t_\t_\t\n"
        "1-2.1\t3-7\tTbx5\t_\t*\tcell\\_type\t\n\n"
        "#Text=a\\_b c\n2-1\t9-12\ta\\_b\t_\t*[1]\t*[1]\t\n2-2\t13-14\tc\t_\t*[1]\t*[1]\t\n"
    )
    assert found(content) == [("Tbx5", "cell_type"), ("a_b c", "NamedEntity")]
    assert caplog.messages[0].endswith("left out the column 'POS PosValue' (2)")
    with pytest.raises(Error, match="line 7: the header declares 6 columns"):
        found(content.replace("\tSYM", ""))


@pytest.mark.parametrize(("content", "name"), [(ANN, "a.ann"), (PUBTATOR, "a.pubtator")])
def test_a_documents_mentions_are_limited(save, monkeypatch, content, name):
    monkeypatch.setattr("deepexhaustive.formats.mentions.MAX_IN_DOCUMENT", 1)
    save(TXT, "a.txt")
    with pytest.raises(Error, match=r"line \d: a document has more than the limit of 1 "):
        read(save(content, name), skip_bad=True)


def test_webanno_s_tokens_are_checked_against_their_places(found, caplog):
    content = "#FORMAT=WebAnno TSV 3.3\n#T_SP=a.B|c\n#Text={}\n1-1\t0-1\ta\t_\n1-2\t2-4\tbc\tx\n"
    assert found(content.format("a   bc")) == [("bc", "x")]
    assert not caplog.messages
    assert found(content.format("a de")) == [("de", "x")]
    assert "tokens that are not in their #Text (1)" in caplog.text


def test_brat_s_text_may_have_lost_its_carriage_returns(save, found):
    save("a\nbc d", "a.txt")
    assert found("T1\tx 3 5\tbc\n", "a.ann") == [("bc", "x")]
