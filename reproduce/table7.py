"""Table 7: flat NER, on JNLPBA's test set."""

from reproduce.command import table_command
from reproduce.experiment import Experiment
from reproduce.paper_table import MARGIN, Claim, PaperTable, rows_of_our_recipes
from reproduce.published import GRIDACH_F, TABLE7
from reproduce.results import Row

JNLPBA = Experiment("jnlpba", corpus="jnlpba")
TYPES = ("DNA", "RNA", "cell line", "cell type", "protein")
OVERALL = Row("overall", JNLPBA, "test", TABLE7["overall"])
PRINTED_F = TABLE7["overall"]["f"]

TABLE = PaperTable(
    7,
    "Flat NER on the JNLPBA test set",
    "Label",
    rows=[
        *(Row(name, JNLPBA, "test", TABLE7[name], type=name.replace(" ", "_")) for name in TYPES),
        OVERALL,
        Row("overall, overlaps kept", JNLPBA, "test", overlaps="any"),
        *rows_of_our_recipes(OVERALL),
    ],
    claims=[
        Claim(f"Reaches F {PRINTED_F} on JNLPBA", OVERALL, PRINTED_F, MARGIN),
        Claim("Beats Gridach (2017) on JNLPBA", OVERALL, GRIDACH_F),
    ],
    notes=[
        "JNLPBA is flat, so of two overlapping predictions we keep the more probable. The paper "
        'mentions no such step; "overlaps kept" is the same runs without it.'
    ],
)
main = table_command(TABLE)

if __name__ == "__main__":
    main()
