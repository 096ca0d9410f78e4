"""A file of terms gives the terms that its author meant, or says how to choose the column."""

from pathlib import Path

import pytest

from deepexhaustive import Error
from deepexhaustive.tagging.term_list import read_terms

MESH = "mesh_id\tmesh_name\nD900001\tAsthma\nD900002\tGout\nD900003\tArthritis, Rheumatoid\n"
HGNC = (
    "HGNC ID\tApproved symbol\tApproved name\tAlias symbols\n"
    "HGNC:900001\tZORV1\tzorvin 1\tZV1, ZVA\nHGNC:900002\tQUIL2\tquilin 2\t\n"
)
CTD = "# A report, of today\n" * 30 + "# DiseaseName\tDiseaseID\tDefinition\tSynonyms\n#\n"
OBO = """format-version: 1.2

[Term]
id: EX:0000001
name: asthma
synonym: "wheezing disease" EXACT []
synonym: "cough" RELATED []

[Term]
id: EX:0000002
name: gout ! a comment
is_a: EX:0000000 ! disease

[Term]
id: EX:0000003
name: dropsy
is_obsolete: true

[Typedef]
id: part_of
name: part of
"""
# A file's name, with any columns that are chosen; its content; and its terms, with any own types.
LISTS = [
    ("a.tsv", MESH, "Asthma/Gout/Arthritis, Rheumatoid"),
    ("a.txt", "ZORV1\t1\nQUIL2\t1\nTARN3\t1\n", "ZORV1/QUIL2/TARN3"),
    ("a.csv", "ZORV1,0.5,1e-3\nQUIL2,-2,1\n", "ZORV1/QUIL2"),
    ("a.tsv", HGNC, "ZORV1/zorvin 1/ZV1/ZVA/QUIL2/quilin 2"),
    ("a.tsv:approved_symbol", HGNC, "ZORV1/QUIL2"),
    ("a.tsv:2,4", HGNC, "ZORV1/ZV1/ZVA/QUIL2"),
    ("a.tsv:2", MESH.partition("\n")[2], "Asthma/Gout/Arthritis, Rheumatoid"),
    ("a.csv:Begriff", "Liste\nNr,Begriff,type\n1,Gicht,X\n", "Gicht=X"),
    ("a.tsv", "entr\tsymb\tsynonym1\tsynonym2\n1\tZORV1\tH\tZV1\n2\tQ2\t-\t52\n", "ZORV1/ZV1/Q2"),
    ("a.tsv", 'Symbol\tAlias names\tGene group name\nZ1\t"a, b", "cd"\tZs\n', "Z1/a, b/cd"),
    ("a.tsv", f"{CTD}Gout\tD1\tA pain.\tPodagra, Acute|t(9;22)\n", "Gout/Podagra, Acute/t(9;22)"),
    ("a.csv", 'term,synonyms,type\ngout,"podagra, 2,4-D",X\n', "gout=X/podagra=X/2,4-D=X"),
    ("a.csv", "id,label\n1,gout\n", "gout"),
    ("a.csv", "text,label\ngout,X\n", "gout=X"),
    ("a.csv", "Code,Descriptor\nA1,gout\n", "gout"),
    ("a.csv", "Gene,p value\nZORV1,0.1\n", "ZORV1"),
    ("a.obo", OBO, "asthma/wheezing disease/gout"),
    ("Disease.txt", "Arthritis, Rheumatoid\n", "Arthritis, Rheumatoid"),
    ("a.txt", "Disease, Alzheimer\nDiabetes, Type 2\n", "Disease, Alzheimer/Diabetes, Type 2"),
    ("a.txt", "N,N-dimethylformamide\n", "N,N-dimethylformamide"),
    ("a.txt", "brand name\nTerms, Medical\n", "brand name/Terms, Medical"),
    ("a.txt", "gout, Disease\nZORV1, Gene\n", "gout=Disease/ZORV1=Gene"),
    ("a.txt", "gout,Mine\nZORV1,Yours\n", "gout=Mine/ZORV1=Yours"),
    ("a.csv", "protein,X\nfat,X\n", "protein=X/fat=X"),
    ("a.tsv", "rs100001\tSNP\nrs100002\tSNP\n", "rs100001=SNP/rs100002=SNP"),
    ("Disease.csv", "Disease\ngout\n", "gout"),
    ("Disease.csv", "Our report\n\nDisease\ngout\n", "gout"),
    ("Disease.csv", "# Exported today\nDisease\ngout\n", "gout"),
    ("Disease.csv", "sep=,\nDisease\ngout\n", "gout"),
    ("Disease.csv", "gout\ndisease\nasthma\n", "gout/disease/asthma"),
    ("a.csv", "sep=;\ngout;X\n", "gout=X"),
    ("a.csv", "fat,X\nacute\tgout,X\n", "fat=X/acute\tgout=X"),
    ("a.txt", "ZORV1\tNaN\nQUIL2\t1\nTARN3\t1\n", "ZORV1/QUIL2/TARN3"),
    ("Habitat.csv", "Habitats\nbog\n", "bog"),
    ("a.txt", "Gene symbol\nZORV1\n", "ZORV1"),
    ("aspirin.txt", "aspirin\nASA\n", "aspirin/ASA"),
]


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def terms(name, content):
    (file := Path(name.partition(":")[0])).write_bytes(content.encode())
    pairs = read_terms(Path(name))
    return "/".join(term if type_ == file.stem else f"{term}={type_}" for term, type_ in pairs)


@pytest.mark.parametrize(("name", "content", "expected"), LISTS, ids=range(len(LISTS)))
def test_the_terms_are_those_that_were_meant(name, content, expected):
    assert terms(name, content) == expected
    assert terms(name, "\ufeff" + content.replace("\n", "\r\n")) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", MESH.partition("\n")[2], "cannot tell which column .* as in a.tsv:2"),
        ("a.csv", "gene_symbol,disease_name\nZORV1,gout\n", "cannot tell which column"),
        ("a.csv", "Nr,Begriff,Notiz\n1,Gicht,alt\n", "cannot tell which column"),
        ("a.tsv", "".join(f"Z{k}\tzorvin {k}\n" for k in range(30)), "cannot tell which column"),
        ("a.tsv:gene", HGNC, "no header with 'gene'; the columns are 'HGNC ID', 'Approved symbol'"),
        ("a.tsv:5", HGNC, "numbered from 1 to 4"),
        ("a.csv", "Disease,gout\nGene,ZORV1\n", "the first column seems to contain the types"),
        ("a.owl", '<?xml version="1.0"?>\n<rdf:RDF/>', "seems to be XML or OWL"),
        ("a.json", '[{"term": "gout"}]', "seems to be JSON"),
    ],
    ids=range(9),
)
def test_an_unclear_file_is_refused(name, content, message):
    with pytest.raises(Error, match=message):
        terms(name, content)
