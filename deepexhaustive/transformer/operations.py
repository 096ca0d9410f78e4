"""The operations that a transformer calls: in plain Chainer, and with the CPU's kernels.

They are to `bert` what an engine is to the paper's network. `pieces` names the sizes.
"""

import math
from importlib import import_module
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from deepexhaustive.framework import F, L, chainer
from deepexhaustive.kernels.nodes import ArrayTuple, Node, RowSums
from deepexhaustive.model.engine import Engine

_SHORT_SEQUENCE = 32  # padding to this length costs less than one more round of calls
_integer_weights: WeakKeyDictionary[chainer.Link, Any] = WeakKeyDictionary()


class Operations:
    """Each method runs the link that it is given. Index arrays are on the host."""

    def __init__(self, engine: Engine) -> None:
        self.look_up = engine.look_up

    def linear(self, link: chainer.Link, x: chainer.Variable) -> chainer.Variable:
        return link(x)

    def add_and_norm(
        self, link: chainer.Link, x: chainer.Variable, residual: Any
    ) -> chainer.Variable:
        return link(x + residual)

    def gelu(self, x: chainer.Variable) -> chainer.Variable:
        return x * (1 + _Erf().apply((x / 2**0.5,))[0]) / 2

    def attend(
        self, x: chainer.Variable, offsets: np.ndarray, heads: int, dropout_rate: float
    ) -> chainer.Variable:
        """Self-attention within sequences of rows, from (P, 3 × width) to (P, width).

        A row of x contains its query, key and value. Sequence k is `x[offsets[k]:offsets[k + 1]]`.
        """
        lengths = np.diff(offsets)
        kept = _dropout_mask((len(x), heads, lengths.max()), dropout_rate)
        # Sequences of similar length are padded and computed together, so a GPU gets few calls.
        groups = np.ceil(np.log2(np.maximum(lengths, _SHORT_SEQUENCE)))
        outputs, all_rows = [], []
        for group in np.unique(groups):
            starts, sizes = offsets[:-1][groups == group, None], lengths[groups == group, None]
            places = np.arange(sizes.max(), dtype=np.int32)
            rows = np.where(places < sizes, starts + places, -1)  # (sequences, longest)
            padded = self.look_up(x, rows.ravel()).reshape(*rows.shape, 3, heads, -1)
            query, key, value = F.separate(padded.transpose(2, 0, 3, 1, 4))
            scores = F.matmul(query, key, transb=True) / query.shape[-1] ** 0.5
            no_padding = np.where(rows < 0, -np.inf, 0).astype(np.float32)[:, None, None]
            weights = F.softmax(scores + x.device.send(no_padding), axis=3)
            if kept is not None:
                weights = _drop(weights, kept[rows, :, : len(places)].swapaxes(1, 2), dropout_rate)
            outputs.append(F.matmul(weights, value).transpose(0, 2, 1, 3).reshape(rows.size, -1))
            all_rows.append(rows.ravel())
        order = np.argsort(np.concatenate(all_rows))[-len(x) :]  # the padding sorts first
        return self.look_up(F.concat(outputs, axis=0), order.astype(np.int32))

    def average_rows(self, x: chainer.Variable, groups: np.ndarray) -> chainer.Variable:
        """Row k is the mean of `x[groups == k]`. Group -1 is left out, and no other is empty."""
        sizes = np.bincount(groups + 1)[1:, None].astype(np.float32)
        return self._sum_rows(x, groups, len(sizes)) / x.device.send(sizes)

    def _sum_rows(self, x: chainer.Variable, groups: np.ndarray, count: int) -> chainer.Variable:
        zeros = x.xp.zeros((count + 1, x.shape[1]), x.dtype)
        return F.scatter_add(zeros, x.device.send(groups), x)[:count]


class FusedOperations(Operations):
    """The fused engine's versions. On a GPU, the large operations remain Chainer's."""

    def linear(self, link: chainer.Link, x: chainer.Variable) -> chainer.Variable:
        if x.xp is np and _is_plain(link, L.Linear) and link.b is not None:
            if link.W.shape != (len(link.b), *x.shape[1:]):
                raise ValueError(f"a linear layer of shape {link.W.shape} cannot take {x.shape}")
            return self._linear(link, x)
        return super().linear(link, x)

    def add_and_norm(
        self, link: chainer.Link, x: chainer.Variable, residual: Any
    ) -> chainer.Variable:
        if x.xp is np and _is_plain(link, L.LayerNormalization):
            return _AddAndNorm(link.eps).apply((x, residual, link.gamma, link.beta))[0]
        return super().add_and_norm(link, x, residual)

    def gelu(self, x: chainer.Variable) -> chainer.Variable:
        return _Gelu().apply((x,))[0] if x.xp is np else super().gelu(x)

    def attend(
        self, x: chainer.Variable, offsets: np.ndarray, heads: int, dropout_rate: float
    ) -> chainer.Variable:
        if x.xp is not np:
            return super().attend(x, offsets, heads, dropout_rate)
        kept = _dropout_mask((len(x), heads, np.diff(offsets).max()), dropout_rate)
        return _Attention(offsets, heads, kept, dropout_rate).apply((x,))[0]

    def _linear(self, link: chainer.Link, x: chainer.Variable) -> chainer.Variable:
        return _Linear().apply((x, link.W, link.b))[0]

    def _sum_rows(self, x: chainer.Variable, groups: np.ndarray, count: int) -> chainer.Variable:
        return RowSums(groups, count).apply((x,))[0]


class IntegerOperations(FusedOperations):
    """Linear layers multiply 16-bit integers, on the processors where that is faster.

    They have no gradients, and a link's weights are rounded only once. So they must be frozen.
    """

    def _linear(self, link: chainer.Link, x: chainer.Variable) -> chainer.Variable:
        products = _products()
        if not products.HAS_FAST_INTEGERS:
            return super()._linear(link, x)
        if link not in _integer_weights:
            _integer_weights[link] = products.integer_matrix(link.W.array)
        y = products.integer_linear(
            np.ascontiguousarray(x.array), _integer_weights[link], link.b.array
        )
        return chainer.Variable(y, requires_grad=False)


def operations_of(engine: Engine, int16: bool = False) -> Operations:
    if engine.name != "fused":
        return Operations(engine)
    return IntegerOperations(engine) if int16 else FusedOperations(engine)


def dropout(x: chainer.Variable, rate: float) -> chainer.Variable:
    """As `F.dropout`, but several times as fast, and with the same mask on every device."""
    kept = _dropout_mask(x.shape, rate)
    return x if kept is None else _drop(x, kept, rate)


def _dropout_mask(shape: tuple[int, ...], rate: float) -> np.ndarray | None:
    """Which values dropout keeps, or None if it is off. NumPy's global state decides."""
    if not (chainer.config.train and rate):
        return None
    size, bits = math.prod(shape), np.random.SFC64(np.random.randint(2**31, size=4))
    draws = bits.random_raw(-(-size // 4)).view(np.uint16)[:size]
    return draws.reshape(shape) >= int(rate * 2**16)


def _drop(x: chainer.Variable, kept: np.ndarray, rate: float) -> chainer.Variable:
    return x * (x.device.send(kept) * np.float32(1 / (1 - rate)))


class _Erf(F.math.erf.Erf):
    """`F.erf`, which lacks SciPy on a CPU because `framework` imports Chainer without it."""

    def forward_cpu(self, inputs: tuple[np.ndarray]) -> tuple[np.ndarray]:
        from scipy.special import erf

        self.retain_inputs((0,))
        return (erf(inputs[0]),)


def _is_plain(link: chainer.Link, kind: type) -> bool:
    """Whether a link is of exactly that class, with no hooks and no size left open."""
    sized = all(parameter.array is not None for parameter in link.params())
    return sized and not link.local_link_hooks and type(link) is kind


# Numba is slow to import, and a short text is tagged without it.
def _kernels() -> ModuleType:
    return import_module("deepexhaustive.transformer.kernels")


def _products() -> ModuleType:
    return import_module("deepexhaustive.transformer.products")


class _Linear(Node):
    """From x (P, K), a matrix (N, K) and a bias (N,) to (P, N)."""

    def output(self, *inputs: np.ndarray) -> np.ndarray:
        self.x, self.w, b = inputs
        return _products().linear(self.x, self.w, b)

    def gradients(self, g: np.ndarray) -> ArrayTuple:
        return _products().linear_backward(self.x, self.w, g)


class _AddAndNorm(Node):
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


class _Gelu(Node):
    def output(self, *inputs: np.ndarray) -> np.ndarray:
        (self.x,) = inputs
        return _kernels().gelu(self.x)

    def gradients(self, g: np.ndarray) -> ArrayTuple:
        return (_kernels().gelu_backward(self.x, g),)


class _Attention(Node):
    """`Operations.attend`, given the (P, heads, longest) mask of its dropout."""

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
