"""The tuned recipe's region classifier. Each token has a start, an inside and an end term."""

import numpy as np

from deepexhaustive.kernels.cpu.compiling import ONE, ZERO, inlined, kernel
from deepexhaustive.kernels.cpu.lanes import LANES, fill, load, store
from deepexhaustive.kernels.cpu.memory import aligned
from deepexhaustive.kernels.cpu.output import halves, padded, score, score_backward
from deepexhaustive.kernels.threads import both

START, INSIDE, END = range(3)


def hidden_scores(
    terms: np.ndarray, widths: np.ndarray, w: np.ndarray, offsets: np.ndarray, b: np.ndarray
) -> np.ndarray:
    """(R, C) scores, from terms (T, 3U), widths (L, U), w (C, U) and b (C,)."""
    scores = np.empty((offsets[-1], len(w)), np.float32)
    terms, w, cuts = terms.reshape(len(terms), 3, -1), padded(w), halves(offsets)

    def run(half: int) -> None:
        first, after = cuts[half : half + 2]
        own, hidden = offsets[first : after + 1], aligned(len(widths), w.shape[1])
        _forward(terms[first:after], own, widths, w, b, hidden, scores)

    both(run)
    return scores


def hidden_scores_backward(
    terms: np.ndarray, widths: np.ndarray, w: np.ndarray, offsets: np.ndarray, g: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The gradients of terms, widths, w and b."""
    terms, weights, cuts = terms.reshape(len(terms), 3, -1), padded(w), halves(offsets)
    g_terms = aligned(*terms.shape, zeroed=True)

    def run(half: int) -> tuple[np.ndarray, ...]:
        first, after = cuts[half : half + 2]
        hidden, g_hidden = aligned(2, len(widths), weights.shape[1])
        g_widths = aligned(*widths.shape, zeroed=True)
        sums = g_widths, aligned(*weights.shape, zeroed=True), np.zeros(len(w), np.float32)
        own, rows = offsets[first : after + 1], slice(first, after)
        _backward(terms[rows], own, widths, weights, g, hidden, g_hidden, g_terms[rows], *sums)
        return sums

    g_widths, gw, gb = map(np.add, *both(run))
    return g_terms.reshape(len(terms), -1), g_widths, gw[: len(w), : w.shape[1]].copy(), gb


@inlined
def _hidden_layers(
    terms: np.ndarray, widths: np.ndarray, i: int, widest: int, hidden: np.ndarray
) -> None:
    """Fill the rows of `hidden` (L, U) for the regions that start at token i."""
    for k in range(0, hidden.shape[1], LANES):
        first, total = load(terms, (i, START, k)), fill(ZERO)
        for extra in range(widest):
            total += load(terms, (i + extra, INSIDE, k))
            inside, last = total / np.float32(extra + 1), load(terms, (i + extra, END, k))
            store(
                hidden, (extra, k), first + inside + last + first * last + load(widths, (extra, k))
            )


@kernel
def _forward(
    terms: np.ndarray,
    offsets: np.ndarray,
    widths: np.ndarray,
    w: np.ndarray,
    b: np.ndarray,
    hidden: np.ndarray,
    scores: np.ndarray,
) -> None:
    out = np.empty((len(hidden), len(w)), np.float32)
    for i in range(len(terms)):
        widest = offsets[i + 1] - offsets[i]
        _hidden_layers(terms, widths, i, widest, hidden)
        score(hidden[:widest], w, out)
        for extra in range(widest):
            for c in range(len(b)):
                scores[offsets[i] + extra, c] = b[c] + out[extra, c]


@kernel
def _backward(
    terms: np.ndarray,
    offsets: np.ndarray,
    widths: np.ndarray,
    w: np.ndarray,
    g: np.ndarray,
    hidden: np.ndarray,
    g_hidden: np.ndarray,
    g_terms: np.ndarray,
    g_widths: np.ndarray,
    gw: np.ndarray,
    gb: np.ndarray,
) -> None:
    g_out = np.zeros((len(hidden), len(w)), np.float32)
    for i in range(len(terms)):
        widest = offsets[i + 1] - offsets[i]
        for extra in range(widest):
            for c in range(len(gb)):
                g_out[extra, c] = g[offsets[i] + extra, c]
                gb[c] += g_out[extra, c]
        _hidden_layers(terms, widths, i, widest, hidden)
        score_backward(hidden[:widest], w, g_out, g_hidden, gw)
        for k in range(0, w.shape[1], LANES):
            start, g_start, g_total = load(terms, (i, START, k)), fill(ZERO), fill(ZERO)
            for extra in range(widest - 1, -1, -1):  # token j is in this region and every wider one
                j, slope = i + extra, load(g_hidden, (extra, k))
                g_start += slope * (ONE + load(terms, (j, END, k)))
                g_total += slope / np.float32(extra + 1)
                store(g_terms, (j, END, k), load(g_terms, (j, END, k)) + slope * (ONE + start))
                store(g_terms, (j, INSIDE, k), load(g_terms, (j, INSIDE, k)) + g_total)
                store(g_widths, (extra, k), load(g_widths, (extra, k)) + slope)
            store(g_terms, (i, START, k), g_start)
