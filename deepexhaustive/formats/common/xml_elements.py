"""The records of an XML file, one at a time, with entities and outside references refused."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from deepexhaustive.formats.common.input_file import BLOCK, MAX_RECORD, Malformed, OverLimit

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
        """Returns the start of the next file, if the block holds it."""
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
            element = self.builder.end(tag)
            if self.depth == self.record_depth:
                self.finished.append(element)
                self.builder, self.count = None, 0
        self.depth -= 1
        self.root_closed = not self.depth
