"""Whole processes, timed with their peak memory."""

import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.data import WORK

OUT = WORK / "out"


@dataclass(frozen=True)
class Timing:
    seconds: float
    gigabytes: float
    stdout: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def timed(*command: object, fresh: bool = True, repeats: int = 1) -> Timing:
    """The fastest of the repeats. With `fresh`, each starts from an empty output folder."""
    runs = []
    for _ in range(repeats):
        if fresh:
            shutil.rmtree(OUT, ignore_errors=True)
            OUT.mkdir(parents=True)
        environment = os.environ | {"HF_DATASETS_CACHE": str(OUT / ".datasets")}
        started = time.perf_counter()
        with subprocess.Popen(
            list(map(str, command)), stdout=subprocess.PIPE, text=True, env=environment
        ) as run:
            stdout = run.stdout.read() if run.stdout else ""
            _, status, usage = os.wait4(run.pid, 0)
            run.returncode = 0
        if status:
            sys.exit(f"Failed: {command}")
        runs.append(Timing(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9, stdout))
    return min(runs, key=lambda run: run.seconds)


def glan(command: str, *arguments: object, **options: Any) -> Timing:
    return timed(Path(sys.executable).with_name("glan"), command, *arguments, **options)


def peer(name: str, *arguments: object, python: object = sys.executable, **options: Any) -> Timing:
    return timed(python, Path(__file__).with_name("peers.py"), name, *arguments, **options)


def call(imports: str, statement: str, **options: Any) -> Timing:
    """A Python statement in a new process, timed after its imports."""
    clock = "time.perf_counter()"
    code = f"import time; {imports}\nstarted = {clock}\n{statement}\nprint({clock} - started)"
    whole = timed(sys.executable, "-c", code, **options)
    return Timing(float(whole.stdout.splitlines()[-1]), whole.gigabytes, whole.stdout)
