"""Table 3: scores by the length and the nesting of mentions, on GENIA's test set."""

from reproduce.analysis.claims import Claim
from reproduce.analysis.measures import Measure
from reproduce.analysis.table_specs import RowSpec, TableSpec
from reproduce.cli.command import table_command
from reproduce.published import TABLE3

ROWS = {
    "Single-token": Measure("genia", "test", level="single-token"),
    "Multi-token": Measure("genia", "test", level="multi-token"),
    "Top Level": Measure("genia", "test", level="top-level"),
    "Nested": Measure("genia", "test", level="nested"),
    "All entities": Measure("genia", "test"),
}

TABLE = TableSpec(
    3,
    "Entity levels on the GENIA test set",
    "Entity level",
    rows=[RowSpec(name, TABLE3[name], measure) for name, measure in ROWS.items()],
    claims=[
        Claim("Multi-token scores above single-token", ROWS["Multi-token"], ROWS["Single-token"]),
        Claim("Top-level scores above nested", ROWS["Top Level"], ROWS["Nested"]),
    ],
    notes=[
        "A top-level mention lies inside no other. A nested one contains another or is contained "
        "in one, so a mention can be both.",
        "The paper does not say what level a wrong prediction has. Here it is the one that it "
        "holds among the predictions.",
    ],
)
main = table_command(TABLE)

if __name__ == "__main__":
    main()
