"""Stream the records of a JSON or XML file, one at a time and within limits on their size."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from html.entities import html5
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from deepexhaustive.formats.input_file import BLOCK, MAX_RECORD, InputFile, Malformed, OverLimit

_SPACE = re.compile(r"[\s\ufeff]*")
_AFTER_BRACKET = re.compile(r"\[\s*+(.)")
_NEXT_RECORD = re.compile(r"\n\ufeff?[{\[]")


def records(file: InputFile) -> Iterator[Any]:
    """Each object, or array that starts with a string, with `file.line` at its first line."""
    buffer, in_array = _Buffer(file), False
    while character := buffer.next_character():
        if character == "," or (character == "]" and in_array):
            in_array = in_array and character == ","
            buffer.advance(buffer.position + 1)
        elif character == "[" and not in_array and buffer.after_bracket() != '"':
            in_array = True
            buffer.advance(buffer.position + 1)
        elif in_array:  # after damage in an array, the next record cannot be found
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
        if (character := self.text[self.position]) not in "{[":
            raise Malformed(f"expected a JSON object, not {character!r}")
        while True:
            try:
                record, end = json.JSONDecoder().raw_decode(self.text, self.position)
            except json.JSONDecodeError as error:
                # No JSON token spans lines, so more text cannot fix an error before a line break.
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


# JATS takes these from its DTD, which is never fetched.
_NAMED_CHARACTERS = {name.removesuffix(";"): character for name, character in html5.items()}
MAX_DEPTH = 100
MAX_TAG = 1_000_000  # bytes; the parser's time grows with the square of this
MAX_ELEMENTS = 500_000  # in one record


def elements(file: IO[bytes], *tags: str) -> Iterator[Element]:
    """Each outermost element with one of these tags, also of files that were joined."""
    parser, found, since_record = _Parser(tags), False, 0
    while True:
        block = file.read(BLOCK)
        if (since_record := since_record + len(block)) > MAX_RECORD:
            raise OverLimit(f"an XML record is larger than the limit of {MAX_RECORD:,} bytes")
        for element in parser.feed(block):
            found, since_record = True, 0
            yield element
        if not block:
            break
    if not found:
        raise Malformed(f"the XML has no <{tags[0]}> element")


class _Parser:
    """Parses one XML file after another, as long as each is well formed."""

    def __init__(self, tags: tuple[str, ...]) -> None:
        self.records, self.earlier_lines = _Records(tags), 0
        self._start_file()

    def _start_file(self) -> None:
        self.records.root_closed = False
        self.parser = DefusedXMLParser(target=self.records)
        self.expat = self.parser.parser
        self.parser.entity.update(_NAMED_CHARACTERS)
        self.parsed, self.unparsed = 0, b""

    def feed(self, block: bytes) -> Iterator[Element]:
        """The records that a block completes. An empty block ends the input."""
        last = not block
        while rest := self._parse(block, last):
            self._start_file()
            block = rest
        yield from self.records.finished
        self.records.finished.clear()

    def _parse(self, block: bytes, last: bool) -> bytes:
        """Returns the start of the next file, if the block contains it."""
        if not self.parsed and not self.unparsed:
            block = block.removeprefix(BOM_UTF8).lstrip()
        self.unparsed += block
        try:
            self.parser.feed(block)
            if last:
                self.parser.close()
        except DefusedXmlException as error:
            raise Malformed("the XML declares entities, which are not read") from error
        except ParseError as error:
            line = self.earlier_lines + error.position[0]
            rest = self.unparsed[self.expat.ErrorByteIndex - self.parsed :]
            if self.records.root_closed and rest:
                self.earlier_lines = line - 1
                return rest
            cause = f"{ErrorString(error.code)}: line {line}"
            raise Malformed(f"the XML is cut short or damaged: {cause}") from error
        except (LookupError, ValueError) as error:  # a strange encoding
            raise Malformed(f"the XML is cut short or damaged: {error}") from error
        reached = max(self.parsed, self.expat.CurrentByteIndex)
        self.parsed, self.unparsed = reached, self.unparsed[reached - self.parsed :]
        if len(self.unparsed) > MAX_TAG:
            raise OverLimit(f"an XML tag is longer than the limit of {MAX_TAG:,} bytes")
        return b""


class _Records:
    """A parser's target that builds the wanted elements, and keeps nothing of the rest."""

    def __init__(self, tags: tuple[str, ...]) -> None:
        self.tags = tags
        self.finished: list[Element] = []
        self.builder: TreeBuilder | None = None
        self.depth = self.record_depth = self.count = 0
        self.root_closed = False

    def start(self, tag: str, attributes: dict[Any, Any]) -> None:
        tag = tag.rpartition("}")[2]  # without its namespace
        self.depth += 1
        self.count += 1
        if self.depth > MAX_DEPTH:
            raise OverLimit(f"the XML is nested more than {MAX_DEPTH} deep")
        if self.count > MAX_ELEMENTS:
            raise OverLimit(f"an XML record has more than the limit of {MAX_ELEMENTS:,} elements")
        if not self.builder and tag in self.tags:
            self.builder, self.record_depth = TreeBuilder(), self.depth
        if self.builder:
            self.builder.start(tag, attributes)

    def data(self, text: str) -> None:
        if self.builder:
            self.builder.data(text)

    def end(self, tag: str) -> None:
        if self.builder:
            element = self.builder.end(tag.rpartition("}")[2])
            if self.depth == self.record_depth:
                self.finished.append(element)
                self.builder, self.count = None, 0
        self.depth -= 1
        self.root_closed = not self.depth
