"""Small files that were once misread or refused give their right result."""

import bz2
import gzip
import lzma
from pathlib import Path

import pytest

from deepexhaustive import Error, score
from deepexhaustive.formats import files_of, read, read_gold_and_predicted, stream, write

FAULTS = Path(__file__).with_name("faults")
NESTED = ["Norland", "Norland Bank"]
BOTH = ["Eastport", "Norland Bank"]
# Each file's number of documents, and the texts of its mentions.
RIGHT = {
    "a1-folder": (1, ["Insulin", "Insulin receptor"]),
    "bare-types.conll": (2, ["East Harbour", "Norland Bank"]),
    "bioc-byte-offsets.xml": (1, ["insulin"]),
    "bioc-gap-quote.xml": (1, ["B cells"]),
    "bioc.json": (1, ["insulin"]),
    "bom-middle.conll": (2, ["CD28", "p53"]),
    "book-set.xml": (1, []),
    "brat-line-wrap": (1, ["insulin\nreceptor"]),
    "class-label-in-span.parquet": (1, ["a"]),
    "cluener.jsonl": (1, ["东浜", "北港银行"]),
    "comma-space.csv": (1, ["CD28 receptor"]),
    "comma-stacked.conll": (2, ["Eastport", *NESTED]),
    "corefud.conllu": (1, ["Eastport", *NESTED]),
    "crlf-doccano.jsonl": (1, BOTH),
    "crlf-labelstudio.json": (1, BOTH),
    "entities-label.jsonl": (1, ["IL-2"]),
    "flag-ends-sentence.tsv": (2, ["Eastport", "Norland"]),
    "flag-inside-mention.tsv": (1, ["Eastport", "Mr. Quill"]),
    "gliner.json": (1, NESTED),
    "ls-min-other-field.json": (1, ["IL-2"]),
    "ls-skipped.json": (1, ["CD8"]),
    "marker-lines.tsv": (2, ["Norland", *NESTED]),
    "medline-format.txt": (2, []),
    "misc-column.conllu": (1, ["Norland Bank"]),
    "misc-with-space.conllu": (1, BOTH),
    "multiword-space.conllu": (1, ["Perú"]),
    "pubtator3.json": (1, ["IL-2"]),
    "sentence-per-line.tsv": (2, BOTH),
    "short-pos-line.data": (2, ["CD4", "IL - 2"]),
    "short-relation.pubtator": (1, ["Insulin"]),
    "some-spans-quoted.jsonl": (1, BOTH),
    "space-after-column.txt": (1, ["Norland"]),
    "space-as-token.tsv": (1, ["노를 은행", "동항"]),
    "space-in-token.conll": (1, BOTH),
    "space-in-type.conll": (1, ["Norland Bank", "Quay Road"]),
    "spacy-pairs.json": (1, NESTED),
    "spacy-spans.jsonl": (1, ["IL-2"]),
    "spacy-to_json.jsonl": (1, ["IL-2"]),
    "span-pair.json": (1, ["北港銀行", "東浜"]),
    "spanmarker-output.jsonl": (1, BOTH),
    "spans-in-table.csv": (1, BOTH),
    "spans.spacy": (1, NESTED),
    "start-idx.json": (1, ["肺部", "肺部感染"]),
    "suffix-tags.conll": (2, BOTH),
    "tag-I-O.conll": (1, ["Norland Bank"]),
    "tag-list-words.jsonl": (1, BOTH),
    "tag-list.jsonl": (1, BOTH),
    "tag-numbers.parquet": (2, ["CD4", "IL-2", "T cells"]),
    "type-PC.conll": (1, ["CD28", "CD28 gene"]),
    "unused-layer.tsv": (1, ["Eastport", *NESTED]),
    "utf16-doccano-at-end.jsonl": (1, ["insulin"]),
    "utf16-doccano.jsonl": (1, ["insulin"]),
    "utf16-labelstudio.json": (1, ["insulin"]),
    "webanno-control-character.tsv": (1, ["IL-2"]),
    "webanno-folder": (2, BOTH),
    "webanno-leading-space.tsv": (1, ["IL-2", "IL-2"]),
    "webanno.tsv": (1, NESTED),
    "word-bar-tag.iob": (2, BOTH),
}
WARNINGS = {
    "a1-folder": "event triggers in .a2 files (1)",
    "ls-skipped.json": "cancelled or never annotated (2)",
    "multiword-space.conllu": "do not spell their # text (1)",
    "space-as-token.tsv": "comments (1)",
    "space-in-token.conll": "(1) were read as tokens of several words",
    "book-set.xml": "has no abstracts",
    "tag-I-O.conll": "I-O, which mean O (1)",
    "short-relation.pubtator": "relations (1)",
    "spacy-to_json.jsonl": "the key 'sents' (1)",
}
LIBRARIES = {".spacy": "spacy", ".parquet": "pyarrow"}
TEXT_FILES = [name for name in RIGHT if Path(name).suffix not in ("", *LIBRARIES)]


def texts(documents):
    return sorted(mention.text for document in documents for mention in document.mentions)


@pytest.mark.parametrize("name", RIGHT)
def test_right_result(name, caplog):
    pytest.importorskip(LIBRARIES.get(Path(name).suffix, "json"))
    documents = read(FAULTS / name)
    assert (len(documents), texts(documents)) == RIGHT[name]
    assert WARNINGS[name] in caplog.text if name in WARNINGS else not caplog.messages


@pytest.mark.parametrize("name", TEXT_FILES)
def test_files_joined_with_cat(save, name):
    content = "\ufeff".encode() + (FAULTS / name).read_bytes().replace(b"\n", b"\r\n") + b"\r\n"
    assert texts(read(save(content * 2, name))) == sorted(RIGHT[name][1] * 2)


@pytest.mark.parametrize(("suffix", "library"), [(".gz", gzip), (".BZ2", bz2), (".xz", lzma)])
def test_compression(save, tmp_path, suffix, library):
    packed = library.compress((FAULTS / "type-PC.conll").read_bytes())
    documents = read(save(packed, f"a{suffix}"))
    write(documents, path := tmp_path / f"b.jsonl{suffix}")
    assert b"CD28 gene" in library.decompress(path.read_bytes())
    assert read(path) == documents
    for damaged in (packed[:-10], b"plain"):
        with pytest.raises(Error, match="cut short or damaged"):
            read(save(damaged, f"a{suffix}"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mathml.xml", "A title.\n\nHuman CD4 + T cells make IL-2."),
        ("pubmed-other-abstract.xml", "A short title.\n\nInsulin acts on T cells."),
        ("bioc-v2.xml", "IL-2 binds T cells."),
        ("space-after-column.txt", "Norland-based firms."),
        ("flag-inside-mention.tsv", "Then Mr. Quill left Eastport.\nIt rained."),
        ("multiword-space.conllu", "Vamos a el, Perú"),
        ("space-as-token.tsv", "노를 은행은 동항에 있다."),
        ("space-in-token.conll", "Norland Bank left Eastport today"),
        ("webanno-control-character.tsv", "a\x02b IL-2 x"),
        ("webanno-leading-space.tsv", "a  b IL-2\n  c IL-2"),
    ],
)
def test_no_text_is_lost(name, text):
    assert [document.text for document in read(FAULTS / name)] == [text]


@pytest.mark.parametrize(
    ("name", "types"),
    [
        ("bare-types.conll", ["LOC", "ORG"]),
        ("class-label-in-span.parquet", ["protein"]),
        ("cluener.jsonl", ["address", "company"]),
        ("comma-stacked.conll", ["corporation", "location", "location"]),
        ("corefud.conllu", ["organization", "place", "place"]),
        ("space-in-type.conll", ["Company address", "Company name"]),
        ("suffix-tags.conll", ["LOC", "ORG"]),
    ],
)
def test_right_types(name, types):
    assert sorted(m.type for document in read(FAULTS / name) for m in document.mentions) == types


def test_spacy_s_tokens_are_kept_without_sentence_starts():
    spacy = pytest.importorskip("spacy")
    [document] = read(path := FAULTS / "no-sentence-starts.spacy")
    [doc] = spacy.tokens.DocBin().from_disk(path).get_docs(spacy.vocab.Vocab())
    assert [w for s in document.sentences for w in document.words(s)] == [t.text for t in doc]


@pytest.mark.parametrize("skip_bad", [False, True])
def test_a_task_that_holds_a_path_is_refused(skip_bad):
    with pytest.raises(Error, match=r"contains a path, '/data/upload.*and not the text") as raised:
        read(FAULTS / "ls-text-is-path.json", skip_bad=skip_bad)
    assert "--skip-bad" not in str(raised.value)


def test_titles_go_with_their_abstracts():
    first, second = stream(FAULTS / "medline-format.txt")
    assert (first.id, second.id) == ("90000001", "90000002")
    assert first.text == (
        "Norlamine lowers serum prolactin in patients with a long history of migraine.\n\n"
        "We gave norlamine to 40 patients. Serum prolactin and insulin fell within two weeks."
    )
    assert [(d.id, d.text) for d in stream(FAULTS / "title-and-abstract.csv")] == [
        ("90000001", "IL-2 gene expression in human T cells\n\nNF-kappa B binds the promoter."),
        ("90000002", "The CD28 receptor"),
    ]


@pytest.mark.parametrize("name", ["bar-type.jsonl", "control-character.jsonl"])
def test_what_columns_cannot_hold_is_counted(tmp_path, name, caplog):
    [original] = read(FAULTS / name)
    write([original], path := tmp_path / "a.conll")
    assert len(read(path)[0].mentions) == len(original.mentions)
    assert "unfit characters" in caplog.text


def test_numbered_tags_need_names(cli):
    path = FAULTS / "tag-numbers.jsonl"
    assert "'ner_tags' contains numbered tags; give their names" in cli("stats", path).stderr
    result = cli("convert", path, "-", "--to", "brackets", "--tag-names", "O, B-p,I-p,B-c,I-c")
    assert result.stdout == "[IL-2]p binds [T cells]c\n[CD4]p too\n"
    with pytest.raises(Error, match="the tag 3 has no name"):
        read(path, tag_names=["O", "B-p"])


def test_tagging_needs_only_the_texts():
    assert len(list(stream(FAULTS / "tag-numbers.jsonl"))) == 2
    assert len(list(stream(FAULTS / "ls-skipped.json"))) == 3


def test_a_stray_line_is_skipped_on_request(cli):
    assert "d1.ann, line 2" in (refusal := cli("stats", FAULTS / "stray-line").stderr)
    assert "--skip-bad" in refusal
    result = cli("stats", FAULTS / "stray-line", "--skip-bad", "--json")
    assert '"mentions": 3' in result.stdout
    assert "skipped 1 bad record: " in result.stderr


@pytest.mark.parametrize(
    "lines",
    [
        ['{"text": "a", "label": [[0, 1, "x"]]}', '{"text": "cut', '{"text": "a",'],
        ['{"text": "a", "label": [[0, 1, "x"]]}', '{"text": "b", "label": [[0, 9, "x"]]}', "no"],
        ["a\tB-x\nb\tO\nc\tO\nd\tO\n", "stray", "e\tO\n\nf\tX"],
        ["1|t|a b\n1|a|c\n1\t0\t1\ta\tx", "stray", "1\t0\t99\ta\tx"],
        ["a b\n0,1 G#x\n", "a b\n0,9 G#x\n", "a\n0,1\n"],
    ],
)
def test_bad_records_are_skipped_and_counted(save, lines, caplog):
    path = save("\n".join([*lines, lines[0], ""]))
    with pytest.raises(Error, match="--skip-bad"):
        read(path)
    assert texts(read(path, skip_bad=True)) == ["a", "a"]
    assert "skipped" in caplog.text


@pytest.mark.parametrize(
    ("content", "outcome"),
    [
        ('{"text": "a", "label": [[0, 1, "x"]]}\n' + '{"text": "cut\n' * 2, "too many to skip"),
        ('{"text": "cut\n' * 1500 + '{"text": "a"}\n', "too many to skip"),
        ("id,text\n1,a b\n2,c d,e\n3,f g,h\n", "too many to skip"),
        ("a\tO\nb\tO\nc\tO\nd\tX-y\n", "all its mentions"),
        ("1|t|a b\n1|a|c\n1\t0\t99\ta\tx\n", "all its mentions"),
        ('{"text": "a", "label": []}\n{"text": "a", "label": [[0, 9, "x"]]}', "all its mentions"),
        ('[{"text": "a"}, {"text": "a", "label": [[0, 9, "x"]]}, {"text": "a"}', "never closed"),
    ],
    ids=range(7),
)
def test_skipping_is_refused_where_it_cannot_help(save, content, outcome):
    path = save(content, "a.csv")
    with pytest.raises(Error, match=r"a\.csv, line \d: "):
        read(path)
    with pytest.raises(Error, match=outcome):
        read(path, skip_bad=True)


def test_skipping_is_not_advised_where_it_is_not_offered():
    with pytest.raises(Error, match="line 2") as raised:
        score(FAULTS / "stray-line", FAULTS / "stray-line")
    assert "--skip-bad" not in str(raised.value)


def test_conlleval_s_layout():
    gold, predicted = read_gold_and_predicted(FAULTS / "gold-and-predicted.txt")
    assert (texts(gold), texts(predicted)) == (
        ["Eastport", "Norland Bank"],
        ["Eastport", "Norland"],
    )
    with pytest.raises(Error, match="a column of gold tags and then one of predicted"):
        read_gold_and_predicted(FAULTS / "comma-space.csv")


def test_files_of_finds_what_the_reader_does(save, tmp_path):
    held = {save("", "a.ANN"), save("a", "a.TXT"), save("", "b.a1"), save("", "b.a2")}
    held.add(save(gzip.compress(b"b"), "b.txt.gz"))
    assert [document.text for document in read(tmp_path)] == ["a", "b"]
    assert set(files_of(tmp_path)) == {tmp_path, *held}
