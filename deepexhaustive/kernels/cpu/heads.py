"""The paper's head and the hidden head, with the ReLU and output layer that they share.

In the paper's head, the inside term is a running sum over a token's regions. In the hidden head,
each token has a start, an inside and an end term.

Six labels are computed together, which is as many sums as fit in the registers. Matrices are padded
with zeros: to a multiple of six labels, and to rows of whole registers.
"""

import numpy as np

from deepexhaustive.kernels.cpu.compiling import ONE, ZERO, aligned, inlined, kernel
from deepexhaustive.kernels.cpu.lanes import (
    LANES,
    Lanes,
    fill,
    if_less,
    load,
    load_spread,
    load_whole,
    store,
    store_whole,
    total,
)
from deepexhaustive.kernels.threads import both

GROUP = 6
Six = tuple[Lanes, ...]


def padded(w: np.ndarray) -> np.ndarray:
    """A contiguous copy of a (C, F) matrix of weights, padded both ways."""
    result = aligned(-(-len(w) // GROUP) * GROUP, in_whole_registers(w.shape[1]), zeroed=True)
    result[: len(w), : w.shape[1]] = w
    return result


def in_whole_registers(size: int) -> int:
    return -(-size // LANES) * LANES


def halves(region_offsets: np.ndarray) -> tuple[int, int, int]:
    """Tokens 0, about T / 2 and T, such that no region crosses the middle one."""
    widths = np.diff(region_offsets)
    middle = len(widths) // 2
    return 0, middle + int(np.argmax(widths[middle:] == 1)) + 1, len(widths)


@inlined
def _load_six(w: np.ndarray, c: int, k: int) -> Six:
    first = load_whole(w, (c, k)), load_whole(w, (c + 1, k)), load_whole(w, (c + 2, k))
    return (*first, load_whole(w, (c + 3, k)), load_whole(w, (c + 4, k)), load_whole(w, (c + 5, k)))


@inlined
def _spread_six(g: np.ndarray, row: int, c: int) -> Six:
    first = load_spread(g, (row, c)), load_spread(g, (row, c + 1)), load_spread(g, (row, c + 2))
    last = load_spread(g, (row, c + 3)), load_spread(g, (row, c + 4)), load_spread(g, (row, c + 5))
    return (*first, *last)


@inlined
def _add_scaled(s: Six, w: Six, x: Lanes) -> Six:
    first = s[0] + w[0] * x, s[1] + w[1] * x, s[2] + w[2] * x
    return (*first, s[3] + w[3] * x, s[4] + w[4] * x, s[5] + w[5] * x)


@inlined
def _relu(x: Lanes) -> Lanes:
    return if_less(x, ZERO, ZERO, x)


@inlined
def _through_relu(x: Lanes, g: Six, w: Six) -> Lanes:
    """The gradient of x, from those of the six scores of relu(x)."""
    slope = (g[0] * w[0] + g[1] * w[1] + g[2] * w[2]) + (g[3] * w[3] + g[4] * w[4] + g[5] * w[5])
    return if_less(ZERO, x, slope, ZERO)


@kernel
def score(x: np.ndarray, w: np.ndarray, out: np.ndarray) -> None:
    """out (M, C) = relu(x (M, F)) @ w (C, F).T"""
    zero = fill(ZERO)
    for c in range(0, len(w), GROUP):
        for row in range(len(x)):
            sums: Six = zero, zero, zero, zero, zero, zero
            for k in range(0, x.shape[1], LANES):
                sums = _add_scaled(sums, _load_six(w, c, k), _relu(load_whole(x, (row, k))))
            for n in range(GROUP):
                out[row, c + n] = total(sums[n])


@kernel
def score_backward(
    x: np.ndarray, w: np.ndarray, g: np.ndarray, gx: np.ndarray, gw: np.ndarray
) -> None:
    """From g (M, C), set the gradient gx (M, F) of `score`, and add to the gradient gw (C, F)."""
    # Two passes, because the registers cannot hold six weights and six sums at once.
    for c in range(0, len(w), GROUP):
        for k in range(0, x.shape[1], LANES):
            sums = _load_six(gw, c, k)
            for row in range(len(x)):
                sums = _add_scaled(sums, _spread_six(g, row, c), _relu(load_whole(x, (row, k))))
            for n in range(GROUP):
                store_whole(gw, (c + n, k), sums[n])
        for row in range(len(x)):
            s = _spread_six(g, row, c)
            for k in range(0, x.shape[1], LANES):
                slope = _through_relu(load_whole(x, (row, k)), s, _load_six(w, c, k))
                store_whole(gx, (row, k), load_whole(gx, (row, k)) + slope if c else slope)


@inlined
def score_sums(x: np.ndarray, w: np.ndarray, running: np.ndarray, out: np.ndarray) -> None:
    """`score` for the running sums of x's rows. `running` (F,) is room for one of them."""
    zero = fill(ZERO)
    for c in range(0, len(w), GROUP):
        for row in range(len(x)):
            sums: Six = zero, zero, zero, zero, zero, zero
            for k in range(0, x.shape[1], LANES):
                value = load_whole(x, (row, k))
                if row:
                    value += load_whole(running, (k,))
                store_whole(running, (k,), value)
                sums = _add_scaled(sums, _load_six(w, c, k), _relu(value))
            for n in range(GROUP):
                out[row, c + n] = total(sums[n])


@inlined
def score_sums_backward(
    x: np.ndarray, w: np.ndarray, g: np.ndarray, slopes: np.ndarray, gx: np.ndarray, gw: np.ndarray
) -> None:
    """Add to both gradients of `score_sums`. `slopes` (M, LANES) is room for the work."""
    for c in range(0, len(w), GROUP):
        for k in range(0, x.shape[1], LANES):
            running, weights, sums = fill(ZERO), _load_six(w, c, k), _load_six(gw, c, k)
            for row in range(len(x)):
                running += load_whole(x, (row, k))
                s = _spread_six(g, row, c)
                sums = _add_scaled(sums, s, _relu(running))
                store_whole(slopes, (row, 0), _through_relu(running, s, weights))
            for n in range(GROUP):
                store_whole(gw, (c + n, k), sums[n])
            later = fill(ZERO)  # a row is in its own sum and in every later one
            for row in range(len(x) - 1, -1, -1):
                later += load_whole(slopes, (row, 0))
                store_whole(gx, (row, k), load_whole(gx, (row, k)) + later)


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
            _paper_forward(h[first:after], own, w_edges, w_inside, b, running, scores)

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
        _paper_backward(h[first:after], own, *weights, g, slopes, g_rows, gh[first:after], *gw, gb)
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
def _paper_forward(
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
def _paper_backward(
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
        _hidden_forward(terms[first:after], own, widths, w, b, hidden, scores)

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
        _hidden_backward(
            terms[rows], own, widths, weights, g, hidden, g_hidden, g_terms[rows], *sums
        )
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
def _hidden_forward(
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
def _hidden_backward(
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
