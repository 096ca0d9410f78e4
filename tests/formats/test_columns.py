import random

import pytest

from deepexhaustive.errors import Error
from deepexhaustive.formats import read
from deepexhaustive.formats.columns import to_layers
from deepexhaustive.formats.tags import to_spans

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
        "Tbx5 promoter binds Nkx2\tB-DNA I-DNA O B-protein\n",
        'id,text,labels\n7,Tbx5 promoter binds Nkx2,"B-DNA,I-DNA,O,B-protein"\n',
        table("{0}|NN|{1} "),
        "My small corpus\n" + table("{0}|{1} "),
        "Tbx5\tDNA_B\npromoter\tDNA_I\nbinds\t-\nNkx2\tprotein_B\n",
        table("{0}/{1} "),
        "Tbx5\tB-DNA\n\tI-DNA\npromoter\tI-DNA\nbinds\tO\nNkx2\tB-protein\n",
        table("{0} NN {1}\n") + "  SP O\n",
        table("{0}\t{1}\n").replace("\tO", "\tB-O"),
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


@pytest.mark.parametrize("sign", ["|", " | ", ",", ", ", ";", "+", "/", "&"])
def test_any_sign_may_stack_tags_and_the_stack_may_close_up(found, sign):
    content = f"a\tB-x{sign}B-y\nb\tI-y\nc\tO\nd\tB-I/O\n"
    assert found(content) == [("a", "x"), ("a b", "y"), ("d", "I/O")]


@pytest.mark.parametrize(
    "pattern", ["{0}\t{1}\n", "{0} {1}\n", "{0},{1}\n", "{1}\t{0}\n", "{2}\t{0}\tNN\t{1}\n"]
)
@pytest.mark.parametrize("heading", [[], [("word", "tag")]])
def test_bare_types(found, pattern, heading):
    words, tags = "In East Quay # it is", "O place-GPE place-GPE O O O"
    rows = [*heading, *zip(words.split(), tags.split(), strict=True)]
    content = "".join(pattern.format(*row, number) for number, row in enumerate(rows))
    assert found(content) == [("East Quay", "place-GPE")]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("New York City B-x\nis O\nbig O\n", [("New York City", "x")]),
        ("1 in O\n2 New York B-x\n3 now O\n", [("New York", "x")]),
        ("vitamin E B-x\nis O\ngood O\n", [("vitamin E", "x")]),
        ("B-x New York\nO is\nO big\n", [("New York", "x")]),
        ("New\tYork\t_\tB-x\nis\t_\tO\nbig\t_\tO\n", [("New York", "x")]),
        ("1,000,B-x\nmen,O\ncame,O\n", [("1,000", "x")]),
        ("Emma B-Work of art\nis O\nhere B-x\n", [("Emma", "Work of art"), ("here", "x")]),
        ("Rome B-x Q220\nis O\nold O\n", [("Rome", "x")]),
        ("a _ B-x\nb O\nc O\n", [("a", "x")]),
        ("a\tB-P\nb\tO\nc\tB-O\n", [("a", "P"), ("c", "O")]),
        ("In/O Bath/LOC ./O\n", [("Bath", "LOC")]),
    ],
)
def test_rows_that_differ_from_the_others(found, content, expected):
    assert found(content, "a.conll") == expected


@pytest.mark.parametrize(
    "content", ["a NN O\nb NN Pl B-x\nc NN O\n", "a b\tB-x O\nc d e\tO O\nf g\tO O\n"]
)
def test_a_row_that_is_in_doubt_is_named(found, content):
    with pytest.raises(Error, match="line 2: expected"):
        found(content, "a.conll")


def test_a_flag_and_a_blank_line_do_not_cut_a_mention(save):
    content = "St\tB-x\t_\n.\tI-x\tEndOfSentence\n\nIves\tI-x\tEndOfSentence\n\nBath\tB-x\t_\n"
    assert [m.text for d in read(save(content)) for m in d.mentions] == ["St . Ives", "Bath"]


def conllu(*rows):
    return "".join("{}\t{}\t_\t_\t_\t_\t_\t_\t_\t{}\n".format(*row.split(" ", 2)) for row in rows)


@pytest.mark.parametrize(
    "content",
    [
        conllu("1 a Entity=(e1-x-1-new", "1.1 _ Entity=(e2-y)", "2 b Entity=e1)", "3 c _"),
        conllu("1 a Entity=(x-1", "2 b Entity=x-1)", "3 c _"),
        "# global.Entity = eid-head-etype\n" + conllu("1 a Entity=(e1-2-x", "2 b Entity=e1)"),
        conllu("1 a NE=x", "2 b NE=x", "3 c NE=O"),
        conllu("1 a NER=x-B", "2 b Lang=en; NER=x-I", "1 c NER=O"),
    ],
)
def test_mentions_in_conllu_s_tenth_column(found, content):
    assert found(content) == [("a b", "x")]


def test_a_bracket_that_is_never_closed_is_named(found):
    with pytest.raises(Error, match="line 2: the mention 'e1' is not closed"):
        found(conllu("1 a Entity=(e1-x", "2 b _"))


def test_a_title_is_not_a_token_with_a_bare_type(found):
    assert found("My corpus\t\n\nIn\tO\nBath\tLOC\nit\tO\nis\tO\n") == [("Bath", "LOC")]
