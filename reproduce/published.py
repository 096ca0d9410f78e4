"""Every figure of the paper's tables, as printed and in its order."""

Figures = dict[str, float]


def _scores(p: float, r: float, f: float, **others: float) -> Figures:
    return {"p": p, "r": r, "f": f, **others}


def _splits(train: float, dev: float, test: float) -> Figures:
    return {"train": train, "dev": dev, "test": test}


TABLE1 = {
    "Documents": _splits(1599, 189, 212),
    "Sentences": _splits(15022, 1669, 1855),
    "Split(%)": _splits(81, 9, 10),
    "DNA": _splits(7921, 1061, 1283),
    "RNA": _splits(730, 140, 117),
    "protein": _splits(29032, 2338, 3098),
    "cell line": _splits(3149, 340, 460),
    "cell type": _splits(6021, 563, 617),
    "outermost entity": _splits(42462, 4020, 4942),
    "nested level": _splits(4, 3, 3),
    "entity avg. length": _splits(2.87, 3.13, 2.93),
    "multi-token entity": _splits(33951, 3554, 4203),
    "overall nested entity": _splits(8301, 803, 1202),
    "overall entity": _splits(46853, 4442, 5575),
}
TABLE2 = {
    "Exhaustive Model": _scores(93.2, 64.0, 77.1),
    "Ju et al. (2018)": _scores(78.5, 71.3, 74.7),
    "Katiyar and Cardie": _scores(76.7, 71.1, 73.8),
    "Muis and Lu (2017)": _scores(75.4, 66.8, 70.8),
    "Lu and Roth (2015)": _scores(72.5, 65.2, 68.7),
    "Finkel and Manning": _scores(75.4, 65.9, 70.3),
}
HEADLINE = TABLE2["Exhaustive Model"]
TABLE3 = {
    "Single-token": _scores(91.6, 58.4, 69.9),
    "Multi-token": _scores(95.9, 65.8, 77.9),
    "Top Level": _scores(92.7, 69.8, 79.3),
    "Nested": _scores(94.3, 59.3, 72.7),
    "All entities": _scores(93.2, 64.0, 77.1),
}
TABLE4 = {
    "DNA": _scores(92.6, 58.7, 71.8, finkel_manning_f=65.2),
    "RNA": _scores(98.8, 57.1, 72.4, finkel_manning_f=74.7),
    "cell line": _scores(94.6, 53.1, 67.9, finkel_manning_f=64.0),
    "cell type": _scores(88.4, 70.0, 78.1, finkel_manning_f=67.1),
    "protein": _scores(94.1, 70.8, 80.8, finkel_manning_f=73.8),
}
TABLE5 = {  # by maximum region size
    3: _scores(92.9, 69.8, 79.5, coverage=89.6),
    6: _scores(93.6, 66.7, 77.5, coverage=98.9),
    8: _scores(93.7, 66.5, 77.6, coverage=99.4),
    10: _scores(93.5, 67.6, 78.2, coverage=100.0),
}
TABLE6 = {
    "Bi-LSTM": _scores(94.1, 65.7, 77.1),
    "Bi-LSTM + Character": _scores(93.5, 67.6, 78.2),
    "Boundary": _scores(94.1, 54.3, 68.5),
    "Inside": _scores(93.2, 46.4, 61.2),
    "Boundary+Inside": _scores(93.5, 67.6, 78.2),
}
TABLE7 = {
    "DNA": _scores(95.2, 56.8, 71.4),
    "RNA": _scores(96.1, 61.4, 75.2),
    "cell line": _scores(86.2, 44.1, 58.8),
    "cell type": _scores(96.7, 61.5, 75.3),
    "protein": _scores(97.1, 72.2, 82.6),
    "overall": _scores(96.4, 66.8, 78.4),
}
GRIDACH_F = 75.8  # on JNLPBA, as section 4.3 gives it

# The score over all mentions, by experiment and split.
OVERALL = {
    ("genia", "test"): TABLE2["Exhaustive Model"],
    ("genia", "dev"): TABLE5[10],
    ("region-3", "dev"): TABLE5[3],
    ("region-6", "dev"): TABLE5[6],
    ("region-8", "dev"): TABLE5[8],
    ("no-characters", "dev"): TABLE6["Bi-LSTM"],
    ("boundary", "dev"): TABLE6["Boundary"],
    ("inside", "dev"): TABLE6["Inside"],
    ("jnlpba", "test"): TABLE7["overall"],
}
