"""The audit's reading of the paper: how it was chosen, how well it fits, and what is against it."""

from statistics import fmean

from reproduce.analysis.audit import Audit
from reproduce.analysis.measures import FULL_MODEL, SCORE_NAMES, Measure
from reproduce.analysis.protocols import PROTOCOLS
from reproduce.analysis.ranking import Fit
from reproduce.analysis.reading import EPOCH_CAPS, FREEZING, Reading
from reproduce.pages.grids import signed, triple
from reproduce.render.blocks import Block, Bullets, Grid, Heading, Paragraph, under

FAR = 10  # points between one of our figures and the paper's


def choice(audit: Audit, level: int) -> list[Block]:
    if not (fits := audit.candidates):
        return []
    (best, fit), *_ = fits.items()
    trainings = [(epochs, frozen) for frozen in (False, True) for epochs in EPOCH_CAPS]
    trainings = [pair for pair in trainings if Reading(*pair, best.protocol) in fits]
    rows = [
        [p.name, *(f"{fits[Reading(*pair, p)].distance:.1f}" for pair in trainings)]
        for p in PROTOCOLS
    ]
    headers = [("Frozen" if frozen else "Trained", str(epochs)) for epochs, frozen in trainings]
    kept_last = sum(run.epoch_kept == run.epochs for run in audit.candidate_runs)
    caption = "Distance from the dev tables, by word vectors, cap on epochs and protocol."
    return [
        Heading("How the reading was chosen", level),
        Paragraph(
            "The paper says neither how long its model was trained nor exactly how it was scored. "
            f"We tried {len(fits)} readings: {EPOCH_CAPS[0]} to {EPOCH_CAPS[-1]} epochs, with the "
            f"word vectors trained or frozen, under {len(PROTOCOLS)} protocols. Each was measured "
            f"against the {len(fit.scores)} distinct rows of the dev tables, 5 and 6, as a mean "
            f"over {len({run.seed for run in audit.candidate_runs})} seeds. The nearest is "
            f'{best.training}, scored by "{best.protocol.name}", at {fit.distance:.2f} points. '
            "That one reading serves for every table."
        ),
        Paragraph(caption),
        Grid([("", "Protocol"), *headers], rows, caption=caption, label="tab:audit-candidates"),
        Bullets(
            [
                "The number of epochs is fitted. The test tables are not a blind check either: "
                "they had been seen once at 2 epochs, with one seed, before this comparison, and "
                "the protocols had been tried on the test tables of the fully trained runs.",
                "A run that is capped keeps its epoch with the best standard dev F up to the cap. "
                f"That is the last one in {kept_last} of the {len(audit.candidate_runs)} runs.",
                f'"Frozen" sets min_word_count to {FREEZING["min_word_count"]:,}, which leaves '
                "only the most frequent token with a vector that is trained.",
                "The chosen reading has full records in experiments/records/audit, and the others "
                'only their dev counts. "python -m experiments.audit" makes both again.',
            ]
        ),
    ]


def row_by_row(audit: Audit, level: int) -> list[Block]:
    paper, fit = audit.paper, audit.reading
    parts = [
        f"{part.distance:.1f} on the {split} tables"
        for split in ("dev", "test")
        if (part := fit.on(split)).scores
    ]
    text = (
        f"The diagnostic's distance is {' and '.join(parts)}. In P / R / F it is "
        f"{' / '.join(triple(fit.distances))}, against "
        f"{' / '.join(triple(audit.standard.distances))} for our standard scores."
    )
    far = [
        f"{paper.names[row]}: "
        + "; ".join(
            f"{SCORE_NAMES[k]} {fit.scores[row][k]:.1f} against {paper.published[row][k]}"
            for k in gaps
            if gaps[k] >= FAR
        )
        + "."
        for row, gaps in sorted(fit.gaps.items(), key=lambda item: -max(item[1].values()))
        if max(gaps.values()) >= FAR
    ]
    rows = [
        [paper.names[row], *triple(paper.published[row]), *triple(ours), *triple(standard)]
        for row, ours in fit.scores.items()
        if (standard := audit.standard.scores.get(row))
    ]
    headers = [h for group in ("Paper", "Diagnostic", "Standard") for h in under(group, *"PRF")]
    caption = "Every distinct row. The diagnostic is not comparable with other papers."
    return [
        Heading("How well it fits", level),
        Paragraph(f"{text} These figures stay {FAR} points or more away:" if far else text),
        *([Bullets(far)] if far else []),
        Grid([("", "Row"), *headers], rows, caption=caption, label="tab:audit-rows"),
    ]


def ablations(audit: Audit, level: int, with_plot: bool) -> list[Block]:
    fits = (audit.reading, audit.scoring_only, audit.standard)
    sources = [audit.paper.published, *(fit.scores for fit in fits)]
    gaps = {
        row: [scores[row]["f"] - scores[FULL_MODEL]["f"] for scores in sources]
        for row in audit.paper.published
        if row.split == "dev" and row != FULL_MODEL and all(row in scores for scores in sources)
    }
    if not gaps:
        return []
    caption = "Each variant's dev F less that of the full model."
    headers = [
        *under("", "Variant", "Paper", "Diagnostic"),
        *under("Fully trained,", "gold regions", "standard"),
    ]
    rows = [[audit.paper.names[row], *map(signed, found)] for row, found in gaps.items()]
    blocks: list[Block] = [Heading("What follows for the ablations", level)]
    if with_plot:
        from reproduce.pages.plots import recall_by_epoch  # matplotlib takes long to import

        blocks.append(recall_by_epoch(audit))
    return [
        *blocks,
        Paragraph(caption),
        Grid(headers, rows, caption=caption, label="tab:audit-ablations"),
        *map(Paragraph, _consequences(gaps)),
    ]


def _consequences(gaps: dict[Measure, list[float]]) -> list[str]:
    """Each list of gaps is that of the paper, the diagnostic, gold regions and standard scoring."""
    said = []
    if terms := [
        gaps[row] for name in ("boundary", "inside") if (row := Measure(name, "dev")) in gaps
    ]:
        paper, early, _, late = (-min(column) for column in zip(*terms, strict=True))
        said.append(
            "The paper concludes from Table 6 that a region needs both its boundary and its inside "
            f"terms. Leaving one out costs it up to {paper:.1f} points of F. That costs the "
            f"diagnostic up to {early:.1f}, and the runs of our tables up to {late:.1f}."
        )
        if late < min(paper, early) / 2:
            said[-1] += (
                " So the published gaps may show how fast each variant learns, more than how well "
                "it does in the end."
            )
    if (smallest := Measure("region-3", "dev")) in gaps:
        paper, early, _, late = gaps[smallest]
        said.append(
            f"In Table 5, regions of up to 3 tokens differ from the full model by {signed(paper)} "
            f"points. For the diagnostic, which leaves out longer mentions, it is {signed(early)}. "
            f"When those count as missed, it is {signed(late)}."
        )
        if late < min(paper, early) - FAR:
            said[-1] += " So that table should not be taken to show that short regions are enough."
    return said


def objections(audit: Audit, level: int) -> list[Block]:
    items = [
        "The authors' scorer and training script are not public, and the paper mentions neither "
        "an early stop nor such scoring. A reading can fit without being what happened.",
        *_unfinished(audit),
        *_other_stops(audit),
        "Our word vectors and the scale of our loss may differ from the authors'. Any model that "
        "learns more slowly would look like this one after more epochs, so the fit suggests "
        "unfinished training, and not a particular number of epochs.",
        "The authors' later system, DeepEventMine, counts false alarms in the standard way in its "
        "script eval/evalNER.py.",
        "The reading does not explain the inconsistencies in the paper's own arithmetic, below.",
    ]
    return [Heading("What speaks against it", level), Bullets(items)]


def _unfinished(audit: Audit) -> list[str]:
    rise = audit.scoring_only.scores[FULL_MODEL]["f"] - audit.reading.scores[FULL_MODEL]["f"]
    text = (
        f"Scored in this way, the full model's dev F goes on to rise by {rise:.1f} points after "
        "the stop. Authors who watched their dev set would have had reason to go on."
    )
    return [text] if rise >= 1 else []


def _other_stops(audit: Audit) -> list[str]:
    if not audit.candidates:
        return []
    best, *others = audit.candidates
    said = []
    if rival := next((r for r in others if r.training != best.training), None):
        said.append(
            f"The next nearest way to train, {rival.training}, is "
            f"{audit.candidates[rival].distance:.2f} points from the dev tables, against "
            f"{audit.candidates[best].distance:.2f}."
        )
    caps = {
        reading.epochs: fit
        for reading, fit in audit.candidates.items()
        if (reading.frozen, reading.protocol) == (best.frozen, best.protocol)
    }
    nearest = {row: _nearest_cap(row, caps) for row in caps[best.epochs].gaps}
    if odd := [
        f'"{audit.paper.names[r]}" is nearest after epoch {n}.'
        for r, n in nearest.items()
        if n != best.epochs
    ]:
        said.append(f"No one stop suits every row. {' '.join(odd)}")
    return said


def _nearest_cap(row: Measure, caps: dict[int, Fit]) -> int:
    return min(caps, key=lambda epochs: fmean(caps[epochs].gaps[row].values()))
