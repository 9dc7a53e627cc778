import json
import os

import datasets
import pandas as pd
import pytest

from glan import api
from support import EXAM, glan, make_rows, rows_read, write_jsonl

ROWS = make_rows(9)
CARD = """---
configs:
- config_name: other
  data_files: other/*.jsonl
- config_name: main
  default: true
  data_files:
  - {split: train, path: "main/a-*"}
  - {split: test, path: [main/b.jsonl]}
---
"""


def questions(source, **options):
    return [row["question"] for row in rows_read(source, **options)]


def expected(start, end):
    return [row["question"] for row in ROWS[start:end]]


def test_shards_are_read_in_order_from_an_awkward_folder(tmp_path):
    folder = tmp_path / "자료 [최종] (2)"
    write_jsonl(folder / "test.jsonl", ROWS[6:])
    write_jsonl(folder / "train/part-1.jsonl", ROWS[3:6])
    pd.DataFrame(ROWS[:3]).to_parquet(folder / "train/part-0.parquet")
    write_jsonl(folder / ".hidden/x.jsonl", ROWS)
    (folder / "notes.txt").write_text("no data")
    assert questions(folder) == expected(0, 9)
    assert questions(folder, source_split="test") == expected(6, 9)


def test_a_card_chooses_the_config(tmp_path):
    for name, rows in (
        ("main/a-0.jsonl", ROWS[:3]),
        ("main/b.jsonl", ROWS[3:5]),
        ("other/x.jsonl", ROWS[5:]),
    ):
        write_jsonl(tmp_path / name, rows)
    (tmp_path / "README.md").write_text(CARD)
    assert questions(tmp_path) == expected(0, 5)
    assert questions(tmp_path, source_config="other") == expected(5, 9)
    for options, message in (
        ({"source_config": "x"}, "other, main"),
        ({"source_split": "dev"}, "train, test"),
    ):
        with pytest.raises(api.GlanError, match=message):
            questions(tmp_path, **options)


def test_save_to_disk_without_its_cache_files(tmp_path):
    parts = {"train": ROWS[:6], "test": ROWS[6:]}
    datasets.DatasetDict(
        {name: datasets.Dataset.from_list(rows) for name, rows in parts.items()}
    ).save_to_disk(tmp_path)
    datasets.load_from_disk(tmp_path).map(lambda row: row)
    assert list(tmp_path.rglob("cache-*.arrow"))
    assert questions(tmp_path) == expected(0, 9)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("part-00000-of-00002.jsonl", "1 of the 2 shards"),
        ("more.jsonl.xz", "more.jsonl.xz, which glan cannot read"),
        ("bad.parquet", "bad.parquet cannot be read"),
    ],
)
def test_no_shard_is_passed_over(name, message, tmp_path):
    write_jsonl(tmp_path / "a.jsonl", ROWS)
    write_jsonl(tmp_path / name, ROWS)
    with pytest.raises(api.GlanError, match=message):
        questions(tmp_path)


def test_a_shard_of_no_bytes_is_a_failed_export(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", ROWS)
    write_jsonl(tmp_path / "b.jsonl", [])
    with pytest.raises(api.GlanError, match=r"b\.jsonl is empty"):
        questions(tmp_path)


def test_a_release_inside_the_source_is_not_read_as_shards(tmp_path):
    write_jsonl(tmp_path / "rows.jsonl", ROWS)
    assert [api.build(tmp_path, tmp_path / "out").source.rows for _ in range(2)] == [9, 9]


def test_a_hub_id_at_a_revision(hub, tmp_path):
    first = hub.put(
        "org/corpus", {"data/train-00000-of-00001.parquet": pd.DataFrame(ROWS[:4]).to_parquet()}
    )
    hub.put("org/corpus", {"data/train-00000-of-00001.parquet": pd.DataFrame(ROWS).to_parquet()})
    assert questions("org/corpus") == expected(0, 9)
    source = api.stats("org/corpus", tmp_path, revision=first).source
    assert (source.name, source.revision, source.rows) == ("org/corpus", first, 4)
    with pytest.raises(api.GlanError, match="org/absent is no local file"):
        questions("org/absent")


def test_every_file_of_a_large_repo_is_read(hub):
    hub.page_size = 4
    hub.put("org/corpus", {f"data/{n}.jsonl": json.dumps(row) for n, row in enumerate(ROWS)})
    assert questions("org/corpus") == expected(0, 9)


def test_a_hangul_path_under_an_ascii_locale(tmp_path):
    source = write_jsonl(tmp_path / "말뭉치" / "자료.jsonl", ROWS)
    ascii_only = os.environ | {
        "LC_ALL": "C",
        "LANG": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
    }
    exam = tmp_path / "시험.csv"
    exam.write_bytes(EXAM.read_bytes())
    done = glan("refresh", source, "--benchmark", exam, "--out", tmp_path / "결과", env=ascii_only)
    assert done.returncode == 0, done.stderr
    assert "# 자료.jsonl" in (tmp_path / "결과/README.md").read_text("utf-8")


def test_a_saved_dataset_and_odd_shards_beside_other_files_are_read(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", ROWS[:2])
    datasets.Dataset.from_list(ROWS[2:4]).save_to_disk(tmp_path / "b")
    pd.DataFrame(ROWS[4:6]).to_parquet(tmp_path / "c.pq")
    pd.DataFrame(ROWS[6:8]).to_parquet(tmp_path / "d-00000")
    write_jsonl(tmp_path / "e-00000", ROWS[8:])
    assert questions(tmp_path) == expected(0, 9)


def test_a_folder_that_was_once_an_out_keeps_its_own_rows(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", ROWS[:4])
    api.build(write_jsonl(tmp_path / "sub/b.jsonl", ROWS[4:]), tmp_path / "sub")
    assert questions(tmp_path) == expected(0, 9)


def test_our_own_output_is_never_read_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "data/rows.jsonl", ROWS)
    assert [api.refresh("data", ".", benchmark=EXAM).stats.rows for _ in range(2)] == [9, 9]
    with pytest.raises(api.GlanError, match="source"):
        api.export("data", config="raw", format="alpaca", out="data/train.jsonl")


def test_files_that_hold_no_rows_are_named(tmp_path):
    write_jsonl(tmp_path / "source/a.jsonl", ROWS)
    (tmp_path / "source/notes.docx").write_bytes(b"\x00\x01")
    assert (
        "Not read as rows: source/notes.docx"
        in glan("stats", tmp_path / "source", "--out", tmp_path / "out").stdout
    )
