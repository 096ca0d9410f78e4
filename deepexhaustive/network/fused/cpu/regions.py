"""The paper's region classifier. The inside term is a running sum over a token's regions."""

import numpy as np

from deepexhaustive.network.fused.cpu.compiling import ONE, ZERO, kernel
from deepexhaustive.network.fused.cpu.lanes import LANES, load, store
from deepexhaustive.network.fused.cpu.output import halves, pad_labels, score, score_backward
from deepexhaustive.network.fused.threads import both


def region_scores(
    h: np.ndarray, w: np.ndarray, offsets: np.ndarray, boundary: bool, inside: bool, b: np.ndarray
) -> np.ndarray:
    """(R, C) scores, from h (T, F), w (C, F × terms) and b (C,)."""
    scores = np.empty((offsets[-1], len(w)), np.float32)
    by_term, cuts = _by_term(w, h), halves(offsets)
    both(lambda k: _forward(h, by_term, b, offsets, boundary, inside, *cuts[k : k + 2], scores))
    return scores


def region_scores_backward(
    h: np.ndarray, w: np.ndarray, offsets: np.ndarray, boundary: bool, inside: bool, g: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The gradients of h, w and b."""
    gh, by_term, cuts = np.empty_like(h), _by_term(w, h), halves(offsets)
    (gw, gb), (gw_rest, gb_rest) = both(
        lambda k: _backward(h, by_term, offsets, boundary, inside, *cuts[k : k + 2], g, gh)
    )
    return gh, np.hstack(list((gw + gw_rest)[:, : len(w)])), gb + gb_rest


def _by_term(w: np.ndarray, h: np.ndarray) -> np.ndarray:
    """(terms, padded C, F): the start term is first, the end term last and the inside between."""
    return pad_labels(w.reshape(len(w), -1, h.shape[1]).swapaxes(0, 1))


@kernel
def _forward(
    h: np.ndarray,
    w: np.ndarray,
    b: np.ndarray,
    offsets: np.ndarray,
    boundary: bool,
    inside: bool,
    first: int,
    after: int,
    scores: np.ndarray,
) -> None:
    total = np.empty((1, h.shape[1]), np.float32)
    as_start, as_inside = np.zeros(w.shape[1], np.float32), np.zeros(w.shape[1], np.float32)
    as_end = np.zeros((after - first, w.shape[1]), np.float32)
    w_start, w_inside, w_end = w[0], w[len(w) // 2], w[-1]
    for i in range(after - 1, first - 1, -1):  # backwards, so that end scores are ready
        if boundary:
            score(h, i, w_start, as_start)
            score(h, i, w_end, as_end[i - first])
        total[:] = ZERO
        for extra in range(offsets[i + 1] - offsets[i]):
            j, region = i + extra, offsets[i] + extra
            if inside:
                for k in range(0, h.shape[1], LANES):
                    store(total, (0, k), load(total, (0, k)) + load(h, (j, k)))
                score(total, 0, w_inside, as_inside)
            share = ONE / np.float32(extra + 1)
            for c in range(len(b)):
                scores[region, c] = b[c] + as_start[c] + share * as_inside[c] + as_end[j - first, c]


@kernel
def _backward(
    h: np.ndarray,
    w: np.ndarray,
    offsets: np.ndarray,
    boundary: bool,
    inside: bool,
    first: int,
    after: int,
    g: np.ndarray,
    gh: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    size, labels, middle = h.shape[1], g.shape[1], len(w) // 2
    gw, gb = np.zeros_like(w), np.zeros(labels, np.float32)
    totals = np.zeros((np.diff(offsets).max() + 1, size), np.float32)
    g_total = np.empty(size, np.float32)
    g_start, g_inside = np.zeros(w.shape[1], np.float32), np.zeros(w.shape[1], np.float32)
    g_end = np.zeros((after - first, w.shape[1]), np.float32)
    w_inside, gw_inside = w[middle], gw[middle]
    gh[first:after] = ZERO
    for i in range(first, after):
        widest = offsets[i + 1] - offsets[i]
        if inside:
            for extra in range(widest):
                for k in range(0, size, LANES):
                    store(totals, (extra + 1, k), load(totals, (extra, k)) + load(h, (i + extra, k)))
        g_start[:], g_total[:] = ZERO, ZERO
        for extra in range(widest - 1, -1, -1):  # token j is in this region and every wider one
            j, region, share = i + extra, offsets[i] + extra, ONE / np.float32(extra + 1)
            for c in range(labels):
                g_start[c] += g[region, c]
                g_end[j - first, c] += g[region, c]
                g_inside[c] = share * g[region, c]
            if inside:
                score_backward(totals, extra + 1, w_inside, g_inside, g_total, gw_inside)
                for k in range(0, size, LANES):
                    store(gh, (j, k), load(gh, (j, k)) + load(g_total, (k,)))
        for c in range(labels):
            gb[c] += g_start[c]
        if boundary:
            score_backward(h, i, w[0], g_start, gh[i], gw[0])
            score_backward(h, i, w[-1], g_end[i - first], gh[i], gw[-1])
    return gw, gb
