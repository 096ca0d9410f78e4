"""The paper's region classifier. The inside term is a running sum over a token's regions."""

import numpy as np

from deepexhaustive.kernels.cpu.compiling import ONE, ZERO, kernel
from deepexhaustive.kernels.cpu.lanes import LANES, load_whole, store_whole
from deepexhaustive.kernels.cpu.memory import aligned
from deepexhaustive.kernels.cpu.output import (
    halves,
    in_whole_registers,
    padded,
    score,
    score_backward,
    score_sums,
    score_sums_backward,
)
from deepexhaustive.kernels.threads import both


def region_scores(
    h: np.ndarray, w: np.ndarray, offsets: np.ndarray, boundary: bool, inside: bool, b: np.ndarray
) -> np.ndarray:
    """(R, C) scores, from h (T, F), w (C, F × terms) and b (C,)."""
    scores = np.empty((offsets[-1], len(w)), np.float32)
    h = _padded_rows(h)
    (w_edges, w_inside), cuts = _split(w, boundary, inside), halves(offsets)

    def run(half: int) -> None:
        first, after = cuts[half : half + 2]
        if after > first:  # a batch of one sentence has no second half
            own, running = offsets[first : after + 1], aligned(h.shape[1])
            _forward(h[first:after], own, w_edges, w_inside, b, running, scores)

    both(run)
    return scores


def region_scores_backward(
    h: np.ndarray, w: np.ndarray, offsets: np.ndarray, boundary: bool, inside: bool, g: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The gradients of h, w and b."""
    size, h = h.shape[1], _padded_rows(h)
    gh, weights, cuts = aligned(*h.shape), _split(w, boundary, inside), halves(offsets)

    def run(half: int) -> tuple[np.ndarray, ...]:
        first, after = cuts[half : half + 2]
        widest = np.diff(offsets).max()
        slopes, g_rows = aligned(widest, LANES), aligned(widest, h.shape[1])
        gw = tuple(aligned(*part.shape, zeroed=True) for part in weights)
        gb = np.zeros(len(w), np.float32)
        own = offsets[first : after + 1]
        _backward(h[first:after], own, *weights, g, slopes, g_rows, gh[first:after], *gw, gb)
        return (*gw, gb)

    gw_edges, gw_inside, gb = map(np.add, *both(run))
    labels = len(w)
    terms = gw_edges[:labels], gw_inside[:labels], gw_edges[labels : 2 * labels]
    gw = np.hstack([term[:, :size] for term in terms if len(term)])
    return np.ascontiguousarray(gh[:, :size]), gw, gb


def _padded_rows(h: np.ndarray) -> np.ndarray:
    missing = in_whole_registers(h.shape[1]) - h.shape[1]
    return np.pad(h, ((0, 0), (0, missing))) if missing else h


def _split(w: np.ndarray, boundary: bool, inside: bool) -> tuple[np.ndarray, np.ndarray]:
    """The (2C, F) start and end weights and the (C, F) inside ones, padded; no rows if unused."""
    terms = w.reshape(len(w), 2 * boundary + inside, -1).swapaxes(0, 1)
    edges, middle, unused = np.vstack([terms[0], terms[-1]]), terms[len(terms) // 2], terms[0, :0]
    return padded(edges if boundary else unused), padded(middle if inside else unused)


@kernel
def _forward(
    h: np.ndarray,
    offsets: np.ndarray,
    w_edges: np.ndarray,
    w_inside: np.ndarray,
    b: np.ndarray,
    running: np.ndarray,
    scores: np.ndarray,
) -> None:
    labels = len(b)
    edges = np.zeros((len(h), max(len(w_edges), 2 * labels)), np.float32)
    inside = np.zeros((np.diff(offsets).max(), max(len(w_inside), labels)), np.float32)
    score(h, w_edges, edges)
    for i in range(len(h)):
        widest = offsets[i + 1] - offsets[i]
        if len(w_inside):
            score_sums(h[i : i + widest], w_inside, running, inside)
        for extra in range(widest):
            share = ONE / np.float32(extra + 1)
            for c in range(labels):
                terms = edges[i, c] + share * inside[extra, c] + edges[i + extra, labels + c]
                scores[offsets[i] + extra, c] = b[c] + terms


@kernel
def _backward(
    h: np.ndarray,
    offsets: np.ndarray,
    w_edges: np.ndarray,
    w_inside: np.ndarray,
    g: np.ndarray,
    slopes: np.ndarray,
    g_rows: np.ndarray,
    gh: np.ndarray,
    gw_edges: np.ndarray,
    gw_inside: np.ndarray,
    gb: np.ndarray,
) -> None:
    labels = len(gb)
    g_edges = np.zeros((len(h), max(len(w_edges), 2 * labels)), np.float32)
    g_inside = np.zeros((len(slopes), max(len(w_inside), labels)), np.float32)
    gh[:] = ZERO
    for i in range(len(h)):
        widest = offsets[i + 1] - offsets[i]
        for extra in range(widest):
            share = ONE / np.float32(extra + 1)
            for c in range(labels):
                slope = g[offsets[i] + extra, c]
                g_edges[i, c] += slope
                g_edges[i + extra, labels + c] += slope
                g_inside[extra, c] = share * slope
        for c in range(labels):
            gb[c] += g_edges[i, c]
        if len(w_inside):
            rows = slice(i, i + widest)
            score_sums_backward(h[rows], w_inside, g_inside, slopes, gh[rows], gw_inside)
    for first in range(0, len(h) if len(w_edges) else 0, len(slopes)):
        rows = slice(first, first + len(slopes))
        score_backward(h[rows], w_edges, g_edges[rows], g_rows, gw_edges)
        for row in range(len(h[rows])):
            for k in range(0, h.shape[1], LANES):
                store_whole(
                    gh,
                    (first + row, k),
                    load_whole(gh, (first + row, k)) + load_whole(g_rows, (row, k)),
                )
