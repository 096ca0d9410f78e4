"""One token per row, and one column per layer of tags: CoNLL, JNLPBA, GermEval, HIPE and others."""
