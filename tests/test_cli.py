import json
import os
import pty
import subprocess

import pyarrow as pa
import pytest

from glan import api
from support import EXAM, GLAN, SAMPLE, glan, make_rows, python, write_jsonl


def test_help_imports_nothing_heavy():
    code = "import sys; from glan.cli.main import main; main(['refresh', '--help']);"
    code += "print(sorted({'numpy', 'pyarrow', 'pydantic'} & set(sys.modules)))"
    output = python(code)
    assert "--max-answer-chars" in output and output.endswith("[]\n")


def test_a_refresh_of_parquet_imports_neither_datasets_nor_pandas(demo, tmp_path):
    source = str(demo.out / demo.build.configs["raw"].splits["train"].files[0].path)
    code = f"import sys; from glan import api; api.refresh({source!r}, {str(tmp_path)!r}, "
    code += f"benchmark={str(EXAM)!r}); print(sorted({{'datasets', 'pandas'}} & set(sys.modules)))"
    assert python(code) == "[]\n"


def test_results_go_to_stdout_as_a_table_or_json(tmp_path):
    assert "sample-exam" in glan("demo", "--out", tmp_path).stdout
    result = json.loads(glan("demo", "--out", tmp_path, "--json").stdout)
    assert result["audit"]["manifest"]["flagged_rows"] == 3 and len(result["skipped"]) == 4


def test_a_leak_fails_only_when_asked(tmp_path):
    clean = write_jsonl(tmp_path / "clean.jsonl", make_rows(3))
    runs = [(SAMPLE,), (SAMPLE, "--fail-on-leak"), (clean, "--fail-on-leak", "--replace")]
    assert [
        glan("audit", *run, "--benchmark", EXAM, "--out", tmp_path / "out").returncode
        for run in runs
    ] == [0, 1, 0]


def test_lists_take_commas_spaces_or_repeats(tmp_path):
    done = glan(
        "build",
        SAMPLE,
        "--config",
        "answer-bucketed",
        "--levels",
        "100,200",
        "--levels",
        900,
        "--bucket-edges",
        60,
        90,
        120,
        "--out",
        tmp_path,
        "--json",
    )
    assert json.loads(done.stdout)["configs"]["answer-bucketed"]["options"] == {
        "levels": [100, 200, 900],
        "bucket_edges": [60, 90, 120],
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["stats", "absent.jsonl"], "absent.jsonl: no such file"),
        (["stats", SAMPLE, "--nope"], "--nope"),
        (["dedup", SAMPLE, "--threshold", 2], "--threshold must be"),
        (["audit", SAMPLE, "--layers", "exact"], "not understood"),
        (["build", SAMPLE, "--config", "sft"], "glan refresh"),
        (["card", "nowhere"], "holds no release"),
        (["push", "release"], "repo"),
        (["generate", "--model", "m", "--out", "x"], "--base-url"),
    ],
)
def test_a_mistake_is_exit_two_with_one_message(arguments, message, tmp_path):
    done = glan(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert message in done.stderr.lower().replace("--repo", "repo") and not list(tmp_path.iterdir())


def test_an_unknown_keyword_is_an_error(tmp_path):
    with pytest.raises(api.GlanError, match="Unknown option: treshold"):
        api.dedup(SAMPLE, tmp_path, treshold=0.5)


def test_a_terminal_gets_progress_bars(tmp_path):
    screen, terminal = pty.openpty()
    subprocess.run(
        [GLAN, "stats", SAMPLE, "--out", tmp_path],
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        check=True,
    )
    assert "Reading rows" in os.read(screen, 1 << 16).decode()


def test_kernels_compile_once_into_the_users_cache_and_say_so(tmp_path):
    environment = os.environ | {"GLAN_CACHE": str(tmp_path / "cache")}
    first, second = (
        glan("domains", SAMPLE, "--out", tmp_path / "map.csv", env=environment) for _ in range(2)
    )
    assert (
        "Compiling" in first.stderr
        and second.stderr == ""
        and list((tmp_path / "cache/kernels").rglob("*.nbc"))
    )


def test_a_damaged_kernel_cache_is_compiled_again(tmp_path):
    environment = os.environ | {"GLAN_CACHE": str(tmp_path / "cache")}
    command = ("domains", SAMPLE, "--out", tmp_path / "map.csv")
    wanted = glan(*command, env=environment).stdout
    first, *others = sorted((tmp_path / "cache/kernels").rglob("*.nbi"))
    first.write_bytes(b"")
    for path in (code for index in others for code in index.parent.glob(f"{index.stem}.*.nbc")):
        data = path.read_bytes()
        path.write_bytes(data[:200] + bytes(2000) + data[2200:])
    repairing, repaired = (glan(*command, env=environment) for _ in range(2))
    assert others and (repairing.stdout, repaired.stdout, repaired.stderr) == (wanted, wanted, "")


@pytest.mark.parametrize(
    "column",
    [pa.array([1], pa.timestamp("s", "Mars/Olympus")), pa.array([2**62], pa.timestamp("s"))],
    ids=["zone", "year"],
)
def test_a_value_that_cannot_be_held_is_a_message(column, tmp_path):
    table = pa.table({"question": ["질문"], "answer": ["답"], "when": column})
    with pytest.raises(api.GlanError, match="timestamp"):
        api.build(table, tmp_path)


def test_a_fault_of_our_own_is_one_line_and_no_failed_check():
    code = (
        "from glan import api; from glan.cli.main import main; import sys; sys.stderr = sys.stdout;"
    )
    code += "api.benchmarks = lambda: 1 / 0; print(main(['benchmarks']))"
    message, status = python(code).splitlines()
    assert "ZeroDivisionError" in message and status == "2"
    assert "Traceback" in python(code, env=os.environ | {"GLAN_DEBUG": "1"})
