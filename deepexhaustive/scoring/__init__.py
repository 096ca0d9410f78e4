"""Counts, levels and predictions. Nothing here needs Chainer."""
