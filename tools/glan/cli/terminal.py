"""Run one function of the API at a terminal: progress on stderr, the result on stdout."""

import os
import sys
import time
from contextlib import nullcontext
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any

import pyarrow as pa
from numba.core import event
from pydantic_core import to_json
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TimeRemainingColumn

from glan import api
from glan.cli import summary
from glan.cli.printing import say

_LOG_SECONDS = 10


class _Display(event.Listener):  # type: ignore[misc]
    """Bars at a terminal. In a log, a line every few seconds of a long step."""

    def __init__(self) -> None:
        self.console = Console(
            stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True
        )
        columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        self.bars = Progress(
            *columns, console=self.console, transient=True, disable=not self.console.is_terminal
        )
        self._tasks: dict[str, TaskID] = {}
        self._logged, self._compiling = time.monotonic(), False

    def progress(self, step: str, done: int, total: int | None) -> None:
        if step not in self._tasks:
            self._tasks[step] = self.bars.add_task(step, total=total)
        self.bars.update(self._tasks[step], completed=done, total=total)
        if not self.console.is_terminal and time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            self.console.print(f"{step}: {done:,}" + (f" of {total:,}" if total else ""))

    def on_start(self, _: Any) -> None:
        if not self._compiling:
            self._compiling = True
            self.console.print(
                "Compiling kernels, which takes up to a minute. Each compiles once per install."
            )

    def on_end(self, _: Any) -> None:
        """numba requires it."""


def _plain(value: Any) -> Any:
    """A result without its Arrow tables, which are in the release's Parquet files."""
    if not is_dataclass(value):
        return value
    parts = {field.name: getattr(value, field.name) for field in fields(value)}
    return {name: _plain(part) for name, part in parts.items() if not isinstance(part, pa.Table)}


def run(command: str, flags: dict[str, Any]) -> int:
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    as_json, display = flags.pop("json", False), _Display()
    stdout = Console(
        markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 200
    )
    if not display.console.is_terminal:
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")

    def review(plan: Any) -> bool:
        display.bars.stop()
        summary.show_plan(display.console if as_json else stdout, plan, flags.get("public", False))
        if flags.get("yes") or flags.get("dry_run") or plan.is_empty or not sys.stdin.isatty():
            return False
        return display.console.input(
            f"Push to {plan.remote.name}? [y/N] ", markup=False
        ).strip().lower() in ("y", "yes")

    if command != "benchmarks":
        flags |= {"progress": display.progress, "notify": partial(say, display.console)}
    if command == "push":
        flags["review"] = review
    with (
        display.bars if display.console.is_terminal else nullcontext(),
        event.install_listener("numba:compile", display),
    ):
        result = getattr(api, command)(**flags)
    if as_json:
        sys.stdout.buffer.write(to_json(_plain(result), indent=2) + b"\n")
    else:
        summary.show(result, stdout)
        summary.show_source(result, stdout)
    if failure := getattr(result, "failure", None):
        say(display.console, f"glan: {failure}")
    return 1 if failure else 0
