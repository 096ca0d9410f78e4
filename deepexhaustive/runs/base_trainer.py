"""The base class of `Trainer` and `Pretrainer`: a gradient step, and checkpoint state."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from deepexhaustive.framework import chainer
from deepexhaustive.model.engine import Engine
from deepexhaustive.model.weights import get_weights, parameters, set_weights, to_host
from deepexhaustive.runs.headers import Origin
from deepexhaustive.runs.record import Record
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.runtime.progress import Progress
from deepexhaustive.runtime.tensors import Arrays, under_prefix, with_prefix


class BaseTrainer(ABC):
    """Trains a job in rounds, such as epochs. A checkpoint follows each round."""

    def __init__(
        self, network: chainer.Chain, optimiser: chainer.Optimizer, engine: Engine
    ) -> None:
        self.network, self.optimiser, self.engine = network, optimiser, engine
        self.parameters = parameters(network)

    @property
    @abstractmethod
    def position(self) -> str:
        """The last round that was trained, such as "epoch 3"."""

    @property
    @abstractmethod
    def finished(self) -> bool:
        """Whether the job has no round left."""

    @abstractmethod
    def train_round(self, progress: Progress) -> None:
        """Train one round. The seed and the round's number determine all its randomness."""

    @abstractmethod
    def results(self, origin: Origin) -> tuple[SavedModel, Record | None]:
        """The finished job's model and record."""

    def update(self, loss: chainer.Variable) -> np.ndarray:
        """Backpropagate a loss and update the weights. Returns its value, still on the device."""
        for parameter in self.parameters.values():
            parameter.cleargrad()
        loss.backward()
        for parameter in self.parameters.values():
            if not parameter.update_rule.enabled:
                parameter.cleargrad()  # Chainer's clipping would count a frozen one's gradient
        self.engine.update(self.optimiser)
        return loss.array

    def state(self) -> tuple[dict[str, Any], Arrays]:
        """A checkpoint's header and arrays, copied to the host."""
        means = {name: to_host(array).copy() for name, array in self.running_means().items()}
        return {}, with_prefix("weights/", get_weights(self.network)) | means

    def restore(self, header: dict[str, Any], arrays: Arrays) -> None:
        """Resume from a `state`, which either engine may have made on any device."""
        set_weights(self.network, under_prefix("weights/", arrays))
        for name, array in self.running_means().items():
            array[...] = self.network.device.send(arrays[name].reshape(array.shape))

    def running_means(self) -> Arrays:
        """The optimiser's state arrays, not copied, under names such as "adam-m/output/W"."""
        kind = type(self.optimiser).__name__.lower()
        means: Arrays = {}
        for name, parameter in self.parameters.items():
            rule = parameter.update_rule
            rule._init_states(parameter)  # Chainer waits for an update, which a frozen one lacks
            means |= {f"{kind}-{key}/{name}": array for key, array in rule.state.items()}
        return means

    def set_steps(self, steps: int) -> None:
        self.optimiser.t = steps
        for parameter in self.parameters.values():
            parameter.update_rule.t = steps
