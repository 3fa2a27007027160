"""The manual's pages, and the examples in them."""

import re
import shlex
from typing import NamedTuple

from tests.support import ROOT

PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    *sorted(page for page in ROOT.glob("docs/**/*.md") if page.parent.name != "reference"),
]
_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
_FIGURES_COMMAND = re.compile(r"whosin eval \w+ [\w./-]+( |$)")


class Example(NamedTuple):
    language: str
    text: str


def examples(page):
    """Yield each Python block, each line of a shell block, and the command behind each figure."""
    for language, text in _BLOCK.findall(page.read_text("utf-8")):
        assert language in ("python", "sh", "text", "json", "toml"), f"{page}: ```{language}"
        if language == "python":
            yield Example(language, text)
        elif language == "sh":
            commands = re.split(r"\n| && ", text.replace("\\\n", ""))
            yield from (Example(language, one) for one in commands if words_of(one))
    for command in map(" ".join, mentions(page)):
        if _FIGURES_COMMAND.match(command) and not any(map(str.isupper, command.split())):
            yield Example("sh", command)


def prose(page):
    return _BLOCK.sub("", page.read_text("utf-8"))


def mentions(page):
    """Yield the words of each `whosin ...` within a sentence or a table."""
    spans = re.findall("`([^`]+)`", prose(page))
    return (span.split() for span in spans if span.startswith("whosin "))


def words_of(command):
    return shlex.split(command, comments=True)


def name_of(page):
    return page.relative_to(ROOT).as_posix()
