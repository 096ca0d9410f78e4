"""Shifts and running sums, with which a head computes all regions of one width at once."""

from collections.abc import Iterator

from deepexhaustive.framework import F, chainer


def shifted(x: chainer.Variable, by: int, axis: int = 0) -> chainer.Variable:
    """Row i of the result is row i + `by` of x, or zeros if x has no such row."""
    size = x.shape[axis]
    if by == 0 or abs(by) >= size:
        return x * 0 if by else x
    before, after = F.split_axis(x, [by % size], axis)
    if by > 0:
        return F.concat([after, x.xp.zeros_like(before.array)], axis)
    return F.concat([x.xp.zeros_like(after.array), before], axis)


def running_sums(h: chainer.Variable, max_region: int) -> Iterator[chainer.Variable]:
    """For each k below `max_region`, a matrix whose row i is h[i] + … + h[i + k]."""
    total = h
    yield total
    for _ in range(1, max_region):
        total = h + shifted(total, 1)
        yield total
