"""Label Studio's two exports, whose users choose the key of the text."""

import re
from typing import Any

from deepexhaustive.errors import Error
from deepexhaustive.formats.display import quote
from deepexhaustive.formats.input_file import InputFile
from deepexhaustive.formats.jsonl.dialects import JsonRecord
from deepexhaustive.formats.mentions import whole_number
from deepexhaustive.formats.tables import TEXT_FIELDS, find_field

# What the short export (JSON-MIN) adds to each task's own fields.
_BOOKKEEPING = {"annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
_QUOTES_TO_TRY = 20
_STORED_FILE = re.compile(r"/data/(?:upload|local-files)/.*|(?:s3|gs|azure-blob)://.*")
_ADDRESS = re.compile(r"https?://\S+|(?:[A-Za-z]:)?[\w.~/\\-]+\.txt")


def is_task(record: JsonRecord) -> bool:
    return _is_full(record) or "annotation_id" in record or bool(_spans(record))


def _is_full(record: JsonRecord) -> bool:
    """A task of the full export has its text within `data`, and never beside it."""
    own_text = record.get(find_field(record, None, TEXT_FIELDS) or "")
    return isinstance(record.get("data"), dict) and not isinstance(own_text, str)


def flatten(task: JsonRecord, file: InputFile) -> JsonRecord | None:
    """A task as a record with its text under "text". None if nobody annotated it: its text is no
    example of a text without mentions."""
    if _is_full(task):
        record, annotated = _from_full_export(task, file)
    else:
        record = {key: value for key, value in task.items() if key not in _BOOKKEEPING}
        annotated = task.get("annotation_id", True) not in (None, "") or bool(_spans(task))
    if not annotated and file.options.needs != "text":
        file.left_out["tasks that were cancelled or never annotated"] += 1
        return None
    if (key := _text_key(record)) and key != "text":
        file.left_out["the key 'text'"] += bool(record.get("text"))
        record["text"] = record.pop(key)
    if _is_path(text := str(record.get("text")), _spans(record)):
        raise Error(
            f"{file.place()}: the task holds a path, {quote(text, 80)}, and not the text; "
            "put each file's text in its place"
        )
    return {"label": []} | record


def _is_path(text: str, spans: list[dict[str, Any]]) -> bool:
    """With valueType="url", the spans index a file that the export does not hold."""
    if not (_STORED_FILE.fullmatch(text) or (spans and _ADDRESS.fullmatch(text))):
        return False
    return not any(span.get("text") == text[span["start"] : span.get("end")] for span in spans)


def _from_full_export(task: JsonRecord, file: InputFile) -> tuple[JsonRecord, bool]:
    """Of several annotators' passes, the ground truth is read, or else the first.

    A file made for importing has no key for annotations at all, and its predictions are read.
    """
    given = task.get("annotations", task.get("completions"))
    predictions = list(task.get("predictions") or ())
    passes = [one for one in given or () if not (one.get("was_cancelled") or one.get("skipped"))]
    if given is None and predictions:
        passes = [predictions.pop(0)]
    results = max(passes, key=lambda one: bool(one.get("ground_truth")))["result"] if passes else []
    labelled = [result for result in results if "labels" in result.get("value", ())]
    if len(texts := {str(one["to_name"]) for one in labelled if "to_name" in one}) > 1:
        why = f"holds spans in several texts, {quote(', '.join(sorted(texts)))}; only one is read"
        file.not_understood("the key 'result'", why)
    # A corrected region keeps the score of the prediction that it was copied from.
    spans = [
        {"score": one.get("score") if given is None else None} | one["value"] for one in labelled
    ]
    file.left_out["further annotators' passes"] += len(passes[1:])
    file.left_out["relations and other results"] += len(results) - len(spans)
    file.left_out["predictions"] += len(predictions)
    if any("start" in result.get("value", ()) for result in results) and not spans:
        kinds = ", ".join(sorted({str(result.get("type"))[:40] for result in results}))
        file.not_understood("the key 'result'", f"holds spans of {kinds!r}, and not of 'labels'")
    key = _text_key({**task["data"], "": spans})
    id_ = task["data"].get("doc_id", task.get("id"))
    record = {"id": id_, "text": task["data"].get(key), "label": spans}
    return record, bool(passes) or given is None


def _spans(record: JsonRecord) -> list[dict[str, Any]]:
    lists = (value for value in record.values() if isinstance(value, list) and value)
    spans = (v for v in lists if isinstance(v[0], dict) and v[0].keys() >= {"start", "labels"})
    return [span for value in spans for span in value]


def _text_key(record: JsonRecord) -> str | None:
    """The field that the spans quote; failing that `text`, or else the longest."""
    quotes = [
        (span["text"], whole_number(span["start"]))
        for span in _spans(record)[:_QUOTES_TO_TRY]
        if isinstance(span.get("text"), str)
    ]

    def rank(key: str) -> tuple[int, int, bool, int]:
        text = record[key]
        in_place = sum(text.startswith(quoted, start) for quoted, start in quotes)
        anywhere = sum(quoted in text for quoted, _ in quotes)  # a browser's offsets may differ
        return in_place, anywhere, key == "text", len(text)

    texts = [key for key, value in record.items() if isinstance(value, str)]
    return max(texts, key=rank, default=None)
