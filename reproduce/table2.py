"""Table 2: the model beside earlier systems, on GENIA's test set."""

from reproduce.command import table_command
from reproduce.experiment import Experiment
from reproduce.paper_table import MARGIN, Claim, PaperTable, rows_of_our_recipes
from reproduce.published import HEADLINE, TABLE2
from reproduce.results import Row

# It changes no setting of the recipe, which is deepexhaustive/assets/paper.toml.
GENIA = Experiment("genia", corpus="genia")
OURS = Row("Exhaustive Model", GENIA, "test", HEADLINE)

OTHERS = {name: figures for name, figures in TABLE2.items() if name != OURS.name}
BEST_OTHER = max(OTHERS, key=lambda name: OTHERS[name]["f"])

TABLE = PaperTable(
    2,
    "Nested NER on the GENIA test set",
    "Model",
    rows=[OURS, *rows_of_our_recipes(OURS)],
    other_systems=OTHERS,
    claims=[
        Claim(f"Reaches F {HEADLINE['f']} on GENIA", OURS, HEADLINE["f"], MARGIN),
        Claim(f"Beats {BEST_OTHER} on GENIA", OURS, OTHERS[BEST_OTHER]["f"]),
    ],
    notes=["The other systems' rows are as the paper prints them; we did not run those systems."],
)
main = table_command(TABLE)

if __name__ == "__main__":
    main()
