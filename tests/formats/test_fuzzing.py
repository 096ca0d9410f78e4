"""Damaged files give sound documents or one line, and what was read can be written."""

import os
import random

import pytest

from deepexhaustive.errors import Error
from deepexhaustive.formats import WRITABLE, read, write

ROUNDS = int(os.environ.get("DEEPEXHAUSTIVE_FUZZ", "60"))
SEEDS = [
    ("columns", "###M:1\n\n1\tTbx5\tB-x\tB-y\n2\tgene\tO\tI-y\n\n-DOCSTART-\n1\ta\tS-x\tO\n"),
    ("columns", 'word,tag\n",",B-x\ngene,I-x\n,\na,O\n'),
    ("lu-roth", "Tbx5 gene\nNN NN\n0,1 G#x|0,2,0,2 G#y\n\na b\n\n\n"),
    ("pubtator", "7|t|Tbx5.\n7|a|A gene\n7\t0\t4\tTbx5\tx\t9\n7\tR\t1\t2\n\n"),
    ("brat", "T1\tx 0 2;3 4\tTb 5\nT2\ty 0 9\tTbx5 gene\nR1\tr Arg1:T1 Arg2:T2\n"),
    ("jsonl", '{"sentences": [["a"], ["b", "c"]], "ner": [[], [[1, 2, "x"]]], "doc_key": 1}'),
    ("jsonl", '[{"sentence": ["a", "b", "c"], "ner": [{"index": [0, 2], "type": "x"}]}]'),
    ("jsonl", '{"doc_id": 1, "tokens": ["a"], "entities": [{"span": [0, 1], "entity_type": "x"}]}'),
    (
        "jsonl",
        '{"text": "a b", "mentions": [{"start": 0, "end": 3, "type": "x", "score": 1, "fragments":'
        ' [[0, 1], [2, 3]]}], "sentences": [{"start": 0, "end": 3, "tokens": [[0, 1], [2, 3]]}]}',
    ),
    (
        "jsonl",
        '{"data": {"text": "a b"}, "annotations": [{"result": [{"value":'
        ' {"start": 0, "end": 3, "labels": ["x"]}}]}]}',
    ),
    (
        "bioc",
        "<collection><document><passage><sentence><offset>2</offset><text>a b</text><annotation>"
        '<location offset="2" length="1"/></annotation></sentence></passage></document>'
        "</collection>",
    ),
    ("jsonl", '{"tokens": ["a", "b"], "ner_tags": ["B-x", "O"]}\n["é b", {"ents": [[0, 1, "x"]]}]'),
    ("conllu", "# newdoc\n1-2\tab" + "\t_" * 7 + "\tNER=B-x\n1\ta" + "\t_" * 8 + "\n"),
    ("webanno", "#FORMAT=WebAnno TSV 3.3\n#T_SP=a.B|c\n#Text=é b\n1-1\t0-1\té\tx[1]|*[2]\t\n"),
    (
        "bioc",
        '{"passages": [{"offset": 0, "text": "é b", "annotations":'
        ' [{"text": "b", "locations": [{"offset": 2, "length": 1}]}]}]}',
    ),
    (
        "label-studio",
        '[{"data": {"text": "a b"}, "predictions": [{"result": [{"score": 1, "value":'
        ' {"start": 0, "end": 3, "labels": ["x"]}}]}]}]',
    ),
    ("doccano", '{"text": "😀 b", "label": [[3, 4, "x"]], "offset_unit": "UTF-16"}'),
    ("columns", "a|NN|B-x b|NN|O\nc|NN|O d|NN|O\n"),
    ("columns", "New York B-x\n O\nis B-Company name\nbig O\nnow O\n"),
    ("columns", "a\tLOC\nb\tO\nc\tO\n"),
    ("conllu", "1\ta" + "\t_" * 7 + "\tEntity=(e1-x(e2-y)\n2\tb" + "\t_" * 7 + "\tEntity=e1)\n"),
    ("jsonl", '{"text": "a\\r\\nb c", "label": {"x": {"b": [[2, 2]]}}}'),
    ("table", 'text,label\na b,"[[0, 1, ""x""]]"\nc d,"[(0, 1, \'x\')]"\n'),
    ("pubmed", "PMID- 1\nTI  - a\n      b\nAB  - c\nOAB - d\n\nTY  - JOUR\n"),
    ("table", 'id,text,year\n1,"a ""b"", c",1999\n2,d e,\n'),
    ("genia", '<set><article><sentence><cons sem="G#DNA">a</cons> b</sentence></article></set>'),
]
NOISE = [*'\t\n\r ,;|"#-0159[]{}\0é😀', "", "", "null", "[]", "{}", "1e999", "\\ud800", "9" * 5000]


@pytest.mark.parametrize(("format", "seed"), SEEDS, ids=range(len(SEEDS)))
def test_damage(save, tmp_path, capsysbinary, format, seed):
    save("Tbx5 gene", "a.txt")
    assert read(save(seed, "a.ann"), format)[0].mentions or format in ("table", "pubmed")
    rng = random.Random(seed)
    for _ in range(ROUNDS):
        content = seed
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(content) + 1)
            content = content[:at] + rng.choice(NOISE) + content[at + rng.choice([0, 1, 1, 3]) :]
        try:
            documents = read(save(content, "a.ann"), rng.choice([format, None]))
        except Error as error:
            assert str(error).isprintable(), content
            continue
        for document in documents:
            assert all(0 <= m.start < m.end <= len(document.text) for m in document.mentions)
        write(documents, "-", rng.choice([name for name in WRITABLE if name != "brat"]))
        capsysbinary.readouterr()
