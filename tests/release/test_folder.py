import json
import os
import signal
import subprocess
import threading
import time

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from glan import api
from glan.release.folder import changing
from glan.tables import parquet
from support import (
    EXAM,
    GLAN,
    SAMPLE,
    glan,
    make_rows,
    python,
    read_jsonl,
    shared,
    snapshot,
    write_jsonl,
)

ROWS = read_jsonl(SAMPLE)


def test_a_release_loads_with_datasets_alone_and_streams(demo):
    code = f"""
import json, sys
sys.modules["glan"] = sys.modules["glan_qna_kr"] = None
from datasets import load_dataset
counts = {{}}
for name in [None, *{list(demo.build.configs)}]:
    stored = load_dataset({str(demo.out)!r}, name)
    streamed = load_dataset({str(demo.out)!r}, name, streaming=True)
    assert all(list(stored[split]) == list(streamed[split]) for split in stored)
    counts[name or "default"] = stored.num_rows
print(json.dumps(counts))
"""
    expected = {
        name: {s: part.rows for s, part in config.splits.items()}
        for name, config in demo.build.configs.items()
    }
    assert json.loads(python(code)) == expected | {"default": {"train": 28}}


def test_real_rows_against_a_real_benchmark(tmp_path):
    source = shared("glan/korean.jsonl")
    done = glan(
        "refresh",
        source,
        "--benchmark",
        shared("kmmlu/Criminal-Law-test.csv"),
        "--layers",
        "jaccard",
        "--out",
        tmp_path,
    )
    assert done.returncode == 0, done.stderr
    assert datasets.load_dataset(str(tmp_path))["train"].to_list() == read_jsonl(source)


def test_a_rebuild_shows_the_new_rows_and_leaves_no_old_file(tmp_path):
    for rows in (ROWS[:5], ROWS[5:10]):
        build = api.build(rows, tmp_path)
        assert datasets.load_dataset(str(tmp_path))["train"].to_list() == rows
    assert {name for name in snapshot(tmp_path) if name.startswith("data/")} == {
        file.path for file in build.files()
    }


def test_one_config_keeps_the_others_of_the_same_source(release):
    build = api.build(SAMPLE, release, config="answer-clipped", max_answer_chars=60)
    assert len(build.configs) == 6 and not api.card(release, check=True).stale
    assert (
        max(map(len, datasets.load_dataset(str(release), "answer-clipped")["train"]["answer"]))
        <= 60
    )
    assert list(api.build(ROWS[:4], release, config="tag-masked", replace=True).configs) == [
        "tag-masked"
    ]


def test_a_flag_for_every_config_leaves_each_what_its_name_says(tmp_path):
    configs = api.build(SAMPLE, tmp_path, max_answer_chars=60, levels=[100]).configs
    assert [name for name, config in configs.items() if config.clipped_rows] == ["answer-clipped"]
    assert [name for name, config in configs.items() if not config.removed] == ["raw"]


def test_the_same_rows_give_the_same_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr("glan.release.build.FILE_ROWS", 2000)
    table = pa.Table.from_pylist(make_rows(5000) + ROWS)
    for name, threads, group in (("a", 1, 10_000), ("b", 3, 700)):
        (tmp_path / name).mkdir()
        pq.write_table(table, tmp_path / name / "rows.parquet", row_group_size=group)
        result = api.refresh(
            tmp_path / name / "rows.parquet",
            tmp_path / name / "out",
            benchmark=EXAM,
            threads=threads,
        )
    files = snapshot(tmp_path / "a/out")
    assert files == snapshot(tmp_path / "b/out")
    assert [file.rows for file in result.build.configs["raw"].splits["train"].files] == [
        2000,
        2000,
        1028,
    ]
    assert not any(
        str(tmp_path).encode() in data or str(EXAM.parent).encode() in data
        for data in files.values()
    )


def test_long_answers_get_row_groups_of_fewer_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "GROUP_BYTES", 10_000)
    rows = [{"question": "q", "answer": "a" * size} for size in [2999] * 9 + [20_000, 9]]
    (file,) = api.build(rows, tmp_path, config="raw").files()
    meta = pq.read_metadata(tmp_path / file.path)
    assert [meta.row_group(i).num_rows for i in range(meta.num_row_groups)] == [4, 4, 2, 1]
    assert pq.read_table(tmp_path / file.path).to_pylist() == rows


def test_refresh_skips_exactly_the_steps_whose_inputs_stand(tmp_path):
    source, out = write_jsonl(tmp_path / "rows.jsonl", ROWS), tmp_path / "out"

    def skipped(**flags):
        return api.refresh(source, out, **{"benchmark": EXAM} | flags).skipped

    assert skipped() == []
    assert skipped() == ["stats", "dedup", "audit", "build"]
    assert skipped(max_answer_chars=99) == ["stats", "dedup", "audit"]
    assert skipped(layers="jaccard") == ["stats", "dedup"]
    (out / "manifests/stats.json").write_text("{}")
    next((out / "data/raw").iterdir()).write_bytes(b"damaged")
    assert skipped(layers="jaccard") == ["dedup", "audit"]
    before = source.stat()
    source.write_bytes(source.read_bytes().replace("광합성".encode(), "광분해".encode()))
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert skipped(layers="jaccard") == []


def test_bad_input_leaves_the_earlier_release_whole(release, tmp_path):
    before = snapshot(release)
    done = glan(
        "refresh",
        write_jsonl(tmp_path / "bad.jsonl", [*ROWS, "no object"]),
        "--benchmark",
        EXAM,
        "--out",
        release,
    )
    assert (done.returncode, done.stdout) == (2, "") and "line 29" in done.stderr
    assert snapshot(release) == before


def test_files_that_are_not_ours_are_never_replaced_or_removed(release, tmp_path):
    mine = write_jsonl(release / "data/raw/mine.jsonl", ROWS[:1])
    api.build(ROWS[:3], release, replace=True)
    assert mine.exists()
    theirs = write_jsonl(tmp_path / "other/manifests/stats.json", [{}])
    with pytest.raises(api.GlanError, match="did not write it"):
        api.stats(SAMPLE, tmp_path / "other")
    assert (
        snapshot(tmp_path / "other")
        == {"manifests/stats.json": theirs.read_bytes()}
        == {"manifests/stats.json": b"{}\n"}
    )


def test_the_source_is_never_overwritten(release):
    before = snapshot(release)
    for source in (release, next((release / "data/answer-clipped").iterdir())):
        with pytest.raises(api.GlanError, match="is the source"):
            api.build(source, release)
    assert snapshot(release) == before


def test_a_record_cannot_reach_outside_the_release(release, tmp_path):
    victim = write_jsonl(tmp_path / "victim", [{}])
    record = json.loads((release / ".glan/files.json").read_bytes())
    record["files"]["data/../../victim"] = "0"
    (release / ".glan/files.json").write_text(json.dumps(record))
    api.build(ROWS[:3], release, replace=True)
    assert victim.exists()


def test_a_second_run_on_one_folder_is_refused(release):
    with changing(release):
        done = glan("stats", SAMPLE, "--out", release)
    assert done.returncode == 2 and "Another glan command" in done.stderr


KILLED_AT_EACH_MOVE = """
import os, shutil, signal, sys
from glan import api
rows, release, copies = {rows!r}, {release!r}, {copies!r}
api.build(rows, copies + "/warm", threads=1)
for fatal in range(1, 100):
    out = shutil.copytree(release, f"{{copies}}/{{fatal}}")
    if not os.fork():
        replace, moves = os.replace, iter(range(1, 1000))
        die = lambda: os.kill(os.getpid(), signal.SIGKILL)
        os.replace = lambda *paths: die() if next(moves) == fatal else replace(*paths)
        api.build(rows, out, threads=1)
        os._exit(0)
    if not os.wait()[1]:
        break
"""


def test_a_kill_at_any_step_leaves_the_old_release_or_the_new(tmp_path):
    old, new, copies = ROWS[:3], ROWS[3:6], tmp_path / "copies"
    api.build(old, tmp_path / "old")
    python(
        KILLED_AT_EACH_MOVE.format(rows=new, release=str(tmp_path / "old"), copies=str(copies)),
        timeout=300,
    )
    wanted, seen = [snapshot(tmp_path / "old"), snapshot(copies / "warm")], set()
    for copy in copies.glob("[0-9]*"):
        assert datasets.load_dataset(str(copy))["train"].to_list() in (old, new)
        assert not api.card(copy, check=True).stale
        seen.add(wanted.index(snapshot(copy)))
    assert seen == {0, 1}


def test_a_full_disk_leaves_the_old_release(release, tmp_path):
    import resource

    before, source = snapshot(release), write_jsonl(tmp_path / "rows.jsonl", make_rows(5000))
    done = glan(
        "build",
        source,
        "--replace",
        "--out",
        release,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000)),
    )
    assert done.returncode == 2 and "Writing to" in done.stderr and "Traceback" not in done.stderr
    assert snapshot(release) == before and not (release / ".glan/stage").exists()
    assert api.build(source, release, replace=True).source.rows == 5000


@pytest.mark.parametrize("fault", [OSError, KeyboardInterrupt])
def test_no_writer_outlives_a_failed_build(release, monkeypatch, fault):
    before, threads = snapshot(release), set(threading.enumerate())
    busy, opened, open_writer = threading.Event(), [], parquet.parquet_writer

    def one_fails_while_another_works(path, schema):
        if path.name.startswith("raw"):
            busy.wait(30)
            raise fault
        busy.set()
        time.sleep(0.2)
        opened.append(open_writer(path, schema))
        return opened[-1]

    monkeypatch.setattr(parquet, "parquet_writer", one_fails_while_another_works)
    with pytest.raises((api.GlanError, KeyboardInterrupt)):
        api.build(make_rows(3000), release, threads=2, replace=True)
    on_return = len(opened)
    for thread in set(threading.enumerate()) - threads:
        thread.join(30)
    assert len(opened) == on_return > 0 and all(writer.where.closed for writer in opened)
    assert snapshot(release) == before and not (release / ".glan/stage").exists()


def test_ctrl_c_stops_a_busy_kernel(release, tmp_path):
    before = snapshot(release)
    source = write_jsonl(tmp_path / "rows.jsonl", make_rows(60_000))
    run = subprocess.Popen(
        [GLAN, "dedup", source, "--threshold", "0.3", "--replace", "--out", release],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while run.poll() is None and not (release / ".glan/stage").exists():
        time.sleep(0.01)
    time.sleep(1)
    run.send_signal(signal.SIGINT)
    assert run.communicate(timeout=30)[1].endswith("glan: stopped.\n") and run.returncode == 130
    assert snapshot(release) == before
