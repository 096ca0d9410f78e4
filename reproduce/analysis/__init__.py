"""From records to scores, tables and verdicts. Nothing here needs a corpus or Chainer."""
