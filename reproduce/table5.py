"""Table 5: the maximum region size, on GENIA's dev set."""

from deepexhaustive.training.record import Record
from reproduce.analysis.claims import MARGIN, Claim
from reproduce.analysis.measures import Measure, coverage
from reproduce.analysis.table import Line, Table
from reproduce.cli.command import table_command
from reproduce.published import TABLE5, Figures

ROWS = {
    3: Measure("region-3", "dev"),
    6: Measure("region-6", "dev"),
    8: Measure("region-8", "dev"),
    10: Measure("genia", "dev"),
}


def _coverage(record: Record) -> Figures:
    return {"coverage": coverage(record.statistics["dev"], record.settings.max_region)}


TABLE = Table(
    5,
    "Maximum region sizes on the GENIA dev set",
    "Region",
    lines=[Line(f"size = {size}", TABLE5[size], row, _coverage) for size, row in ROWS.items()],
    claims=[
        Claim(f"Size 10 is no worse than size {size}", ROWS[10], ROWS[size], MARGIN)
        for size in (3, 6, 8)
    ],
    notes=[
        "Ratio is the percentage of gold mentions that fit in a region, in the tokens that "
        "reproduce Table 1. Longer mentions count as missed, so recall cannot exceed it."
    ],
    ablation=True,
)
main = table_command(TABLE)

if __name__ == "__main__":
    main()
