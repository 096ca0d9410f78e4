"""Table 6: characters, and the parts of a region's representation, on GENIA's dev set."""

from reproduce.command import table_command
from reproduce.experiment import Experiment
from reproduce.paper_table import Claim, PaperTable
from reproduce.published import TABLE6
from reproduce.results import Row

# All other settings are those of deepexhaustive/assets/paper.toml.
EXPERIMENTS = {
    "Bi-LSTM": Experiment("no-characters", corpus="genia", settings={"characters": False}),
    "Bi-LSTM + Character": Experiment("genia", corpus="genia"),
    # A region is represented by the LSTM's outputs at its first and last token,
    "Boundary": Experiment("boundary", corpus="genia", settings={"representation": "boundary"}),
    # or by the mean of the outputs at all its tokens,
    "Inside": Experiment("inside", corpus="genia", settings={"representation": "inside"}),
    # or by both.
    "Boundary+Inside": Experiment("genia", corpus="genia"),
}
ROWS = {name: Row(name, EXPERIMENTS[name], "dev", TABLE6[name]) for name in EXPERIMENTS}

TABLE = PaperTable(
    6,
    "Model architectures on the GENIA dev set",
    "Setting",
    rows=list(ROWS.values()),
    claims=[
        Claim("Characters help", ROWS["Bi-LSTM + Character"], ROWS["Bi-LSTM"]),
        Claim("The inside term helps", ROWS["Boundary+Inside"], ROWS["Boundary"]),
        Claim("The boundary terms help", ROWS["Boundary+Inside"], ROWS["Inside"]),
    ],
    notes=["All rows but the first use characters. The second and the last are the same model."],
    is_ablation=True,
)
main = table_command(TABLE)

if __name__ == "__main__":
    main()
