"""Write annotation.conf, without which brat marks every mention as an error."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

_NAME = "annotation.conf"
_FIT_TYPE = re.compile(r"\w[\w-]*")
# brat requires all four sections. The one relation lets mentions nest.
_LATER_SECTIONS = """
[relations]
<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>

[events]

[attributes]
"""


def write_configuration(
    types: Collection[str], draft: Path, folder: Path, left_out: Counter[str]
) -> None:
    """Put one in `draft`, unless `folder` has one already: its user may have edited that."""
    if (folder / _NAME).exists():
        listed = (folder / _NAME).read_text("utf-8", "replace").split()
    else:
        listed = sorted(filter(_FIT_TYPE.fullmatch, types))
        entities = "".join(f"{type_}\n" for type_ in listed)
        (draft / _NAME).write_bytes(f"[entities]\n{entities}{_LATER_SECTIONS}".encode())
    left_out[f"types from {_NAME}"] += len(set(types) - set(listed))
