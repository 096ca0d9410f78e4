"""Chainer functions for a transformer on the CPU. On a GPU, the stock operations run."""

from types import ModuleType

import numpy as np

from deepexhaustive.kernels.nodes import ArrayTuple, Node


def _kernels() -> ModuleType:
    """Imported late, so that a model without a transformer starts as quickly as it can."""
    from deepexhaustive.transformer import kernels as transformer

    return transformer


class Linear(Node):
    """From x (P, K), a matrix (N, K) and a bias (N,) to (P, N)."""

    def output(self, *inputs: np.ndarray) -> np.ndarray:
        self.x, self.w, b = inputs
        if self.w.shape != (len(b), *self.x.shape[1:]):
            raise ValueError(f"a linear layer of shape {self.w.shape} cannot take {self.x.shape}")
        return _kernels().linear(self.x, self.w, b)

    def gradients(self, g: np.ndarray) -> ArrayTuple:
        return _kernels().linear_backward(self.x, self.w, g)


class AddAndNorm(Node):
    """Layer normalisation of the sum of two (P, width) inputs. Then come gamma and beta."""

    def __init__(self, epsilon: float) -> None:
        self.epsilon = epsilon

    def output(self, *inputs: np.ndarray) -> np.ndarray:
        x, residual, self.gamma, beta = inputs
        if not x.shape == residual.shape == (len(x), len(beta)):
            raise ValueError(f"cannot normalise {x.shape} + {residual.shape} by {beta.shape}")
        y, self.normal, self.scales = _kernels().add_and_norm(*inputs, self.epsilon)
        return y

    def gradients(self, g: np.ndarray) -> ArrayTuple:
        gx, g_gamma, g_beta = _kernels().norm_backward(self.normal, self.scales, self.gamma, g)
        return gx, gx, g_gamma, g_beta


class Gelu(Node):
    def output(self, *inputs: np.ndarray) -> np.ndarray:
        (self.x,) = inputs
        return _kernels().gelu(self.x)

    def gradients(self, g: np.ndarray) -> ArrayTuple:
        return (_kernels().gelu_backward(self.x, g),)


class Attention(Node):
    """`Engine.attend`, given the (P, heads, longest) weights that its dropout keeps."""

    def __init__(
        self, offsets: np.ndarray, heads: int, kept: np.ndarray | None, dropout_rate: float
    ) -> None:
        kept = np.empty((0, 0, 0), bool) if kept is None else kept
        self.arguments = (offsets, heads, kept, 1 / (1 - dropout_rate))

    def output(self, *inputs: np.ndarray) -> np.ndarray:
        (self.x,) = inputs
        return _kernels().attend(self.x, *self.arguments)

    def gradients(self, g: np.ndarray) -> ArrayTuple:
        return (_kernels().attend_backward(self.x, *self.arguments, g),)
