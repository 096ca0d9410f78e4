"""Table 6: characters and the terms of a region's representation, on GENIA's dev set."""

from reproduce.analysis.claims import Claim
from reproduce.analysis.measures import FULL_MODEL, Measure
from reproduce.analysis.table_specs import RowSpec, TableSpec
from reproduce.cli.command import table_command
from reproduce.published import TABLE6

ROWS = {
    "Bi-LSTM": Measure("no-characters", "dev"),
    "Bi-LSTM + Character": FULL_MODEL,
    "Boundary": Measure("boundary", "dev"),
    "Inside": Measure("inside", "dev"),
    "Boundary+Inside": FULL_MODEL,
}

TABLE = TableSpec(
    6,
    "Model architectures on the GENIA dev set",
    "Setting",
    rows=[RowSpec(name, TABLE6[name], measure) for name, measure in ROWS.items()],
    claims=[
        Claim("Characters help", FULL_MODEL, ROWS["Bi-LSTM"]),
        Claim("The inside term helps", FULL_MODEL, ROWS["Boundary"]),
        Claim("The boundary terms help", FULL_MODEL, ROWS["Inside"]),
    ],
    notes=["All rows but the first use characters. The second and the last are the same model."],
    ablation=True,
)
main = table_command(TABLE)

if __name__ == "__main__":
    main()
