import os
import re
import subprocess
import sys

import httpx
import pytest

TOKEN = "test-token"


@pytest.fixture
def server(library):
    """A real `whosin serve` on the test's library, and a client that has its token."""
    arguments = ["serve", "--port", "0", "--no-browser", "--library", library.file]
    with subprocess.Popen(
        [sys.executable, "-m", "whosin", *arguments],
        env=os.environ | {"WHOSIN_TOKEN": TOKEN, "HOME": str(library.file.parent)},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            address = re.search(r"http://\S+", process.stderr.readline())[0]
            headers = {"Authorization": f"Bearer {TOKEN}"}
            with httpx.Client(
                base_url=address, headers=headers, timeout=60, trust_env=False
            ) as client:
                client.token = TOKEN
                yield client
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()
