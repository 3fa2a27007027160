import json
import os
import shutil
import sys
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

import whosin
from tests.support import ROOT, SAMPLES
from whosin.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _away_from_the_users_library(tmp_path, monkeypatch):
    monkeypatch.setenv("WHOSIN_LIBRARY", str(tmp_path / "default.whosin"))


@pytest.fixture
def research_data():
    """The folder of public labels and teachers that CONTRIBUTING.md describes."""
    folder = ROOT / os.environ.get("WHOSIN_TEST_DATA", "../shared")
    if not folder.is_dir():
        pytest.skip("needs research data that may not be redistributed; set WHOSIN_TEST_DATA")
    return folder


@pytest.fixture
def library(tmp_path):
    with whosin.Library(tmp_path / "test.whosin") as opened:
        yield opened


@pytest.fixture
def album(tmp_path):
    """A copy of the samples that a test may change."""
    return shutil.copytree(SAMPLES, tmp_path / "album")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["whosin", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return Outcome(ending.value.code, *capsys.readouterr())

    return run
