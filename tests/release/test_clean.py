import gzip
import json

import datasets
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from glan import api
from support import CASES, LEAK, glan, make_rows, rows_read, shared, write_jsonl

EXAM = CASES / "exam.csv"
ROWS = make_rows(4)
ROWS[2]["answer"] = LEAK
KEPT = [ROWS[0], ROWS[1], ROWS[3]]
FRAME = pd.DataFrame(ROWS)
WRITERS = {
    "rows.csv": lambda path: FRAME.to_csv(path, index=False, sep=";", encoding="cp949"),
    "rows.tsv.gz": lambda path: FRAME.to_csv(path, index=False, sep="\t"),
    "rows.json": lambda path: path.write_text(json.dumps({"version": 1, "data": ROWS})),
    "columns.json": FRAME.to_json,
    "rows.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "rows.parquet": FRAME.to_parquet,
    "rows.arrow": lambda path: pyarrow.feather.write_feather(FRAME, path),
}


def clean(source, tmp_path, **flags):
    return api.clean(source, tmp_path / "out", benchmark=EXAM, **flags)


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_comes_back_without_the_leak(name, tmp_path):
    WRITERS[name](tmp_path / name)
    (file,) = clean(tmp_path / name, tmp_path).files
    assert file == tmp_path / "out/cleaned" / name and rows_read(file) == KEPT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_lines_come_back_byte_for_byte(encoding, tmp_path):
    lines = ['{"b":1.10,  "a":"\\uac00"}\r\n', "\r\n", f'{{"a": "{LEAK}"}}\r\n', '{"c": [1e3]}']
    (tmp_path / "rows.jsonl.gz").write_bytes(gzip.compress("".join(lines).encode(encoding)))
    (file,) = clean(tmp_path / "rows.jsonl.gz", tmp_path).files
    assert gzip.decompress(file.read_bytes()) == "".join(lines[:2] + lines[3:]).encode(encoding)


def test_parquet_keeps_its_schema_metadata_and_compression(tmp_path):
    table = pa.table(
        {
            "when": pa.array([1, 2], pa.timestamp("ms", "Asia/Seoul")),
            "kind": pa.array(["a", "b"]).dictionary_encode(),
            "image": [b"\xff\xd8", b"\xff\xd9"],
            "turns": [[{"say": LEAK}], [{"say": "안녕"}]],
        },
        metadata={"own": "note"},
    )
    pq.write_table(table, tmp_path / "rows.parquet", compression="gzip")
    result = clean(tmp_path / "rows.parquet", tmp_path)
    back = pq.read_table(result.files[0])
    assert back.to_pylist() == table.to_pylist()[1:] and back.schema.metadata == {b"own": b"note"}
    assert back.schema == pq.read_schema(tmp_path / "rows.parquet")
    assert pq.read_metadata(result.files[0]).row_group(0).column(0).compression == "GZIP"
    assert result.audit.manifest.source.not_read == ["image: bytes that are no text"]


def test_rows_in_memory_give_the_kept_positions(tmp_path):
    for source in (FRAME, datasets.Dataset.from_list(ROWS)):
        assert clean(source, tmp_path).kept == [0, 1, 3]


def test_a_saved_dataset_opens_again(tmp_path):
    datasets.Dataset.from_list(ROWS).save_to_disk(tmp_path / "saved")
    clean(tmp_path / "saved", tmp_path)
    assert datasets.load_from_disk(tmp_path / "out/cleaned").to_list() == KEPT


def test_only_leaks_go_unless_more_is_asked_and_each_is_listed(tmp_path):
    first = write_jsonl(tmp_path / "a/train.jsonl", ROWS)
    second = write_jsonl(tmp_path / "b/train.jsonl", [ROWS[0], ROWS[1] | {"answer": "DO NOT KNOW"}])
    assert clean([first, second], tmp_path).removed == {"leak": 1}
    clean([first, second], tmp_path, drop_repeats=True, drop_refusals=True)
    assert pq.read_table(tmp_path / "out/manifests/removed.parquet").to_pydict() == {
        "config": ["clean"] * 3,
        "row": [2, 4, 5],
        "source": ["a/train.jsonl", "b/train.jsonl", "b/train.jsonl"],
        "reason": ["leak", "repeat", "refusal"],
        "source_row": [2, 0, 1],
        "benchmark": ["exam", None, None],
        "item": [0, None, None],
    }
    assert (tmp_path / "out/cleaned/b/train.jsonl").read_bytes() == b""


def test_real_sources_of_three_shapes(tmp_path):
    names = ("gsm8k-train", "code-alpaca", "korean-answers")
    sources = [shared(f"corpora/{name}.parquet") for name in names]
    exams = [shared(f"{name}.parquet") for name in ("reworded/gsm8k-test", "exams/licence-exams")]
    done = glan("clean", *sources, *(f"--benchmark={exam}" for exam in exams), "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    removed = pq.read_table(tmp_path / "manifests/removed.parquet")["source"].to_pylist()
    for source in sources:
        before, after = (
            pq.read_table(path) for path in (source, tmp_path / "cleaned" / source.name)
        )
        assert after.schema == before.schema
        assert before.num_rows - after.num_rows == removed.count(source.name) < 5
