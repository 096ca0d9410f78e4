"""Write Label Studio's tasks, with the mentions as predictions for annotators to correct.

The names are those of its template for named entities. Its editor counts code points, as we do.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any

from deepexhaustive.documents import Document, Mention, fields_apart_from
from deepexhaustive.formats.common.fields import as_json
from deepexhaustive.formats.common.losses import continuous_mentions
from deepexhaustive.formats.jsonl.writing import json_array


def render(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    return json_array(_task(document, left_out) for document in documents)


def _task(document: Document, left_out: Counter[str]) -> dict[str, Any]:
    """Label Studio numbers tasks itself, so the id goes with the data."""
    left_out["sentence and token offsets"] += len(document.sentences)
    mentions = continuous_mentions(document, left_out)
    regions = [_region(m, number, document.text) for number, m in enumerate(mentions, 1)]
    prediction: dict[str, Any] = {"model_version": "deepexhaustive", "result": regions}
    if scores := [m.score for m in mentions if m.score is not None]:
        prediction["score"] = round(fmean(scores), 4)
    data = {"text": document.text, "doc_id": document.id}
    return {"data": data | as_json(fields_apart_from(document, data)), "predictions": [prediction]}


def _region(mention: Mention, number: int, text: str) -> dict[str, Any]:
    start, end = mention.start, mention.end
    return {
        "id": f"m{number}",
        "from_name": "label",
        "to_name": "text",
        "type": "labels",
        "value": {"start": start, "end": end, "text": text[start:end], "labels": [mention.type]},
    } | ({} if mention.score is None else {"score": mention.score})
