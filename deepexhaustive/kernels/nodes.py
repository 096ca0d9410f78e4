"""Chainer functions whose forward and backward passes are a few kernel calls each."""

from typing import Any

import numpy as np

from deepexhaustive.framework import chainer
from deepexhaustive.kernels import kernels_for
from deepexhaustive.model.batches import Sequences

ArrayTuple = tuple[np.ndarray, ...]


class Node(chainer.FunctionNode):
    """A node with one output, whose passes work on arrays. It has no second derivative."""

    def output(self, *inputs: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def gradients(self, g: np.ndarray) -> ArrayTuple:
        raise NotImplementedError

    def forward(self, inputs: ArrayTuple) -> ArrayTuple:
        return (self.output(*map(_contiguous, inputs)),)

    def backward(self, indexes: tuple[int, ...], outputs: Any) -> list[chainer.Variable]:
        gradients = self.gradients(_contiguous(outputs[0].array))
        # An LSTM has 33 gradients, and the constructor's checks would keep a GPU waiting.
        wrap = chainer.Variable._init_unchecked
        return [wrap(gradients[index], is_chainerx_array=False) for index in indexes]


def _contiguous(array: np.ndarray) -> np.ndarray:
    return array if array.flags.c_contiguous else array.copy()


class Rows(Node):
    """`table[rows]`, with zeros for row -1."""

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = rows

    def output(self, *inputs: np.ndarray) -> np.ndarray:
        (table,) = inputs
        self.count = len(table)
        return kernels_for(table).gather_rows(table, self.rows)

    def gradients(self, g: np.ndarray) -> ArrayTuple:
        return (kernels_for(g).scatter_rows(g, self.rows, self.count),)


class RowSums(Node):
    """Row k is the sum of `x[groups == k]`: the transpose of `Rows`."""

    def __init__(self, groups: np.ndarray, count: int) -> None:
        self.groups, self.count = groups, count

    def output(self, *inputs: np.ndarray) -> np.ndarray:
        (x,) = inputs
        return kernels_for(x).scatter_rows(x, self.groups, self.count)

    def gradients(self, g: np.ndarray) -> ArrayTuple:
        return (kernels_for(g).gather_rows(g, self.groups),)


class BiLSTM(Node):
    """One layer of `NStepBiLSTM` over sequences of rows of x, to (T, 2H).

    The inputs are x, then Chainer's 16 matrices, then its 16 biases: by direction, then for the
    input and the state, then for the gates i, f, a and o.
    """

    def __init__(self, sequences: Sequences) -> None:
        self.sequences = sequences

    def output(self, *inputs: np.ndarray) -> np.ndarray:
        x, w, xp = inputs[0], inputs[1:17], chainer.backend.get_array_module(inputs[0])
        gates = 4 * len(w[0])
        w_input = xp.concatenate(w[0:4] + w[8:12]).reshape(2, gates, -1)
        w_state = xp.concatenate(w[4:8] + w[12:16]).reshape(2, gates, -1)
        bias = xp.concatenate(inputs[17:]).reshape(2, 2, gates).sum(axis=1)
        h, self.memory = kernels_for(x).bilstm(
            x, self.sequences, w_input, w_state, bias, chainer.config.enable_backprop
        )
        return h

    def gradients(self, g: np.ndarray) -> ArrayTuple:
        gx, gw_input, gw_state, g_bias = kernels_for(g).bilstm_backward(self.memory, g)
        del self.memory  # the kernel has overwritten it
        units = g.shape[1] // 2
        gates = [slice(k * units, (k + 1) * units) for k in range(4)]

        def by_gate(of_input: Any, of_state: Any) -> list[np.ndarray]:
            return [
                side[d][gate] for d in (0, 1) for side in (of_input, of_state) for gate in gates
            ]

        # Both biases of a gate have one gradient, but clipping scales each in place.
        return (gx, *by_gate(gw_input, gw_state), *by_gate(g_bias, g_bias.copy()))


class LastStates(Rows):
    """From a BiLSTM's (T, 2H) outputs to the (N, 2H) states in which each direction ends."""

    def __init__(self, sequences: Sequences) -> None:
        first, last = sequences.offsets[:-1], sequences.offsets[1:] - 1
        # With a row for each direction: forwards ends at the last item, backwards at the first.
        super().__init__(np.stack([2 * last, 2 * first + 1], axis=1).ravel())

    def output(self, *inputs: np.ndarray) -> np.ndarray:
        (h,) = inputs
        return super().output(h.reshape(2 * len(h), -1)).reshape(-1, h.shape[1])

    def gradients(self, g: np.ndarray) -> ArrayTuple:
        (halves,) = super().gradients(g.reshape(2 * len(g), -1))
        return (halves.reshape(-1, g.shape[1]),)


class RegionScores(Node):
    """Equation 1, ReLU and the output layer, from (T, 2H) to (R, C).

    ReLU and the layer act on each term separately, so boundary terms are scored once a token.
    """

    def __init__(self, region_offsets: np.ndarray, representation: str) -> None:
        self.region_offsets = region_offsets
        self.boundary, self.inside = representation != "inside", representation != "boundary"

    def output(self, *inputs: np.ndarray) -> np.ndarray:
        h, w, b = inputs
        self.arguments = (h, w, self.region_offsets, self.boundary, self.inside)
        terms = 2 * self.boundary + self.inside
        if w.shape != (len(b), terms * h.shape[1]):
            raise ValueError("the output layer does not have the kernel's sizes")
        return kernels_for(h).region_scores(*self.arguments, b)

    def gradients(self, g: np.ndarray) -> ArrayTuple:
        return kernels_for(g).region_scores_backward(*self.arguments, g)


class HiddenRegionScores(Node):
    """The tuned recipe's hidden layer of U units and the output layer, to (R, C).

    The inputs are each token's (T, 3U) start, inside and end terms, the (L, U) width embedding,
    and the output layer's matrix and bias.
    """

    def __init__(self, region_offsets: np.ndarray) -> None:
        self.region_offsets = region_offsets

    def output(self, *inputs: np.ndarray) -> np.ndarray:
        terms, widths, w, b = inputs
        self.arguments = (terms, widths, w, self.region_offsets)
        units = widths.shape[1]
        if (terms.shape[1], *w.shape) != (3 * units, len(b), units):
            raise ValueError("the layers do not have the kernel's sizes")
        return kernels_for(terms).hidden_scores(*self.arguments, b)

    def gradients(self, g: np.ndarray) -> ArrayTuple:
        return kernels_for(g).hidden_scores_backward(*self.arguments, g)


class CrossEntropy(Node):
    """The softmax cross-entropy with (R, C) target probabilities, summed and scaled."""

    def __init__(self, targets: np.ndarray, scale: float) -> None:
        self.targets, self.scale = targets, scale

    def output(self, *inputs: np.ndarray) -> np.ndarray:
        (scores,) = inputs
        loss, self.slope = kernels_for(scores).cross_entropy(scores, self.targets, self.scale)
        return loss

    def gradients(self, g: np.ndarray) -> ArrayTuple:
        return (self.slope * g,)


def rows(table: Any, rows: np.ndarray) -> chainer.Variable:
    return Rows(rows).apply((table,))[0]


def bilstm(link: chainer.Link, x: chainer.Variable, sequences: Sequences) -> chainer.Variable:
    return BiLSTM(sequences).apply((x, *link.ws[0], *link.ws[1], *link.bs[0], *link.bs[1]))[0]


def cross_entropy(
    scores: chainer.Variable, targets: np.ndarray, sentences: int
) -> chainer.Variable:
    return CrossEntropy(targets, 1 / sentences).apply((scores,))[0]


def _paper_head(head: chainer.Link, h: chainer.Variable, offsets: np.ndarray) -> chainer.Variable:
    node = RegionScores(offsets, head.settings.representation)
    return node.apply((h, head.output.W, head.output.b))[0]


def _hidden_head(head: chainer.Link, h: chainer.Variable, offsets: np.ndarray) -> chainer.Variable:
    if len(head.widths.W) != head.settings.max_region:
        raise ValueError("the kernel needs an embedding for each width")
    inputs = (head.hidden(h), head.widths.W, head.output.W, head.output.b)
    return HiddenRegionScores(offsets).apply(inputs)[0]


HEAD_KERNELS = {"paper": _paper_head, "hidden": _hidden_head}
