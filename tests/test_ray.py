import os
import signal
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import ray

from glan import api, stats
from glan.runtime import Runtime
from support import EXAM, SAMPLE, make_rows, read_jsonl, snapshot, write_jsonl


@pytest.fixture(scope="module")
def cluster():
    os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    context = ray.init(
        "local",
        num_cpus=2,
        include_dashboard=False,
        _node_ip_address="127.0.0.1",
        object_store_memory=200 << 20,
    )
    yield context.address_info["gcs_address"]
    ray.shutdown()


def test_manifests_are_identical_with_a_worker_killed_mid_run(cluster, tmp_path, monkeypatch):
    source, killed = tmp_path / "rows.parquet", tmp_path / "killed"
    rows = make_rows(9000) + read_jsonl(SAMPLE) + make_rows(9000, seed=1)
    pq.write_table(pa.Table.from_pylist(rows), source, row_group_size=1000)

    def run(out, **flags):
        api.stats(source, out, **flags)
        assert api.audit(source, out, benchmark=EXAM, **flags).manifest.flagged_rows == 3
        return snapshot(out)

    def dying_once(scanner, fatal_question, batch):
        if fatal_question in batch.roles.question.to_pylist() and not killed.exists():
            killed.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return scanner(batch)

    on_threads = run(tmp_path / "threads")
    monkeypatch.setattr(
        stats.StatsScan,
        "scanner",
        staticmethod(partial(dying_once, stats._scan, rows[9000]["question"])),
    )
    assert run(tmp_path / "ray", ray=cluster) == on_threads
    assert int(killed.read_text()) != os.getpid()


def test_a_workers_error_keeps_its_message(cluster, tmp_path):
    source = write_jsonl(tmp_path / "rows.jsonl", [*make_rows(2), 7])
    with pytest.raises(
        api.GlanError,
        match=r"^1 record cannot be read\. \S+rows\.jsonl, line 3: expected an object",
    ):
        api.stats(source, tmp_path / "out", ray=cluster)


def test_a_cluster_that_grows_gets_more_tasks(cluster, monkeypatch):
    drawn, cores = [], {"CPU": 1}
    monkeypatch.setattr(ray, "cluster_resources", lambda: cores)
    results = Runtime(ray=cluster).spread(lambda n: n, ((drawn.append(n) or n,) for n in range(99)))
    next(results)
    before, cores["CPU"] = len(drawn), 16
    next(results)
    assert before < 10 and len(drawn) > 30 and list(results) == list(range(2, 99))
