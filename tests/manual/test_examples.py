"""Runs each page's examples in order, as a reader would, on tiny stand-ins."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path

import platformdirs
import pytest

import whosin
from tests import clips
from tests.manual import stand_ins
from tests.manual.pages import PAGES, examples, name_of, words_of
from tests.support import COLLINS, ROOT

# What would take hours, or reach beyond this machine.
SMALL_VALUES = {"--minutes": "0.001", "--rounds": "8", "--host": "127.0.0.1"}
WITH_EXAMPLES = [page for page in PAGES if any(examples(page))]


class Reader:
    def __init__(self, command, monkeypatch, words, stack):
        self._command, self._monkeypatch = command, monkeypatch
        self._words, self._stack, self._address = words, stack, None
        self._variables = {"whosin": whosin, "frame": clips.shot(0, COLLINS, 1)[0], "time": 0.0}

    def follow(self, example):
        if example.language == "python":
            exec(example.text, self._variables)
        else:
            self._run(example.text)

    def _run(self, text):
        words = words_of(text)
        match Path(words[0]).name, words[1:]:
            case "whosin", arguments:
                run = self._start if arguments[0] in ("serve", "watch") else self._whosin
                run(list(map(self._stand_in, arguments, ["", *arguments])))
            case "curl", _:
                self._curl(text)
            case "pip", ["install", *arguments]:
                self._check_extras(arguments)
            case "source", [".venv/bin/activate"]:
                pass
            case _:
                # Setting up and testing cannot be done from within a test.
                assert " ".join(words) in (ROOT / ".ci/run").read_text(), "nothing runs this"

    def _stand_in(self, word, before):
        is_a_value = before.startswith("--") and before != "--models"
        word = word if is_a_value else str(self._words.get(word, word))
        return SMALL_VALUES.get(before) or word.replace("/mnt/", "mnt/")

    def _whosin(self, arguments):
        if arguments[0] in ("train", "fit"):
            pytest.importorskip("torch", reason="the rest of this page needs the train extra")
            stand_ins.shrink_training(self._monkeypatch)
        if arguments[0] == "train":
            shutil.rmtree("runs", ignore_errors=True)
        if arguments[0] == "fit":
            # A network that was trained for one step tells nobody apart.
            shutil.copytree("other-pack", arguments[1], dirs_exist_ok=True)
        outcome = self._command(*arguments)
        assert outcome.code == 0, outcome.err

    def _start(self, arguments):
        """Leave a command running until the page's end, once it has said that it is ready."""
        arguments += ["--port", "0", "--no-browser"] * (arguments[0] == "serve")
        process = subprocess.Popen(
            [sys.executable, "-m", "whosin", *arguments], stderr=subprocess.PIPE, text=True
        )
        self._stack.enter_context(process)
        self._stack.callback(process.terminate)
        greeting = process.stderr.readline()
        assert "Ctrl-C" in greeting
        if address := re.search(r"127\.0\.0\.1:\d+", greeting):
            self._address = address[0]

    def _curl(self, text):
        if not shutil.which("curl"):
            pytest.skip("the rest of this page needs curl")
        if not self._address:
            self._start(["serve"])
        assert "localhost:8470/" in text
        words = words_of(os.path.expandvars(text).replace("localhost:8470", self._address))
        subprocess.run([*words, "--silent", "--fail-with-body", "--noproxy", "*"], check=True)

    def _check_extras(self, arguments):
        """`test_packaging` installs the project, and `.ci/run` its extras."""
        project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
        extras = re.findall(r"[\w-]+", " ".join(re.findall(r"\[.*?\]", " ".join(arguments))))
        assert set(extras) <= project["optional-dependencies"].keys()


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand-ins")
    words = stand_ins.build(folder)
    return folder, shutil.copytree(folder, folder.with_name("pristine")), words


@pytest.fixture
def reader(world, command, monkeypatch):
    """The library knows files by their paths, so each page gets the same folder, as it was."""
    folder, pristine, words = world
    for path in folder.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    monkeypatch.chdir(shutil.copytree(pristine, folder, dirs_exist_ok=True))
    monkeypatch.setenv("WHOSIN_LIBRARY", str(folder / stand_ins.LIBRARY))
    monkeypatch.setenv("XDG_CACHE_HOME", str(platformdirs.user_cache_path()))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("WHOSIN_TOKEN", "token")
    with ExitStack() as stack:
        yield Reader(command, monkeypatch, words, stack)


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=name_of)
def test_the_examples_run(page, reader):
    for example in examples(page):
        try:
            reader.follow(example)
        except Exception as error:
            error.add_note(f"The example: {example.text}")
            raise
