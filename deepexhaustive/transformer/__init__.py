"""A pretrained BERT, RoBERTa or XLM-RoBERTa: finding its files, its pieces and its network."""
