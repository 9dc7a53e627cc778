import datasets
import pytest

from glan import api
from support import SAMPLE, glan, python, read_jsonl

FIRST = read_jsonl(SAMPLE)[0]
USER, ASSISTANT = (
    {"role": "user", "content": FIRST["question"]},
    {"role": "assistant", "content": FIRST["answer"]},
)
FORMATS = {
    "messages": {"messages": [USER, ASSISTANT]},
    "prompt-completion": {"prompt": [USER], "completion": [ASSISTANT]},
    "alpaca": {"instruction": FIRST["question"], "input": "", "output": FIRST["answer"]},
    "sharegpt": {
        "conversations": [
            {"from": "human", "value": FIRST["question"]},
            {"from": "gpt", "value": FIRST["answer"]},
        ]
    },
}


@pytest.mark.parametrize(("suffix", "loader"), [("jsonl", "json"), ("parquet", "parquet")])
@pytest.mark.parametrize("format", FORMATS)
def test_each_format_loads(format, suffix, loader, tmp_path):
    result = api.export(SAMPLE, format=format, out=tmp_path / f"rows.{suffix}", config="raw")
    rows = datasets.load_dataset(loader, data_files=str(result.out), split="train")
    assert len(rows) == result.rows == 28 and rows[0] == FORMATS[format]


def test_a_system_turn_gets_its_own_alpaca_column(tmp_path):
    api.export(SAMPLE, format="alpaca", out=tmp_path / "rows.jsonl", config="raw", system_turn=True)
    assert read_jsonl(tmp_path / "rows.jsonl")[0] == FORMATS["alpaca"] | {
        "system": "과목: General Biology\n수준: 100"
    }


def test_sft_is_the_default_and_test_rows_stay_out(demo, tmp_path):
    done = glan(
        "export",
        SAMPLE,
        "--release",
        demo.out,
        "--format",
        "prompt-completion",
        "--out",
        tmp_path / "train.jsonl",
    )
    assert "leak 3, refusal 1, loop 1, unfinished 1, too long 1, repeat 1" in done.stdout
    api.export(demo.out, format="prompt-completion", out=tmp_path / "test.jsonl", split="test")
    for name, split in datasets.load_dataset(str(demo.out), "sft").items():
        assert read_jsonl(tmp_path / f"{name}.jsonl") == split.remove_columns("id").to_list()


def test_only_our_own_unedited_file_is_replaced(tmp_path):
    out = tmp_path / "rows.jsonl"
    for levels in ([100], [100, 200]):
        api.export(SAMPLE, format="alpaca", out=out, config="raw", levels=levels)
    with pytest.raises(api.GlanError, match="is the source"):
        api.export(out, format="messages", out=out, config="raw")
    assert len(read_jsonl(out)) == 6
    out.write_text("mine")
    with pytest.raises(api.GlanError, match="did not write it"):
        api.export(SAMPLE, format="alpaca", out=out, config="raw")
    assert [path.read_text() for path in tmp_path.glob("[!.]*")] == ["mine"]


def test_our_file_is_known_after_the_cache_is_cleared(tmp_path, monkeypatch):
    for cache in ("first", "second"):
        monkeypatch.setenv("GLAN_CACHE", str(tmp_path / cache))
        result = api.export(SAMPLE, format="alpaca", out=tmp_path / "rows.jsonl", config="raw")
    assert len(read_jsonl(result.out)) == 28


def test_the_next_export_removes_the_draft_of_a_killed_one(tmp_path):
    code = f"""
import os
from glan import api
os.replace = lambda *paths: os._exit(0)
api.export({str(SAMPLE)!r}, format="alpaca", out={str(tmp_path / "killed.jsonl")!r}, config="raw")
"""
    python(code)
    assert len(list(tmp_path.glob(".killed*"))) == 1
    api.export(SAMPLE, format="alpaca", out=tmp_path / "rows.jsonl", config="raw")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".glan", "rows.jsonl"]


KILLED_AT_A_MOVE = """
import os
from glan import api
replace, moves = os.replace, iter(range(1, 100))
os.replace = lambda *paths: os._exit(0) if next(moves) == {fatal} else replace(*paths)
api.export({source!r}, format={format!r}, out={out!r}, config="raw")
"""


def test_exports_that_are_killed_at_any_step_still_own_their_file(tmp_path):
    out = tmp_path / "rows.jsonl"
    for fatal, format in ((3, "messages"), (3, "sharegpt"), (2, "messages"), (1, "sharegpt")):
        python(
            KILLED_AT_A_MOVE.format(fatal=fatal, source=str(SAMPLE), format=format, out=str(out))
        )
        assert read_jsonl(out)[0] == FORMATS["messages"]
    api.export(SAMPLE, format="alpaca", out=out, config="raw")
    assert read_jsonl(out)[0] == FORMATS["alpaca"]
