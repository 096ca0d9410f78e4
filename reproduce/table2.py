"""Table 2: the model beside earlier systems, on GENIA's test set."""

from reproduce.analysis.claims import MARGIN, Claim
from reproduce.analysis.measures import HEADLINE_ROW
from reproduce.analysis.table_specs import RowSpec, TableSpec, rows_beyond_the_paper
from reproduce.cli.command import table_command
from reproduce.published import TABLE2

PAPER, *OTHERS = TABLE2
BEST_OTHER = max(OTHERS, key=lambda name: TABLE2[name]["f"])

TABLE = TableSpec(
    2,
    "Nested NER on the GENIA test set",
    "Model",
    rows=[
        RowSpec(PAPER, TABLE2[PAPER], HEADLINE_ROW),
        *(RowSpec(name, TABLE2[name]) for name in OTHERS),
        *rows_beyond_the_paper(HEADLINE_ROW),
    ],
    claims=[
        Claim(f"Reaches F {TABLE2[PAPER]['f']} on GENIA", HEADLINE_ROW, TABLE2[PAPER]["f"], MARGIN),
        Claim(f"Beats {BEST_OTHER} on GENIA", HEADLINE_ROW, TABLE2[BEST_OTHER]["f"]),
    ],
    notes=["The other systems' rows are as the paper prints them; we did not run those systems."],
)
main = table_command(TABLE)

if __name__ == "__main__":
    main()
