"""Training and pretraining.

`api.train` makes a `job`, which says what to train. `loop` starts or resumes it in a `run_folder`,
with the steps of `trainer` or `pretrainer`. It leaves a model and a `record`.
"""
