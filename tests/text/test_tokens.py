import random
import textwrap
from itertools import accumulate

import pytest

from deepexhaustive import read
from deepexhaustive.corpora import genia
from deepexhaustive.corpora.download import fetch
from deepexhaustive.documents import Document, Sentence, from_tokens
from deepexhaustive.runs.earlier_formats import nearest_tokeniser
from deepexhaustive.runtime.files import data_folder
from deepexhaustive.text.tokens import (
    TOKENISERS,
    split_sentences,
    split_tokens,
    tokenise,
    words_of,
)


def words(text, tokeniser):
    return [text[start:end] for start, end in split_tokens(text, tokeniser, 0, len(text))]


def sentences(text):
    return [text[sentence.start : sentence.end] for sentence in split_sentences(text)]


@pytest.mark.parametrize(
    ("tokeniser", "expected"),
    [
        ("alphanumeric", "IL - 2 ( CD4 + ) , 1 . 5 NF - κB e\u0301 基 因 😀"),
        ("hyphenated", "IL-2 ( CD4+ ) , 1.5 NF-κB e\u0301 基 因 😀"),
        ("whitespace", "IL-2 (CD4+), 1.5 NF-κB e\u0301 基因😀"),
    ],
)
def test_tokens(tokeniser, expected):
    assert words("IL-2 (CD4+),\xa01.5 \u200bNF-κB e\u0301 基因😀", tokeniser) == expected.split()


@pytest.mark.parametrize("tokeniser", TOKENISERS)
def test_invisible_characters_change_no_word(tokeniser):
    def read_by_model(text):
        return words_of(text, split_tokens(text, tokeniser, 0, len(text)), tokeniser)

    rng, text = random.Random(0), "Asthma and IL-2 (BRCA1) don't need NF-κB."
    for _ in range(20):
        extras = rng.choices(["", "", *"\u00ad\u200b\u200c\u200e\u2060\ufeff"], k=len(text))
        assert read_by_model("".join(map(str.__add__, extras, text))) == read_by_model(text)


def test_a_zero_width_space_still_separates_thai_words():
    assert words("ภาษา\u200bไทย", "whitespace") == ["ภาษา", "ไทย"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "It binds, e.g. in E. coli. p53 does not.",
            ["It binds, e.g. in E. coli.", "p53 does not."],
        ),
        ("One\r\n \r\ntwo\r\n", ["One", "two"]),
        ("Results\nThe gene is on\nin mice", ["Results", "The gene is on\nin mice"]),
        ("A\0b. Odd \ud800 here. 你好。再见。", ["A\0b.", "Odd \ud800 here.", "你好。", "再见。"]),
        (" \n\t", []),
    ],
    ids=range(5),
)
def test_sentences(text, expected):
    assert sentences(text) == expected


@pytest.mark.parametrize(
    "expected",
    [
        "Leaves were soaked in Xanthomonas campestris pv. vesicatoria overnight.|"
        "The drug blocks protein kinase A.|Cells then stop dividing.",
        "It peaks at 24 h.|IL-5 follows within 3 min.|Both need NF-kappa B.|Thus we stop.",
        "We grew Synechocystis sp. PCC 6803 at 30 °C.|Wheat cv. Bobwhite got anti-E. coli serum.",
        "The TF.VIIa complex was found in Candida spp.|It was given i.p. or by mouth.",
        "It was shown by A. Smith and Martin J. Jones.|p53 was not.",
    ],
    ids=range(5),
)
def test_biomedical_abbreviations(expected):
    assert sentences(expected.replace("|", " ")) == expected.split("|")


@pytest.mark.skipif(not data_folder(), reason="needs GENIA")
def test_sentences_of_genia_are_found_again():
    """Each abstract's sentences are joined by spaces and split."""
    wanted, found = set(), set()
    for number, document in enumerate(read(fetch(genia.ARCHIVE))):
        own = [document.text[s.start : s.end].strip() for s in document.sentences]
        wanted |= {(number, end - 1) for end in accumulate(len(s) + 1 for s in own[:-1])}
        found |= {(number, s.end) for s in list(split_sentences(" ".join(own)))[:-1]}
    assert len(wanted) == 16_546
    assert len(wanted - found) <= 124
    assert len(found - wanted) <= 83


@pytest.mark.parametrize("width", [30, 60, 72, 80, 120])
def test_wrapping_changes_no_sentence(width):
    wanted = ["We found that NF Kappa B and GATA Four bind the Tbx5 promoter in Jurkat T cells."]
    wanted = [*wanted, "It is silent in HeLa, CHO and COS cells after TNF Alpha."] * 60
    wrapped = "\r\n".join(textwrap.wrap(" ".join(wanted), width))
    assert [" ".join(sentence.split()) for sentence in sentences(wrapped)] == wanted


def test_a_no_break_space_before_a_full_stop():
    assert "".join(sentences(".. A\xa0. A")).count("A") == 2


def test_stray_quotes_do_not_swallow_a_text():
    assert len(sentences('A "start. ' + "The gene is on. " * 2000 + 'An end".')) > 1500


def test_huge_words_and_lines_stay_whole():
    for text in ("a" * 1_000_000, "é" * 200_000, "word " * 50_000):
        assert sentences(text) == [text.strip()]
        assert words(text, "hyphenated") == text.split()


def test_tokens_cover_any_text_once_and_in_order():
    rng = random.Random(0)
    alphabet = [*"aB1 .?\"'()-\n\r\t\0é😀基。\u0301\ud800\u2029\x85", ". A", "\n\n"]
    for _ in range(300):
        text = "".join(rng.choices(alphabet, k=rng.choice([3, 30, 30, 30, 300])))
        document = tokenise(Document("", text), rng.choice(list(TOKENISERS)))
        tokens = [word for sentence in document.sentences for word in document.words(sentence)]
        assert "".join(tokens) == "".join(text.split())


def test_given_sentences_and_tokens_are_kept():
    given = Document("", "A-b. C-d. e-f", (), (Sentence(0, 9), Sentence(10, 13, ((10, 13),))))
    document = tokenise(given)
    assert [len(document.words(sentence)) for sentence in document.sentences] == [8, 1]


@pytest.mark.parametrize(
    ("sentence", "tokeniser"),
    [
        ("基 因", "characters"),
        ("IL - 2 .", "alphanumeric"),
        ("IL-2 .", "hyphenated"),
        ("de l' usine .", "treebank"),
        ("it costs $5 , or $6 .", "alphanumeric"),
        ("(IL-2).", "whitespace"),
    ],
)
def test_the_tokeniser_of_an_earlier_releases_run_is_inferred(sentence, tokeniser):
    assert nearest_tokeniser([from_tokens("", [(sentence.split(), ())])]) == tokeniser


def test_treebank_tokens():
    text = "John's don't l’usine, U.S. @a_b #IL2 'dogs' IL-2."
    assert (
        " ".join(words(text, "treebank"))
        == "John 's do n't l’ usine , U.S. @a_b #IL2 ' dogs ' IL-2 ."
    )


@pytest.mark.parametrize(
    "expected",
    ["BRAF V600E", "JAK2 V617F", "Kras G12D", "rt M204I", "BDNF Val66Met", "CDC25A", "Arg117His"],
)
def test_biomedical_tokens_part_a_substitution_from_its_gene(expected):
    assert words(expected.replace(" ", ""), "biomedical") == expected.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A STUDY OF BRCA1 IN CARCINOMA .", "A study of BRCA1 in carcinoma ."),
        ("BRAF , KRAS , NFKBIA", "BRAF , KRAS , NFKBIA"),
        ("CONCLUSIONS AND RELEVANCE : none", "CONCLUSIONS AND RELEVANCE : none"),
    ],
)
def test_only_the_biomedical_tokeniser_lowers_a_sentence_in_capitals(text, expected):
    tokens = split_tokens(text, "biomedical", 0, len(text))
    assert words_of(text, tokens, "biomedical+recut") == expected.split()
    assert words_of(text, tokens, "alphanumeric+recut") == text.split()
