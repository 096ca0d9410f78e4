import pytest

from deepexhaustive.documents import Document, Mention, Sentence
from deepexhaustive.formats import read


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, exactly, and return its path."""

    def save(content, name="input"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def found(save):
    """Read some content, and return each mention's text and type, sorted."""

    def found(content, name="input", format=None):
        documents = read(save(content, name), format)
        return sorted((m.text, m.type) for document in documents for m in document.mentions)

    return found


@pytest.fixture
def nested():
    return Document(
        "d1",
        "Tbx5 promoter binds µ-opioid. Yes.",
        (Mention(0, 13, "DNA", "Tbx5 promoter", 0.75), Mention(0, 4, "protein", "Tbx5")),
        (Sentence(0, 29, ((0, 4), (5, 13), (14, 19), (20, 28), (28, 29))), Sentence(30, 34)),
    )
