"""Ray nodes that keep to loopback, as docs/cluster.md starts them."""

import os
import secrets
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil


def private_environment(home):
    """Without these, Ray asks cloud providers where it is, and reports that it reports nothing."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "HOME": str(home),
        "RAY_AUTH_TOKEN": secrets.token_hex(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "off",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def node(*options):
    """Run `ray start` with one core, and yield its process once it has started."""
    command = [sys.executable, "-u", "-m", "ray.scripts.scripts", "start", "--block", *options]
    command += ["--node-ip-address=127.0.0.1", "--num-cpus=1", "--object-store-memory=80000000"]
    command += ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]
    command += ["--include-log-monitor=false"]
    assert os.environ["RAY_USAGE_STATS_REPORT_URL"] == "off"
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert any("Ray runtime started" in line for line in process.stdout)
            yield process
        finally:
            kill(process)


def kill(process):
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
