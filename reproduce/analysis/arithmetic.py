"""Check the paper's figures against each other. No model of ours is involved."""

from collections.abc import Mapping
from statistics import fmean

from reproduce.analysis.measures import SCORES, Measure
from reproduce.published import HEADLINE, TABLE1, TABLE3, TABLE4, TABLE5, Figures

HALF_A_DIGIT = 0.05


def harmonic_mean(p: float, r: float) -> float:
    return 2 * p * r / (p + r)


def f_follows(row: Figures) -> bool:
    """Whether any P and R that round to the printed ones give the printed F."""
    low, high = (harmonic_mean(row["p"] + d, row["r"] + d) for d in (-HALF_A_DIGIT, HALF_A_DIGIT))
    return low - HALF_A_DIGIT <= row["f"] <= high + HALF_A_DIGIT


def unexplained_f(published: Mapping[Measure, Figures]) -> dict[Measure, float]:
    """The rows whose F does not follow, each with its F less the harmonic mean."""
    return {
        measure: row["f"] - harmonic_mean(row["p"], row["r"])
        for measure, row in published.items()
        if not f_follows(row)
    }


def gaps_from_headline(scores: Figures) -> Figures:
    return {name: abs(scores[name] - HEADLINE[name]) for name in SCORES}


def weighted_by_type() -> Figures:
    """Table 4's rows, weighted by Table 1's test mentions."""
    return _weighted(TABLE4, {name: TABLE1[name]["test"] for name in TABLE4})


def weighted_by_length() -> Figures:
    """Table 3's single-token and multi-token rows, weighted likewise."""
    multi, total = TABLE1["multi-token entity"]["test"], TABLE1["overall entity"]["test"]
    return _weighted(TABLE3, {"Single-token": total - multi, "Multi-token": multi})


def longest_mean_length() -> float:
    """The greatest mean length of dev mentions that Table 5's coverage allows.

    Table 1 gives the share of single tokens. Every other mention is taken to be as long as the
    smallest size that covers it.
    """
    single = 1 - TABLE1["multi-token entity"]["dev"] / TABLE1["overall entity"]["dev"]
    mean, covered = single, single
    for size, row in TABLE5.items():
        mean += size * (row["coverage"] / 100 - covered)
        covered = row["coverage"] / 100
    return mean


def _weighted(rows: Mapping[str, Figures], weights: Mapping[str, float]) -> Figures:
    return {k: fmean([rows[name][k] for name in weights], [*weights.values()]) for k in SCORES}
