"""A run: one training, kept in a folder so that it can be resumed and reused.

A `job` says what to train, and `run` trains it with `fit`, saving a checkpoint after each epoch. It
leaves a `saved_model` and a `record`. The `probe` tells whether the code has been edited since.
"""
