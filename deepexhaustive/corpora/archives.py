"""The corpus files by name, until the doctor and the benchmark ask the registry."""

from deepexhaustive import corpora

ARCHIVES = {k: a for name in corpora.MODULES for k, a in corpora.definition(name).archives.items()}
