"""The first part of the audit: where the paper's figures do not agree with each other."""

from reproduce.analysis import arithmetic
from reproduce.analysis.measures import coverage
from reproduce.analysis.paper import Paper
from reproduce.pages.grids import signed, triple
from reproduce.published import HEADLINE, TABLE1, TABLE5
from reproduce.render.blocks import Block, Grid, Heading, Paragraph, under
from reproduce.runs.results import Results


def arithmetic_blocks(paper: Paper, results: Results, level: int) -> list[Block]:
    return [
        Heading("The paper's own arithmetic", level),
        *_harmonic_means(paper),
        *_weighted_means(),
        *_coverage(results),
    ]


def _harmonic_means(paper: Paper) -> list[Block]:
    rows, above = [], 0
    for measure, row in paper.published.items():
        if not arithmetic.f_follows(row):
            mean = arithmetic.harmonic_mean(row["p"], row["r"])
            rows.append(
                [paper.names[measure], *triple(row), f"{mean:.2f}", signed(row["f"] - mean, 2)]
            )
            above += row["f"] > mean
    text = (
        f"A micro-averaged F is the harmonic mean of P and R. In {len(rows)} of the "
        f"{len(paper.published)} distinct rows for the paper's model, the printed F differs "
        "from that mean by more than rounding allows. Averaging P, R and F over types or over runs "
        f"would explain an F below it, but not the {above} that are above."
    )
    headers = [("", "Row"), *under("Paper", "P", "R", "F"), *under("", "2PR/(P+R)", "Diff.")]
    caption = "Published rows whose F is not the harmonic mean of their P and R."
    return [Paragraph(text), Grid(headers, rows, caption=caption, label="tab:audit-harmonic")]


def _weighted_means() -> list[Block]:
    by_type, by_length = arithmetic.weighted_by_type(), arithmetic.weighted_by_length()
    gap = {name: abs(by_type[name] - HEADLINE[name]) for name in "prf"}
    text = (
        "The mean of Table 4's rows, weighted by Table 1's test mentions, is within "
        f"{max(gap['p'], gap['f']):.2f} of the headline's P and F, which suggests that they are "
        f"support-weighted means over types. Its R is {gap['r']:.1f} away, although a weighted "
        "or micro-averaged recall must add up in this way. Table 3's recalls do add up, to within "
        f"{abs(by_length['r'] - HEADLINE['r']):.2f}."
    )
    rows = [
        ["Table 2, as printed", *triple(HEADLINE)],
        ["Table 4's types, weighted", *triple(by_type, 2)],
        ["Table 3's single- and multi-token, weighted", *triple(by_length, 2)],
    ]
    headers = under("", "GENIA test", "P", "R", "F")
    caption = "The paper's headline, beside weighted means of its own rows."
    return [Paragraph(text), Grid(headers, rows, caption=caption, label="tab:audit-weighted")]


def _coverage(results: Results) -> list[Block]:
    text = (
        "With Table 5's ratios, the mean length of a dev mention could be at most "
        f"{arithmetic.longest_mean_length():.2f}, and Table 1 gives "
        f"{TABLE1['entity avg. length']['dev']}. So the two tables seem to count different tokens."
    )
    if not (runs := results.runs("genia")):
        return [Paragraph(text)]
    ours = {size: coverage(runs[0].statistics["dev"], size) for size in TABLE5}
    for size, row in TABLE5.items():
        if row["r"] > ours[size]:
            text += (
                f" In the tokens that reproduce Table 1, size {size} covers {ours[size]:.1f}% of "
                f"the mentions, so its recall of {row['r']} is out of reach if all of them count."
            )
    rows = [
        [f"size = {size}", f"{row['coverage']:.1f}", f"{row['r']:.1f}", f"{ours[size]:.1f}"]
        for size, row in TABLE5.items()
    ]
    headers = [("", "Region"), *under("Paper", "Ratio", "R"), ("Ours", "Ratio")]
    caption = "The percentage of dev mentions that fit in a region."
    return [Paragraph(text), Grid(headers, rows, caption=caption, label="tab:audit-coverage")]
