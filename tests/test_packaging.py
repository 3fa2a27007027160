"""The source package builds a wheel that works away from the checkout."""

import os
import re
import subprocess
import sys
import tarfile

import httpx
import pytest
from hatchling.builders.sdist import SdistBuilder

from tests.support import ROOT, SAMPLES


@pytest.fixture(scope="module")
def source_package(tmp_path_factory):
    (file,) = SdistBuilder(str(ROOT)).build(directory=str(tmp_path_factory.mktemp("dist")))
    return file


@pytest.fixture(scope="module")
def installed(source_package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir", "--no-compile"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "--target", folder, source_package],
        check=True,
    )
    return folder


def files_under(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in files if "__pycache__" not in path.parts}


def test_the_wheel_has_every_file_of_the_package(installed):
    assert files_under(installed / "whosin") == files_under(ROOT / "src/whosin")
    assert (installed / "whosin/py.typed").exists()


def test_the_source_package_has_the_manual_and_the_tests_and_nothing_stray(source_package):
    with tarfile.open(source_package) as archive:
        tops = {name.split("/")[1] for name in archive.getnames()}
    assert {"docs", "samples", "tests", "LICENSE", "CHANGELOG.md"} <= tops
    assert not {".venv", "demo", "runs"} & tops


def test_the_installed_command_scans_and_serves_the_page(installed, tmp_path):
    environment = os.environ | {"PYTHONPATH": str(installed), "WHOSIN_TOKEN": "token"}
    options = {"env": environment, "cwd": tmp_path, "text": True}
    where = [sys.executable, "-c", "import whosin; print(whosin.__file__)"]
    assert subprocess.check_output(where, **options).startswith(str(installed))
    whosin = installed / "bin/whosin"
    subprocess.run(
        [whosin, "scan", *SAMPLES.glob("obama-[ps]*"), "--workers", "1"], check=True, **options
    )
    serve = [whosin, "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, **options) as process:
        try:
            address = re.search(r"http://\S+", process.stderr.readline())[0]
            with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
                assert "main.js" in client.get("/").text
                (person,) = client.get("/api/people?token=token").json()
        finally:
            process.terminate()
    assert len(person["appearances"]) == 2
