"""The manual's pages and their examples, for the tests that run them."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def section(name, heading):
    """The text under a second-level heading of a page."""
    return page(name).split(f"\n## {heading}\n")[1].partition("\n## ")[0]


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def examples(text, language):
    return "".join(blocks(text, language))
