"""For writers: the values of a table's fields, which may be of any type, as JSON or as text."""

import base64
import json
import math
from typing import Any


def is_missing(value: object) -> bool:
    """Whether a value marks a gap in a table: None, NaN, or pandas' NA or NaT."""
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def as_json(value: Any) -> Any:
    """The value in the types that JSON has. A gap becomes null."""
    encoded = json.dumps(value, default=_simpler, skipkeys=True)
    return json.loads(encoded, parse_constant=lambda _: None)


def as_text(value: Any) -> str:
    """The value for one cell: lists and objects as JSON, and a gap as nothing."""
    value = value if isinstance(value, str) else as_json(value)
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _simpler(value: Any) -> Any:
    if is_missing(value):
        return None
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return value.tolist() if hasattr(value, "tolist") else str(value)
