import random

import pytest

from deepexhaustive.errors import Error
from deepexhaustive.formats import read
from deepexhaustive.formats.common.tags import to_layers, to_spans

ROWS = [("Tbx5", "B-DNA"), ("promoter", "I-DNA"), ("binds", "O"), ("Nkx2", "B-protein")]
EXPECTED = [("Nkx2", "protein"), ("Tbx5 promoter", "DNA")]


def table(pattern):
    return "".join(pattern.format(word, tag, n) for n, (word, tag) in enumerate(ROWS, 1))


@pytest.mark.parametrize(
    "content",
    [
        table("{0}\t{1}\n"),
        table("{0}   {1} \n"),
        table("{0},{1}\r\n"),
        table("{0};{1};;\r"),
        table('"{0}"\t"{1}"\n'),
        table("{1}\t{0}\n"),
        table("{0}\t{1}\t0.9\n"),
        table("{0} NN B-NP {1}\n"),
        table("7\t{2}\t{0}\t{1}\n"),
        "# s-1\n" + table("{0}\t{1}\n"),
        "# text = Take vitamin E\n" + table("{0} {1}\n"),
        "# a comment\n" + table("{2}\t{0}\t{1}\tO\n"),
        "\ufeffMy corpus\n\ntoken\ttag\n" + table("{0}\t{1}\n") + "\t\n\n",
        table("{0}\t{1}\n").replace("B-", "b-").replace("\tO", "\to").rstrip(),
    ],
)
def test_layouts_give_the_same_sentence(save, found, content):
    assert found(content) == EXPECTED
    assert [d.text for d in read(save(content))] == ["Tbx5 promoter binds Nkx2"]


@pytest.mark.parametrize(
    ("tags", "spans"),
    [
        ("B-a I-a B-a O", [(0, 2, "a"), (2, 3, "a")]),
        ("I-a I-a B-a I-b", [(0, 2, "a"), (2, 3, "a"), (3, 4, "b")]),
        ("S-a B-a E-a I-a", [(0, 1, "a"), (1, 3, "a"), (3, 4, "a")]),
        ("U-a B-a L-a O", [(0, 1, "a"), (1, 3, "a")]),
        ("B-a-b M-a-b E-a-b O", [(0, 3, "a-b")]),
        ("O B I O", [(1, 3, "entity")]),
    ],
)
def test_schemes(tags, spans):
    assert list(to_spans(tags.split())) == spans


@pytest.mark.parametrize(
    "content", ["a\tB-x\tB-y\nb\tO\tI-y\n", "a\tB-y|B-x\nb\tI-y\n", "a\tB-y\tB-x\nb\tI-y\nc\tO\n"]
)
def test_layers(found, content):
    assert found(content) == [("a", "x"), ("a b", "y")]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a\tO\n\nb\tO\n", [("1", "a"), ("2", "b")]),
        ("a\tO\n\nb\tO\n-DOCSTART-\nc\tO\n", [("1", "a\nb"), ("2", "c")]),
        ('###X:7\n\n#\tO\n"\tO\n\n###\tO\n', [("X:7", '# "\n###')]),
        ("id,word,tag\n7,a,O\n7,b,B-x\n7,c,O\n8,d,O\n8,e,O\n", [("1", "a b c"), ("2", "d e")]),
        ("0,s7,a,O\n1,s7,b,B-x\n2,s7,c,O\n3,s8,d,O\n4,s8,e,O\n", [("1", "a b c"), ("2", "d e")]),
        ("tag,word,sentence\nO,a,7\nB-x,b,7\nO,c,8\nO,d,8\nO,e,8", [("1", "a b"), ("2", "c d e")]),
        ("1\ta\tO\n2\tb\tO\n1\tc\tO\n2\td\tO\n", [("1", "a b"), ("2", "c d")]),
    ],
)
def test_documents_and_sentences(save, content, expected):
    assert [(d.id, d.text) for d in read(save(content))] == expected


@pytest.mark.parametrize("row", ["d\tO\tX-y", "d\tX-y\tO", "d"])
def test_a_bad_row_is_named(found, row):
    with pytest.raises(Error, match="input, line 5: expected a token"):
        found(f"a\tO\tO\nb\tO\tO\n\nc\tB-x\tO\n{row}\n")


def test_layers_hold_any_spans():
    rng = random.Random(0)
    for _ in range(200):
        spans = {(*sorted(rng.sample(range(9), 2)), rng.choice("ab")) for _ in range(6)}
        tags, _ = to_layers(8, spans)
        layers = [[row[k] if k < len(row) else "O" for row in tags] for k in range(6)]
        assert sorted(span for layer in layers for span in to_spans(layer)) == sorted(spans)


def test_layers_are_reused_and_limited():
    chain, _ = to_layers(200, [(k, k + 2, "x") for k in range(199)])
    assert max(map(len, chain)) == 2
    assert to_layers(60, [(0, end, "x") for end in range(1, 61)])[1] == 10


HIPE = """TOKEN\tNE-COARSE-LIT\tNE-FINE-COMP\tNE-NESTED\tNEL-LIT\tMISC
# hipe2022:document_id = d1
# hipe2022:language = en
Norland\tB-org\t_\tB-loc\tQ1\t_
# a_link = _
Bank\tI-org\t_\tO\tQ1\tNoSpaceAfter
.\tO\t_\tO\t_\tEndOfLine|EndOfSentence
#\tO\t_\tO\t_\t_

# hipe2022:document_id = d2
It\tO\t_\tO\t_\t_
"""


def test_hipe(save, caplog):
    a, b = read(save(HIPE))
    assert (a.id, a.text, b.id, len(a.mentions)) == ("d1", "Norland Bank.\n#", "d2", 2)
    assert caplog.messages[0].endswith("left out comments (2), column 5 'NEL-LIT' (2)")


def test_a_layer_that_is_first_used_late(found):
    assert found("a\tO\t_\n\n" * 3000 + "b\tO\tB-x\n") == [("b", "x")]


@pytest.mark.parametrize(
    ("pattern", "warning"),
    [("{} {} {} {}\n", None), ("{0} {2} {3}\n", "column 2, taken for syntactic chunks (2)")],
)
def test_chunks_are_not_mentions(found, caplog, pattern, warning):
    rows = [("Tbx5", "NN", "B-NP", "B-x"), ("acts", "VBZ", "B-VP", "O")]
    assert found("".join(pattern.format(*row) for row in rows), "a.conll") == [("Tbx5", "x")]
    assert warning in caplog.text if warning else not caplog.text


@pytest.mark.parametrize("separator", [", ", " ; ", " | ", ",\t"])
def test_a_separator_with_spaces(found, separator):
    assert found(table("{0}" + separator + "{1}\n")) == EXPECTED


@pytest.mark.parametrize(
    "content",
    [
        "1\tTbx5{0}\tO|B-protein\tB-DNA|O\n2\tgene{0}\tO\tI-DNA\n".format("\t_" * 8),
        '{"tokens": ["Tbx5", "gene"], "ner_tags": ["B-DNA|B-protein", "I-DNA"]}',
    ],
)
def test_tags_may_be_stacked_in_conllu_and_json_too(found, content):
    assert found(content) == [("Tbx5", "protein"), ("Tbx5 gene", "DNA")]
