"""The newest format version of each kind of file, under the name that release 1.0 gave it."""

from deepexhaustive.runtime.tensors import FORMAT_VERSIONS

__all__ = ["FORMAT_VERSIONS"]
