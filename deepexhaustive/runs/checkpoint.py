"""A trainer's state after an epoch, as a file. Either engine can resume from it on any device."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from deepexhaustive.fit import Trainer
from deepexhaustive.metrics import Epoch
from deepexhaustive.model.weights import Arrays, get_weights, set_weights, to_host
from deepexhaustive.runs import earlier_formats
from deepexhaustive.runs.headers import Origin
from deepexhaustive.runtime.tensors import open_tensors, save_tensors, under_prefix, with_prefix


@contextmanager
def saving(trainer: Trainer, path: Path, origin: Origin) -> Iterator[Callable[[], None]]:
    """Yield a function that saves a checkpoint. The file is written while the next epoch trains."""
    written: Future[None] | None = None

    def save() -> None:
        nonlocal written
        if written:
            written.result()
        header, arrays = _state(trainer)
        header = msgspec.to_builtins(origin) | header
        written = writer.submit(save_tensors, path, "checkpoint", header, arrays)

    with ThreadPoolExecutor(1) as writer:
        yield save
    if written:
        written.result()


def restore(trainer: Trainer, path: Path) -> None:
    with open_tensors(path, "checkpoint") as stored:
        header, arrays = earlier_formats.upgraded_checkpoint(*stored, trainer)
        trainer.best = under_prefix("best/", arrays)
        set_weights(trainer.network, trainer.best)  # only to check their shapes
        set_weights(trainer.network, under_prefix("weights/", arrays))
        for name, array in optimiser_state(trainer).items():
            array[...] = trainer.network.device.send(arrays[name].reshape(array.shape))
        trainer.history = msgspec.convert(header["history"], list[Epoch])
        set_steps(trainer, msgspec.convert(header["steps"], int))


def optimiser_state(trainer: Trainer) -> Arrays:
    """The optimiser's state and the averaged weights, not copied, by names such as "adam-m/…"."""
    kind = type(trainer.optimiser).__name__.lower()
    means: Arrays = {}
    for name, parameter in trainer.parameters.items():
        rule = parameter.update_rule
        rule._init_states(parameter)  # Chainer waits for an update, which a frozen weight never has
        means |= {f"{kind}-{key}/{name}": array for key, array in rule.state.items()}
    return means | with_prefix("average/", trainer.average)


def set_steps(trainer: Trainer, steps: int) -> None:
    trainer.optimiser.t = steps
    for parameter in trainer.parameters.values():
        parameter.update_rule.t = steps


def _state(trainer: Trainer) -> tuple[dict[str, Any], Arrays]:
    """A checkpoint's header, and copies of its arrays on the host."""
    header = {"steps": trainer.optimiser.t, "history": msgspec.to_builtins(trainer.history)}
    arrays = {name: to_host(array).copy() for name, array in optimiser_state(trainer).items()}
    arrays |= with_prefix("weights/", get_weights(trainer.network))
    return header, arrays | with_prefix("best/", trainer.best)
