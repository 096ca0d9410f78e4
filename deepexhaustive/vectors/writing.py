"""Save trained vectors, in the format that the file's suffix names."""

from pathlib import Path

from gensim.models import KeyedVectors

from deepexhaustive.runtime.files import replacing
from deepexhaustive.runtime.tensors import pack_words, quantise, save_tensors


def write_vectors(vectors: KeyedVectors, path: Path) -> None:
    """`.safetensors` holds 8 bits per value, `.bin` is binary word2vec, and any other is text."""
    suffix = path.suffix.lower()
    if suffix == ".safetensors":
        values, scales = quantise(vectors.vectors)
        words = pack_words(vectors.index_to_key)
        save_tensors(path, "vectors", {}, {"words": words, "values": values, "scales": scales})
    else:
        with replacing(path) as draft:
            vectors.save_word2vec_format(str(draft), binary=suffix == ".bin")
