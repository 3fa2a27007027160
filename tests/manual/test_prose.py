import re

import pytest
import typer

from docs.reference.generate import commands
from tests.manual.pages import PAGES, mentions, name_of, prose
from tests.support import ROOT
from whosin.cli import app

COMMANDS = dict(commands(typer.main.get_command(app)))


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall("^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_commands_and_options_that_are_mentioned_exist(page):
    for words in mentions(page):
        if words[1].startswith("-"):
            continue
        command = COMMANDS.get(" ".join(words[:3])) or COMMANDS[" ".join(words[:2])]
        known = {name for one in command.params for name in (*one.opts, *one.secondary_opts)}
        assert {word.split("=")[0] for word in words if word.startswith("--")} <= known, words


def test_the_readme_leads_to_every_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {file for file, _ in links(readme)} == {readme}
