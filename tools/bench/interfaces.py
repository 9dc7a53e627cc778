"""Every command, function and config at three sizes."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from bench import data
from bench.job import Job, Rows
from bench.timing import OUT, call, glan, timed

EXPORT = ("--config", "raw", "--format", "messages", "--out", OUT / "rows.jsonl")
CONFIGS = ("raw", "answer-clipped", "answer-bucketed", "tag-masked", "level-stratified", "sft")


def _command_and_function(command: str, *arguments: object, fresh: bool) -> str:
    """One run gives both: the whole process, and the time inside its function in `glan.api`."""
    code = f"""
import sys, time
from glan import api
from glan.cli.main import main
function = api.{command}
def timed(**flags):
    started, result = time.perf_counter(), function(**flags)
    spent.append(time.perf_counter() - started)
    return result
api.{command}, spent = timed, []
assert main() == 0
print(spent[0])
"""
    run = timed(sys.executable, "-c", code, command, *arguments, fresh=fresh)
    return (
        f"{run.seconds:.1f} s ({float(run.stdout.splitlines()[-1]):.1f} s), {run.gigabytes:.2f} GB"
    )


@contextmanager
def _loopback_hub() -> Iterator[None]:
    sys.path.append(str(data.ROOT / "tests"))
    with (
        import_module("support.hub").Hub() as hub,
        patch.dict(os.environ, HF_ENDPOINT=hub.url, HF_TOKEN=hub.token),
    ):
        yield


def _every_interface(corpus: Path, benchmark: Path) -> Iterator[tuple[str, object]]:
    auditing, target = ("--benchmark", benchmark), (corpus, "--out", OUT)
    yield "`stats`", _command_and_function("stats", *target, fresh=True)
    yield "`dedup`", _command_and_function("dedup", *target, fresh=False)
    yield "`audit`", _command_and_function("audit", *target, *auditing, fresh=False)
    yield "`build`", _command_and_function("build", *target, fresh=False)
    yield "`refresh`", _command_and_function("refresh", *target, *auditing, fresh=True)
    shutil.rmtree(OUT / "assets")
    yield "`card`", _command_and_function("card", OUT, fresh=False)
    with _loopback_hub():
        plan = _command_and_function("push", OUT, "org/name", "--dry-run", fresh=False)
    yield "`push --dry-run`", plan
    yield (
        "`domains`",
        _command_and_function("domains", corpus, "--out", OUT / "domains.csv", fresh=False),
    )
    yield "`export --config raw`", _command_and_function("export", corpus, *EXPORT, fresh=False)
    (OUT / "rows.jsonl").unlink()
    for name in CONFIGS:
        yield (
            f"`load_dataset`, {name}",
            call(
                "import datasets; datasets.disable_progress_bars()",
                f"datasets.load_dataset({str(OUT)!r}, {name!r})",
                fresh=False,
            ),
        )
        shutil.rmtree(OUT / ".datasets")
    for turn in ("first", "repeated"):
        yield (
            f"`load()`, {turn}",
            call(
                "import glan_qna_kr",
                f"glan_qna_kr.load('answer-clipped', source={str(corpus)!r})",
                fresh=False,
            ),
        )


def interfaces(job: Job) -> Rows:
    small = (data.stand_in("corpus", 1000), data.stand_in("exam", 1000))
    sizes = (
        small,
        (job.corpus, job.benchmark),
        (data.stand_in("corpus", 10 * data.FULL_ROWS), job.benchmark),
    )
    for _ in _every_interface(*small):  # compiles the kernels that the demo does not use
        pass
    columns = [dict(_every_interface(*size)) for size in sizes]
    yield "`--help`", glan("--help", repeats=3), "", ""
    yield "`demo`", _command_and_function("demo", "--out", OUT, fresh=True), "", ""
    yield from ((name, *(column[name] for column in columns)) for name in columns[0])
