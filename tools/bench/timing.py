"""Whole processes, timed with their peak memory."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.data import WORK

OUT = WORK / "out"
# A child inherits its parent's peak memory, so a small process starts it.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print()
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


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
        launcher = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
        done = subprocess.run(
            launcher, stdout=subprocess.PIPE, text=True, env=environment, check=False
        )
        if done.returncode:
            sys.exit(f"Failed: {command}")
        stdout, _, figures = done.stdout.rstrip().rpartition("\n")
        seconds, kilobytes = map(float, figures.split())
        runs.append(Timing(seconds, kilobytes * 1024 / 1e9, stdout.strip()))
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
