"""Heads turn the BiLSTM's outputs into scores for regions. The setting `head` chooses one.

A head is a Chainer link, made from `(settings, inputs, labels)`. Its `forward(h, fits)` takes the
(T, 2H) outputs for a batch's sentences, laid end to end, and returns a (T, L, C) grid. Cell (i, k)
scores the region from token i to token i + k. Where the (T, L) booleans `fits` are false, that
region would run past the end of its sentence, and the cell is ignored.
"""

from deepexhaustive.errors import Error
from deepexhaustive.framework import chainer
from deepexhaustive.model.heads.hidden import HiddenHead
from deepexhaustive.model.heads.neighbours import NeighboursHead
from deepexhaustive.model.heads.paper import PaperHead
from deepexhaustive.settings import Settings

HEADS: dict[str, type[chainer.Link]] = {
    "paper": PaperHead,
    "hidden": HiddenHead,
    "neighbours": NeighboursHead,
}


def check_head(settings: Settings) -> None:
    if settings.head_name not in HEADS:
        raise Error(f"head must be one of auto, {', '.join(HEADS)}, not {settings.head!r:.60}")


def make_head(settings: Settings, inputs: int, labels: int) -> chainer.Link:
    check_head(settings)
    head = HEADS[settings.head_name](settings, inputs, labels)
    head.settings = settings
    return head
