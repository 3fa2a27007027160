"""The tests that start Ray take a minute, and run only with WHOSIN_TEST_CLUSTER=1."""

import os
import socket
import subprocess
import sys
import tempfile
from importlib.util import find_spec

import pytest
from PIL import Image

import whosin
from tests.support import HOPPER, SAMPLES

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="needs the extra `cluster`")
starts_ray = pytest.mark.skipif(
    not os.environ.get("WHOSIN_TEST_CLUSTER"), reason="starts Ray; set WHOSIN_TEST_CLUSTER=1"
)

# In every Python that Ray starts: note who reads which file, and die of one of them.
HOOK = """
import os, sys
def watch(event, arguments):
    name = str(arguments[0]) if event == "open" else ""
    if name.endswith(".jpg"):
        with open({log!r}, "a") as log:
            print(os.getppid(), name, file=log)
        if name.endswith("poison.jpg"):
            os._exit(1)
sys.addaudithook(watch)
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Keep Ray to loopback, as docs/cluster.md tells."""
    home = tmp_path_factory.mktemp("home")
    (home / "sitecustomize.py").write_text(HOOK.format(log=str(home / "reads")))
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    # A socket's path may not be long.
    with tempfile.TemporaryDirectory() as short, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_TMPDIR", short)
        patch.setenv("HOME", str(home))
        patch.setenv("PYTHONPATH", str(home), prepend=os.pathsep)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_USAGE_STATS_REPORT_URL", "off")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        from ray._private.ray_constants import ENABLE_RAY_CLUSTER

        assert not ENABLE_RAY_CLUSTER, "Ray was imported too early to be kept to loopback"
        yield home


@pytest.fixture(scope="module")
def nodes(home):
    from ray.cluster_utils import Cluster

    nodes = Cluster()
    try:
        nodes.add_node(include_dashboard=False, no_monitor=True, include_log_monitor=False)
        yield nodes
    finally:
        nodes.shutdown()


def reads(home):
    return [line.split(" ", 1) for line in (home / "reads").read_text().splitlines()]


@starts_ray
def test_two_nodes_give_the_library_of_a_local_scan_though_one_is_killed(
    nodes, home, library, tmp_path
):
    (folder := tmp_path / "photos").mkdir()
    for angle in range(16):
        for photo in SAMPLES.glob("*.jpg"):
            Image.open(photo).rotate(angle).save(folder / f"{angle}-{photo.name}")
    second = nodes.add_node()

    def kill_once_both_read(done, total):
        if nodes.worker_nodes and done >= 40 and len({node for node, _ in reads(home)}) > 1:
            assert done < total - 40
            nodes.remove_node(second, allow_graceful=False)

    report = library.scan(folder, cluster=nodes.address, progress=kill_once_both_read)
    assert not nodes.worker_nodes
    with whosin.Library(tmp_path / "local.whosin") as local:
        assert local.scan(folder) == report
        assert (report.scanned, report.failed) == (160, 0)
        assert local.people() == library.people()
        assert local.find(HOPPER, faces=True) == library.find(HOPPER, faces=True)


@starts_ray
def test_a_file_that_kills_its_worker_is_tried_twice_and_costs_no_other(
    nodes, home, library, album
):
    (album / "poison.jpg").write_bytes(HOPPER.read_bytes())
    report = library.scan(album, cluster=nodes.address)
    assert report.failures == (whosin.Failure(album / "poison.jpg", "it crashed the decoder"),)
    assert report.scanned == 10
    assert sum(name.endswith("poison.jpg") for _, name in reads(home)) == 2


@starts_ray
def test_a_machine_with_another_version_is_refused(nodes, library, monkeypatch):
    monkeypatch.setattr("whosin.pipeline.cluster.version", lambda _: "0.0.1")
    with pytest.raises(whosin.UsageError, match=r"127\.0\.0\.1 has whosin .*install 0\.0\.1"):
        library.scan(HOPPER, cluster=nodes.address)


@starts_ray
def test_a_port_where_no_ray_answers_is_refused(home):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        # Ray reads its patience once, as it is imported.
        arguments = [sys.executable, "-m", "whosin", "scan", HOPPER, "--cluster", address]
        result = subprocess.run(arguments, capture_output=True, text=True, timeout=90)
    assert (result.returncode, "No Ray cluster can be joined" in result.stderr) == (2, True)


def test_an_unreachable_cluster_is_an_error_and_nothing_is_read(command):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        result = command("scan", HOPPER, "--cluster", address)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert f"No Ray cluster can be joined at {address}" in result.err
    assert command("people", "--json").lines == []


@pytest.mark.parametrize("address", ["", "local", "head", "ray://head:10001", "head:port"])
def test_an_address_of_another_form_is_refused(library, address):
    with pytest.raises(whosin.UsageError, match="HOST:PORT"):
        library.scan(HOPPER, cluster=address)
