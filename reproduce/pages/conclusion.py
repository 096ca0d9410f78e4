"""The audit in three paragraphs: what was measured, what is inferred, and what is not known."""

from collections.abc import Sequence

from reproduce.analysis.measures import HEADLINE_ROW, SCORE_NAMES
from reproduce.analysis.protocols import RAISED_THRESHOLD, STANDARD
from reproduce.analysis.ranking import Fit, fit_of
from reproduce.pages.arithmetic import HEADLINE, triple
from reproduce.published import Figures
from reproduce.render.blocks import Block, Paragraph

TIE = 0.25  # points of mean distance
NOT_KNOWN = (
    "Not known: the authors' scorer is not public, so we cannot confirm how they scored. A "
    "protocol can fit without being the one that was used, and our vectors and our readings of "
    "the paper may explain a part of any difference."
)


def conclusion(fits: Sequence[Fit]) -> list[Block]:
    """`fits` is ranked, and holds the headline row."""
    inferred = _inferred(fits[0], fit_of(STANDARD, fits))
    return [Paragraph(_measured(fits)), Paragraph(inferred), Paragraph(NOT_KNOWN)]


def _measured(fits: Sequence[Fit]) -> str:
    best, standard = fits[0], fit_of(STANDARD, fits)
    ours = standard.scores[HEADLINE_ROW]
    text = (
        f"Measured: on GENIA's test set the paper gives P / R / F of {_slashed(HEADLINE)}, and "
        f"under standard scoring we get {_slashed(ours)}."
    )
    if ours["r"] > HEADLINE["r"]:
        raised = fit_of(RAISED_THRESHOLD, fits).scores[HEADLINE_ROW]
        text += f" With the threshold raised to the paper's recall, our P is {raised['p']:.1f}."
    text += f" Of {len(fits)} ways to score the same predictions, the nearest to the paper is"
    if best is standard:
        return f"{text} the standard one."
    text = (
        f'{text} "{best.protocol.name}". {best.protocol.description} That gives '
        f"{_slashed(best.scores[HEADLINE_ROW])}. Over {len(best.scores)} published rows, it "
        f"takes the mean distance from {_slashed(standard.distances)} points to "
        f"{_slashed(best.distances)}."
    )
    if fits[1].distance - best.distance < TIE:
        text += f' "{fits[1].protocol.name.capitalize()}" fits about as well.'
    return text


def _inferred(best: Fit, standard: Fit) -> str:
    halved = [k for k in SCORE_NAMES if best.distances[k] < standard.distances[k] / 2]
    if not halved:
        return "Inferred: no other way to score that we tried explains most of the distance."
    explained = " and ".join(SCORE_NAMES[k] for k in halved)
    others = " and ".join(name for k, name in SCORE_NAMES.items() if k not in halved)
    return (
        "Inferred: a difference in scoring, of this kind or one like it, would explain most of the "
        f"distance in {explained}{f', though not in {others}' if others else ''}. If so, the "
        "published figures measure something other than the standard score, and should not be "
        "compared with it."
    )


def _slashed(scores: Figures) -> str:
    return " / ".join(triple(scores))
