"""Table 3: scores by the length and the nesting of mentions, on GENIA's test set."""

from reproduce.command import table_command
from reproduce.experiment import Experiment
from reproduce.paper_table import Claim, PaperTable
from reproduce.published import TABLE3
from reproduce.results import Row

GENIA = Experiment("genia", corpus="genia")  # the same runs as Table 2
LEVELS = {
    "Single-token": "single-token",
    "Multi-token": "multi-token",
    "Top Level": "top-level",
    "Nested": "nested",
    "All entities": None,
}
ROWS = {name: Row(name, GENIA, "test", TABLE3[name], level=level) for name, level in LEVELS.items()}

TABLE = PaperTable(
    3,
    "Entity levels on the GENIA test set",
    "Entity level",
    rows=list(ROWS.values()),
    claims=[
        Claim("Multi-token scores above single-token", ROWS["Multi-token"], ROWS["Single-token"]),
        Claim("Top-level scores above nested", ROWS["Top Level"], ROWS["Nested"]),
    ],
    notes=[
        "A top-level mention lies inside no other. A nested one contains another or is contained "
        "in one, so a mention can be both.",
        "The paper does not say which level a wrong prediction has. We use its level among the "
        "predicted mentions.",
    ],
)
main = table_command(TABLE)

if __name__ == "__main__":
    main()
