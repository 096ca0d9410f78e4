"""The records of JSON lines or of a JSON array, one at a time, however they are laid out."""

import json
import re
from collections.abc import Iterator
from typing import Any

from deepexhaustive.formats.common.source import MAX_RECORD, Malformed, Source

_SPACE = re.compile(r"[\s\ufeff]*")


def records(source: Source) -> Iterator[dict[str, Any]]:
    """Each object, with `source.line` at its first line."""
    buffer, in_array = _Buffer(source), False
    while mark := buffer.next_character():
        if mark == "{":
            yield buffer.take_object()
        elif mark == "," or mark == "[]"[in_array]:
            in_array ^= mark != ","
            buffer.advance(buffer.position + 1)
        else:
            raise Malformed(f"expected a JSON object, not {mark!r}")
    if in_array:
        raise Malformed("the JSON is cut short: its array is never closed")


class _Buffer:
    def __init__(self, source: Source) -> None:
        self.source, self.blocks = source, source.blocks()
        self.text, self.position, self.line = "", 0, 1

    def advance(self, position: int) -> None:
        self.line += self.text.count("\n", self.position, position)
        self.position = position

    def next_character(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            self.advance(_SPACE.match(self.text, self.position).end())  # type: ignore[union-attr]
            if self.position < len(self.text) or not self._grow():
                self.source.line = self.line
                return self.text[self.position : self.position + 1]

    def take_object(self) -> dict[str, Any]:
        while True:
            try:
                record, end = json.JSONDecoder().raw_decode(self.text, self.position)
            except json.JSONDecodeError as error:
                # No JSON token spans lines, so more text cannot mend an error before a line break.
                if "\n" in self.text[error.pos :] or not self._grow():
                    self.source.line += error.doc.count("\n", self.position, error.pos)
                    cause = error.msg.removesuffix(" at").removesuffix(" starting")
                    raise Malformed(f"the JSON is cut short or damaged: {cause}") from error
            except RecursionError as error:
                raise Malformed("the JSON is nested too deeply") from error
            except ValueError as error:
                raise Malformed("a JSON number has too many digits") from error
            else:
                self.advance(end)
                return record

    def _grow(self) -> bool:
        """Double what is unread, so that parsing again and again stays linear."""
        unread, more, size = self.text[self.position :], [], 0
        if len(unread) > MAX_RECORD:
            raise Malformed(f"a record is longer than the limit of {MAX_RECORD:,} characters")
        for block in self.blocks:
            more.append(block)
            size += len(block)
            if size >= len(unread) or (len(unread) < 1 << 20 and block.endswith("}\n")):
                break
        if more:
            self.text, self.position = "".join([unread, *more]), 0
        return bool(more)
