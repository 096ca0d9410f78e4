"""Table 4: scores by entity type, on GENIA's test set."""

from reproduce.command import table_command
from reproduce.experiment import Experiment
from reproduce.paper_table import Claim, PaperTable
from reproduce.published import TABLE4
from reproduce.results import Row

GENIA = Experiment("genia", corpus="genia")  # the same runs as Table 2
TYPES = ("DNA", "RNA", "cell line", "cell type", "protein")
ROWS = {name: Row(name, GENIA, "test", TABLE4[name], type=name.replace(" ", "_")) for name in TYPES}

TABLE = PaperTable(
    4,
    "Entity types on the GENIA test set",
    "Label",
    rows=list(ROWS.values()),
    claims=[
        Claim(f"Beats Finkel and Manning on {name}", ROWS[name], printed["finkel_manning_f"])
        for name, printed in TABLE4.items()
        if printed["f"] > printed["finkel_manning_f"]
    ],
    notes=["F&M is the F of Finkel and Manning (2009), as the paper prints it."],
)
main = table_command(TABLE)

if __name__ == "__main__":
    main()
