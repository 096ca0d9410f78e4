"""Table 5: the maximum region size, on GENIA's dev set."""

from dataclasses import dataclass

from deepexhaustive.runs.record import Record
from reproduce.analysis.claims import MARGIN, Claim, TestedClaim, verdict
from reproduce.analysis.measures import REGION_SIZES, coverage
from reproduce.analysis.table_specs import RowSpec, TableSpec
from reproduce.cli.command import table_command
from reproduce.published import TABLE5, Figures
from reproduce.runs.results import Results


def _coverage(record: Record) -> Figures:
    return {"coverage": coverage(record.statistics["dev"], record.settings.max_region)}


@dataclass(frozen=True)
class Covers:
    """The claim that a size covers the mentions that the paper says. A count has no interval."""

    size: int

    def test(self, results: Results) -> TestedClaim:
        printed = TABLE5[self.size]["coverage"]
        text = f"Size {self.size} reaches a coverage of {printed}%"
        if not (runs := REGION_SIZES[self.size].runs(results)):
            return TestedClaim(text, "cannot tell")
        gap = _coverage(runs[0])["coverage"] - printed
        return TestedClaim(text, verdict(gap, gap, MARGIN), gap)


TABLE = TableSpec(
    5,
    "Maximum region sizes on the GENIA dev set",
    "Region",
    rows=[
        RowSpec(f"size = {size}", TABLE5[size], row, _coverage)
        for size, row in REGION_SIZES.items()
    ],
    claims=[
        Covers(6),
        *(
            Claim(f"Size 10 is no worse than size {n}", REGION_SIZES[10], REGION_SIZES[n], MARGIN)
            for n in (3, 6, 8)
        ),
    ],
    notes=[
        "Ratio is the percentage of gold mentions that fit in a region. Longer ones count as "
        "missed, so our recall cannot exceed it."
    ],
    ablation=True,
)
main = table_command(TABLE)

if __name__ == "__main__":
    main()
