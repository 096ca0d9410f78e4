"""Results as JSON for programs."""

import json
from typing import Any

DECIMALS = 4


def to_json(value: Any) -> str:
    rounded = json.loads(json.dumps(value), parse_float=lambda text: round(float(text), DECIMALS))
    return json.dumps(rounded, indent=2) + "\n"
