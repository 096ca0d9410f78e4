"""The records of JSON lines or of a JSON array, one at a time, however they are laid out."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from deepexhaustive.formats.common.input_file import MAX_RECORD, InputFile, Malformed, OverLimit

_SPACE = re.compile(r"[\s\ufeff]*")
_AFTER_BRACKET = re.compile(r"\[\s*+(.)")
_NEXT_RECORD = re.compile(r"\n\ufeff?[{\[]")


def records(file: InputFile) -> Iterator[Any]:
    """Each object, or array that starts with a string, with `file.line` at its first line."""
    buffer, in_array = _Buffer(file), False
    while mark := buffer.next_character():
        if mark == "," or (mark == "]" and in_array):
            in_array = in_array and mark == ","
            buffer.advance(buffer.position + 1)
        elif mark == "[" and not in_array and buffer.after_bracket() != '"':
            in_array = True
            buffer.advance(buffer.position + 1)
        elif in_array:  # after damage in an array, there is no telling where a record starts
            yield buffer.take_record()
        else:
            try:
                record = buffer.take_record()
            except OverLimit:
                raise
            except Malformed as problem:
                file.reject(problem)
                buffer.skip_record()
            else:
                yield record
    if in_array:
        raise Malformed("the JSON is cut short: its array is never closed")


@contextmanager
def expected_shape() -> Iterator[None]:
    """In this block, a missing key or a value of the wrong type means a `Malformed` record."""
    try:
        yield
    except KeyError as error:
        raise Malformed(f"the key {error} is missing") from error
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
        raise Malformed("a value has the wrong shape or type") from error


class _Buffer:
    def __init__(self, file: InputFile) -> None:
        self.file, self.blocks = file, file.blocks()
        self.text, self.position, self.line = "", 0, 1

    def advance(self, position: int) -> None:
        self.line += self.text.count("\n", self.position, position)
        self.position = position

    def next_character(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            self.advance(_SPACE.match(self.text, self.position).end())  # type: ignore[union-attr]
            if self.position < len(self.text) or not self._grow():
                self.file.line = self.line
                return self.text[self.position : self.position + 1]

    def after_bracket(self) -> str:
        while not (found := _AFTER_BRACKET.match(self.text, self.position)) and self._grow():
            pass
        return found[1] if found else ""

    def take_record(self) -> Any:
        if (mark := self.text[self.position]) not in "{[":
            raise Malformed(f"expected a JSON object, not {mark!r}")
        while True:
            try:
                record, end = json.JSONDecoder().raw_decode(self.text, self.position)
            except json.JSONDecodeError as error:
                # No JSON token spans lines, so more text cannot mend an error before a line break.
                if self.text.find("\n", error.pos) >= 0 or not self._grow():
                    before = error.doc[self.position : error.pos]
                    if not _NEXT_RECORD.search(error.doc, self.position, error.pos + 1):
                        self.file.line += before.count("\n")
                    cause = error.msg.removesuffix(" at").removesuffix(" starting")
                    raise Malformed(f"the JSON is cut short or damaged: {cause}") from error
            except RecursionError as error:
                raise Malformed("the JSON is nested too deeply") from error
            except ValueError as error:
                raise Malformed("a JSON number has too many digits") from error
            else:
                self.advance(end)
                return record

    def skip_record(self) -> None:
        """Go to the next line that starts a record."""
        while not (found := _NEXT_RECORD.search(self.text, self.position)) and self._grow():
            pass
        self.advance(found.start() if found else len(self.text))

    def _grow(self) -> bool:
        """Double what is unread, so that parsing again and again stays linear."""
        unread, more, size = self.text[self.position :], [], 0
        if len(unread) > MAX_RECORD:
            raise OverLimit(f"a record is longer than the limit of {MAX_RECORD:,} characters")
        for block in self.blocks:
            more.append(block)
            size += len(block)
            if size >= len(unread) or (len(unread) < 1 << 20 and block.endswith("}\n")):
                break
        if more:
            self.text, self.position = "".join([unread, *more]), 0
        return bool(more)
