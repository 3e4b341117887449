"""Parsing XML without expanding entities."""

from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from ...errors import MtqaError
from .text import MAX_WHOLE_FILE, check_size


def parse_xml(file: IO[bytes], path: Path) -> Element:
    content = file.read(MAX_WHOLE_FILE + 1)
    check_size(path, len(content))
    try:
        return ElementTree.fromstring(content.lstrip())
    except ParseError as error:
        raise MtqaError(f"{path}: not valid XML ({error}).") from None
    except DefusedXmlException:
        raise MtqaError(f"{path} declares XML entities, which are never expanded. Remove its DOCTYPE.") from None


def text_of(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext()).strip()
