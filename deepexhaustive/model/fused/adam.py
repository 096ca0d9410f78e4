"""Gradient clipping and Chainer's Adam, in one pass each."""

from deepexhaustive.framework import chainer
from deepexhaustive.model.fused.backends import kernels_for


class ClippedAdam(chainer.optimizers.Adam):
    """Keeps its moments where Chainer's Adam does, so either can resume the other's run."""

    def __init__(self, alpha: float, threshold: float) -> None:
        super().__init__(alpha)
        self.threshold = threshold

    def setup(self, link: chainer.Link) -> chainer.Optimizer:
        super().setup(link)
        self.parameters = list(link.params())
        for parameter in self.parameters:
            parameter.update_rule._init_states(parameter)
        return self

    def update(self) -> None:
        self.t += 1
        tensors = [
            (p.array, p.grad, p.update_rule.state["m"], p.update_rule.state["v"])
            for p in self.parameters
        ]
        kernels_for(tensors[0][0]).clipped_adam(
            tensors, self.threshold, self.alpha_t, self.beta1, self.beta2, self.eps
        )


def clipped_adam(model: chainer.Chain) -> chainer.Optimizer:
    return ClippedAdam(model.settings.learning_rate, model.settings.gradient_clip).setup(model)
