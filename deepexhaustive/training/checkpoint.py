"""A trainer's whole state at the end of an epoch. It opens with either engine, on any device."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path

from deepexhaustive.errors import Error
from deepexhaustive.framework import chainer
from deepexhaustive.model.file import checked
from deepexhaustive.model.weights import get_weights, parameters, set_weights, to_host
from deepexhaustive.runtime.tensors import (
    Arrays,
    open_tensors,
    save_tensors,
    under_prefix,
    with_prefix,
)
from deepexhaustive.training.model_code import model_code_digest
from deepexhaustive.training.record import Epoch
from deepexhaustive.training.trainer import Trainer

log = logging.getLogger(__name__)


@contextmanager
def checkpoint_writer(path: Path) -> Iterator[Callable[[Trainer], None]]:
    """Yield a function that copies a trainer's state, which is written while training goes on.

    The last checkpoint is whole when the block ends. A failure to write is raised by the next call.
    """
    writing: list[Future[None]] = []

    def save(trainer: Trainer) -> None:
        if writing:
            writing.pop().result()
        writing.append(thread.submit(_snapshot(trainer, path)))

    with ThreadPoolExecutor(1) as thread:
        try:
            yield save
        finally:
            if writing:
                writing.pop().result()


def restore_checkpoint(trainer: Trainer, path: Path) -> None:
    with open_tensors(path, "checkpoint") as (header, arrays):
        trainer.job.check_key(header["key"], path)
        weights, trainer.best = under_prefix("weights/", arrays), under_prefix("best/", arrays)
        try:
            for each in (trainer.best, weights):  # the best are set only to check them
                set_weights(trainer.model, each)
            missing = _running_means(trainer).keys() - arrays.keys()
            if missing and header.get("model_code") != model_code_digest():
                raise ValueError(f"it lacks {min(missing)}")
        except ValueError as error:
            raise Error(
                f"{path} does not fit this model code ({error}); --retrain trains afresh"
            ) from error
        trainer.history = [Epoch(**epoch) for epoch in header["history"]]
        set_steps(trainer.optimiser, checked(header["steps"], int, "steps"))
        for name, array in _running_means(trainer).items():
            array[...] = trainer.model.device.send(arrays[name].reshape(array.shape))
    if header.get("model_code") != model_code_digest():
        log.warning("%s was begun by other model code than this; --retrain trains afresh", path)


def _snapshot(trainer: Trainer, path: Path) -> Callable[[], None]:
    """A function that saves the trainer as it is now."""
    header = {
        "key": trainer.job.key,
        "model_code": model_code_digest(),
        "steps": trainer.optimiser.t,
        "history": [asdict(epoch) for epoch in trainer.history],
    }
    arrays = with_prefix("weights/", get_weights(trainer.model))
    arrays |= with_prefix("best/", trainer.best)
    arrays |= {name: to_host(array).copy() for name, array in _running_means(trainer).items()}
    return partial(save_tensors, path, "checkpoint", header, arrays)


def _running_means(trainer: Trainer) -> Arrays:
    return optimiser_state(trainer.optimiser) | with_prefix("average/", trainer.average)


def set_steps(optimiser: chainer.Optimizer, steps: int) -> None:
    optimiser.t = steps
    for parameter in optimiser.target.params():
        parameter.update_rule.t = steps


def optimiser_state(optimiser: chainer.Optimizer) -> Arrays:
    """Its own arrays, not copies, under names such as "adam-m/output/W"."""
    kind = type(optimiser).__name__.lower()
    state: Arrays = {}
    for name, parameter in parameters(optimiser.target).items():
        rule = parameter.update_rule
        rule._init_states(parameter)  # Chainer waits for a first update, which a frozen one lacks
        state |= {f"{kind}-{key}/{name}": array for key, array in rule.state.items()}
    return state
