"""The names that experiments/audit.py imports from analysis/hypotheses.py."""

from reproduce.analysis.hypotheses import (
    CHOSEN,
    EPOCH_CAPS,
    FOLDER,
    FREEZING,
    DevCounts,
    save_counts,
)
from reproduce.analysis.hypotheses import rank_hypotheses as rank_readings

__all__ = [
    "CHOSEN",
    "EPOCH_CAPS",
    "FOLDER",
    "FREEZING",
    "DevCounts",
    "rank_readings",
    "save_counts",
]
