"""Table 4: scores by entity type, on GENIA's test set."""

from reproduce.analysis.claims import Claim
from reproduce.analysis.measures import Measure
from reproduce.analysis.table_specs import RowSpec, TableSpec
from reproduce.cli.command import table_command
from reproduce.published import TABLE4

ROWS = {name: Measure("genia", "test", type=name.replace(" ", "_")) for name in TABLE4}

TABLE = TableSpec(
    4,
    "Entity types on the GENIA test set",
    "Label",
    rows=[RowSpec(name, TABLE4[name], measure) for name, measure in ROWS.items()],
    claims=[
        Claim(f"Beats Finkel and Manning on {name}", ROWS[name], row["finkel_manning_f"])
        for name, row in TABLE4.items()
        if row["f"] > row["finkel_manning_f"]
    ],
    notes=["F&M is the F of Finkel and Manning (2009), as the paper prints it."],
)
main = table_command(TABLE)

if __name__ == "__main__":
    main()
