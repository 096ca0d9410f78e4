"""A trainer's whole state at the end of an epoch. It opens with either engine, on any device."""

from dataclasses import asdict
from pathlib import Path

from deepexhaustive.model.weights import get_weights, set_weights, to_host
from deepexhaustive.runtime.tensors import (
    Arrays,
    open_tensors,
    save_tensors,
    under_prefix,
    with_prefix,
)
from deepexhaustive.training.record import Epoch
from deepexhaustive.training.trainer import Trainer


def save_checkpoint(trainer: Trainer, path: Path) -> None:
    header = {
        "key": trainer.job.key,
        "steps": trainer.optimiser.t,
        "history": [asdict(epoch) for epoch in trainer.history],
    }
    arrays = with_prefix("weights/", get_weights(trainer.model)) | with_prefix(
        "best/", trainer.best
    )
    arrays |= {name: to_host(array) for name, array in _running_means(trainer).items()}
    save_tensors(path, "checkpoint", header, arrays)


def restore_checkpoint(trainer: Trainer, path: Path) -> None:
    with open_tensors(path, "checkpoint") as (header, arrays):
        trainer.job.check_key(header["key"], path)
        set_weights(trainer.model, under_prefix("weights/", arrays))
        trainer.best = under_prefix("best/", arrays)
        trainer.history = [Epoch(**epoch) for epoch in header["history"]]
        trainer.optimiser.t = header["steps"]
        for parameter in trainer.parameters.values():
            parameter.update_rule.t = header["steps"]
            parameter.update_rule._init_states(parameter)
        for name, array in _running_means(trainer).items():
            array[...] = trainer.model.device.send(arrays[name].reshape(array.shape))


def _running_means(trainer: Trainer) -> Arrays:
    moments = {
        f"adam-{moment}/{name}": parameter.update_rule.state[moment]
        for name, parameter in trainer.parameters.items()
        for moment in ("m", "v")
    }
    return moments | with_prefix("average/", trainer.average)
