"""Table 5: the maximum region size, on GENIA's dev set."""

from reproduce.command import table_command
from reproduce.experiment import Experiment
from reproduce.paper_table import MARGIN, Claim, Finding, PaperTable, coverage, verdict
from reproduce.published import TABLE5
from reproduce.results import Results, Row

# All other settings are those of deepexhaustive/assets/paper.toml, whose max_region is 10.
SIZES = {
    3: Experiment("region-3", corpus="genia", settings={"max_region": 3}),
    6: Experiment("region-6", corpus="genia", settings={"max_region": 6}),
    8: Experiment("region-8", corpus="genia", settings={"max_region": 8}),
    10: Experiment("genia", corpus="genia"),
}
ROWS = {size: Row(f"size = {size}", SIZES[size], "dev", TABLE5[size]) for size in SIZES}


def size_6_covers_as_printed(results: Results) -> Finding:
    """Coverage is a count, so it has no interval."""
    printed = TABLE5[6]["coverage"]
    claim = f"Size 6 reaches a coverage of {printed}%"
    if not (runs := results.runs(SIZES[6])):
        return Finding(claim)
    gap = coverage(runs[0], 6) - printed
    return Finding(claim, verdict(gap, gap, MARGIN), gap)


TABLE = PaperTable(
    5,
    "Maximum region sizes on the GENIA dev set",
    "Region",
    rows=list(ROWS.values()),
    more_figures=lambda run: {"coverage": coverage(run, run.settings.max_region)},
    claims=[
        size_6_covers_as_printed,
        Claim("Size 10 is no worse than size 3", ROWS[10], ROWS[3], MARGIN),
        Claim("Size 10 is no worse than size 6", ROWS[10], ROWS[6], MARGIN),
        Claim("Size 10 is no worse than size 8", ROWS[10], ROWS[8], MARGIN),
    ],
    notes=[
        "Ratio is the percentage of gold mentions that fit in a region. Longer ones count as "
        "missed, so our recall cannot exceed it."
    ],
    is_ablation=True,
)
main = table_command(TABLE)

if __name__ == "__main__":
    main()
