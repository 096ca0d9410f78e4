import pytest

from deepexhaustive import Document, Error
from deepexhaustive.text.examples import to_examples
from deepexhaustive.text.languages import checked_language


@pytest.mark.parametrize("code", ["de", "DE", "de-AT", "de_CH", " de "])
def test_a_code_is_read_however_it_is_typed(code, caplog):
    assert checked_language(code) == "de"
    assert not caplog.messages


@pytest.mark.parametrize("code", ["German", "", "d", None, 7, "de,fr"])
def test_what_is_not_a_code_is_refused(code):
    with pytest.raises(Error, match="not a language code"):
        checked_language(code)


def test_a_language_without_rules_is_named(caplog):
    assert checked_language("deu") == "deu"
    assert "'deu' has no rules of its own" in caplog.text


def test_the_language_decides_where_sentences_end():
    documents = [Document("", "Am 3. Mai kam Herr bzw. Frau Meier. Es regnete.")]
    assert len(to_examples(documents, language="de")) == 2
    assert len(to_examples(documents)) == 4
