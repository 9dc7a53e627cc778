"""Real rows and items from the public data, and the audit's verdict on them."""

import gzip
import json
import random
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from bench import data
from glan import api
from glan.audit.planting import Host
from glan.commands.audit import AuditResult
from glan.tables.asides import texts_in

Pair = tuple[str, int, int]
"""A benchmark, an item and a row."""


@cache
def records(name: str) -> list[dict[str, Any]]:
    return pq.read_table(data.PUBLIC / f"{name}.parquet").to_pylist()  # type: ignore[no-any-return]


def answered(name: str) -> list[Host]:
    return [(row["question"], row["answer"] or "") for row in records(f"corpora/{name}")]


def code_alpaca() -> list[Host]:
    rows = records("corpora/code-alpaca")
    return [(f"{row['instruction']}\n{row['input']}".strip(), row["output"]) for row in rows]


def every_row() -> list[Host]:
    """Model answers, word problems in both languages, code, and statutes."""
    names = ("korean-answers", "korean-word-problems", "gsm8k-train")
    statutes = [("조문을 읽어 주세요.", provision) for provision in data.statutes()]
    return [row for name in names for row in answered(name)] + code_alpaca() + statutes


def record_texts(path: Path) -> list[str]:
    """All the text of each record of a gzipped JSON or JSON Lines file."""
    content = gzip.decompress(path.read_bytes())
    is_lines = ".jsonl" in path.suffixes
    own = map(json.loads, filter(None, content.splitlines())) if is_lines else json.loads(content)
    return ["\n".join(texts_in(record)) for record in own]


def as_table(rows: Sequence[Host]) -> pa.Table:
    return pa.table({"question": [row[0] for row in rows], "answer": [row[1] for row in rows]})


def between_sentences(host: str, text: str, rng: random.Random) -> str:
    places = [0, len(host), *(at + 1 for at in range(len(host) - 1) if host[at : at + 2] == ". ")]
    at = rng.choice(places + [at for at, char in enumerate(host) if char == "\n"])
    return f"{host[:at]} {text} {host[at:]}".strip()


def audited(rows: Any, benchmarks: Any, **options: Any) -> AuditResult:
    with tempfile.TemporaryDirectory() as out:
        return api.audit(rows, out, benchmark=benchmarks, **options)


def pairs_of(result: AuditResult, verdict: str = "flagged", layer: str | None = None) -> set[Pair]:
    """`verdict` is flagged or review."""
    matches = result.matches.filter(result.matches[verdict]).to_pylist()
    return {(m["benchmark"], m["item"], m["row"]) for m in matches if layer in (None, m["layer"])}


def share(count: int, total: int) -> str:
    return f"{count / total:.{2 if 0.999 < count / total < 1 else 1}%}" if total else ""
