"""The records of an XML file, one at a time, with entities and outside references refused."""

from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from deepexhaustive.formats.common.source import Malformed

MAX_DEPTH = 100


def elements(file: IO[bytes], *tags: str) -> Iterator[Element]:
    """Each outermost element with one of these tags. Nothing is kept of what has been read."""
    ancestors: list[Element] = []
    inside = found = 0
    for event, element in _events(file):
        if event == "start":
            ancestors.append(element)
            inside += element.tag in tags
            if len(ancestors) > MAX_DEPTH:
                raise Malformed(f"the XML is nested more than {MAX_DEPTH} deep")
            continue
        ancestors.pop()
        inside -= element.tag in tags
        if not inside and element.tag in tags:
            found += 1
            yield element
        if not inside and ancestors:
            ancestors[-1].remove(element)
    if not found:
        raise Malformed(f"the XML has no <{tags[0]}> element")


def _events(file: IO[bytes]) -> Iterator[tuple[str, Element]]:
    try:
        yield from iterparse(file, ("start", "end"))
    except DefusedXmlException as error:
        raise Malformed("the XML declares entities, which are not read") from error
    except (ParseError, LookupError, ValueError) as error:  # the last two: a strange encoding
        raise Malformed(f"the XML is cut short or damaged: {error}") from error
