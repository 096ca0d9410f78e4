"""GENIA and JNLPBA: fetch, verify, split."""
