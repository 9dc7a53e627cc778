"""A worker node in a mount namespace of its own, where the driver's files do not exist."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest

from support import EXAM, SAMPLE, glan, read_jsonl

RAY = str(Path(sys.executable).with_name("ray"))
LOOPBACK = "127.0.0.2"  # Ray would replace 127.0.0.1 with the machine's outward address
SMALL = ["--block", f"--node-ip-address={LOOPBACK}", f"--object-store-memory={100 << 20}"]


@contextmanager
def running(*command):
    pipe = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    node = subprocess.Popen(command, start_new_session=True, **pipe)
    try:
        said = ""
        while "Ray runtime started" not in said:
            line = node.stdout.readline()
            assert line, said
            said += line
        yield
    finally:
        os.killpg(node.pid, signal.SIGKILL)
        node.communicate()


def test_a_worker_fetches_a_hub_source_itself(hub, tmp_path, monkeypatch):
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("this system allows no mount namespace")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "1")  # allows a second node
    hub.put("org/corpus", {"data/train-0.parquet": pd.DataFrame(read_jsonl(SAMPLE)).to_parquet()})
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, hidden = f"{LOOPBACK}:{port}", shlex.quote(str(tmp_path))
    worker = shlex.join([RAY, "start", f"--address={address}", "--num-cpus=1", *SMALL])
    head = ["--head", f"--port={port}", "--num-cpus=0", "--include-dashboard=false"]
    with (
        tempfile.TemporaryDirectory() as sockets,
        running(RAY, "start", *head, f"--temp-dir={sockets}", *SMALL),
        running("unshare", "-rm", "sh", "-c", f"mount -t tmpfs none {hidden} && exec {worker}"),
    ):
        done = glan(
            "audit", "org/corpus", "--benchmark", EXAM, "--ray", address, "--out", tmp_path / "out"
        )
    assert "3 rows are flagged" in done.stdout, done.stderr
    assert sum(r.startswith("GET") and r.endswith(".parquet") for r in hub.requests) == 2
