"""Every command, function and config at three sizes."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq
import yaml

from bench import data, inputs
from bench.job import Job, Rows
from bench.timing import OUT, call, glan, timed

SIZES = (1000, 30_000, data.FULL_ROWS)
EXPORT = ("--config", "raw", "--format", "messages", "--out", OUT / "rows.jsonl")
_SUITE = 25
_CLOCKED = """
import sys, time
from glan import api
from glan.cli.main import main
function, spent = getattr(api, sys.argv[1]), []
def timed(**flags):
    started, result = time.perf_counter(), function(**flags)
    spent.append(time.perf_counter() - started)
    return result
setattr(api, sys.argv[1], timed)
assert main() == 0
print(spent[0])
"""


def _command_and_function(*arguments: object, fresh: bool = True) -> str:
    """One run gives both: the whole process, and the time inside its function in `glan.api`."""
    run = timed(sys.executable, "-c", _CLOCKED, *arguments, fresh=fresh)
    inside = float(run.stdout.splitlines()[-1])
    return f"{run.seconds:.1f} s ({inside:.1f} s), {run.gigabytes:.1f} GB"


def _suite(job: Job) -> Path:
    """The job's items again, as many benchmarks."""
    folder, entries = data.WORK / "suite", {}
    folder.mkdir(exist_ok=True)
    for path in job.benchmarks:
        table, count = pq.read_table(path), _SUITE // len(job.benchmarks)
        size = -(-table.num_rows // count)
        for number in range(count):
            name = f"{path.stem}-{number}"
            pq.write_table(table.slice(number * size, size), folder / f"{name}.parquet")
            entries[name] = {"path": f"{name}.parquet"}
    (folder / "suite.yaml").write_text(yaml.safe_dump(entries))
    return folder / "suite.yaml"


def _leaking(job: Job, rows: int) -> Path:
    """Rows that are the first benchmark's items, up to as many as the review page shows."""
    table = pq.read_table(job.benchmarks[0]).slice(0, rows // 10)
    return inputs.saved(f"leaking-{rows}.parquet", lambda: [table])


def _every_interface(job: Job, rows: int) -> Iterator[tuple[str, object]]:
    corpus = inputs.real_text(rows)
    exams = [f"--benchmark={path}" for path in job.benchmarks]
    audits = {
        "`audit`": (corpus, *exams),
        "`audit`, as 24 benchmarks": (corpus, "--benchmark", _suite(job)),
        "`audit`, in files of 100 rows": (inputs.small_files(corpus), *exams),
        "`audit`, nested tool calls": (inputs.nested(corpus), *exams),
        "`audit`, with a tenth more that leak": (corpus, _leaking(job, rows), *exams),
    }
    for name, arguments in audits.items():
        yield name, _command_and_function("audit", *arguments, "--out", OUT)
    for command, more in (("clean", exams), ("stats", []), ("dedup", []), ("refresh", exams)):
        yield f"`{command}`", _command_and_function(command, corpus, *more, "--out", OUT)
    shutil.rmtree(OUT / "assets")
    yield "`card`", _command_and_function("card", OUT, fresh=False)
    yield "`export --config raw`", _command_and_function("export", corpus, *EXPORT, fresh=False)
    (OUT / "rows.jsonl").unlink()
    for name in ("raw", "sft"):
        imports = "import datasets; datasets.disable_progress_bars()"
        statement = f"datasets.load_dataset({str(OUT)!r}, {name!r})"
        yield f"`load_dataset`, {name}", call(imports, statement, fresh=False)
    for turn in ("first", "repeated"):
        statement = f"glan_qna_kr.load('answer-clipped', source={str(corpus)!r})"
        yield f"`load()`, {turn}", call("import glan_qna_kr", statement, fresh=False)


def interfaces(job: Job) -> Rows:
    for _ in _every_interface(job, SIZES[0]):  # compiles the kernels that the demo does not use
        pass
    columns = [dict(_every_interface(job, rows)) for rows in SIZES]
    yield "`--help`", glan("--help", repeats=3), "", ""
    yield from ((name, *(column[name] for column in columns)) for name in columns[0])
