"""Table 7: flat NER, on JNLPBA's test set."""

from dataclasses import replace

from reproduce.analysis.claims import MARGIN, Claim
from reproduce.analysis.measures import Measure
from reproduce.analysis.table_specs import RowSpec, TableSpec, rows_beyond_the_paper
from reproduce.cli.command import table_command
from reproduce.published import GRIDACH_F, TABLE7

OURS = Measure("jnlpba", "test")
*TYPES, OVERALL = TABLE7

TABLE = TableSpec(
    7,
    "Flat NER on the JNLPBA test set",
    "Label",
    rows=[
        *(
            RowSpec(name, TABLE7[name], replace(OURS, type=name.replace(" ", "_")))
            for name in TYPES
        ),
        RowSpec(OVERALL, TABLE7[OVERALL], OURS),
        RowSpec("overall, overlaps kept", None, replace(OURS, overlaps="any")),
        *rows_beyond_the_paper(OURS),
    ],
    claims=[
        Claim(f"Reaches F {TABLE7[OVERALL]['f']} on JNLPBA", OURS, TABLE7[OVERALL]["f"], MARGIN),
        Claim("Beats Gridach (2017) on JNLPBA", OURS, GRIDACH_F),
    ],
    notes=[
        "JNLPBA is flat, so of two overlapping predictions we keep the more probable. The paper "
        'mentions no such step; "overlaps kept" is the same runs without it.'
    ],
)
main = table_command(TABLE)

if __name__ == "__main__":
    main()
