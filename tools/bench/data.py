"""The public data beside the checkout, and stand-ins made from it."""

import lzma
import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
WORK = Path(os.environ.get("GLAN_BENCH", ROOT / ".bench"))
PUBLIC = SHARED / "data"
FULL_ROWS = 303_581
ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def stand_in(kind: str, rows: int, seed: int = 0) -> Path:
    path = WORK / f"{kind}-{rows}-{seed}.{'csv' if kind == 'exam' else 'parquet'}"
    if not path.exists():
        script, draft = SHARED / "tools/standin.py", path.with_stem("draft")
        if not script.exists():
            sys.exit(f"{script} is missing. Give CORPUS and BENCHMARK instead.")
        WORK.mkdir(exist_ok=True)
        subprocess.run(
            [sys.executable, script, kind, draft, f"--rows={rows}", f"--seed={seed}"], check=True
        )
        draft.replace(path)
    return path


def statutes() -> list[str]:
    with lzma.open(PUBLIC / "statutes/provisions.txt.xz", "rt", encoding="utf-8") as lines:
        return [line.strip() for line in lines if line.strip()]


def tsv_rows(folder: str, names: Sequence[str]) -> list[list[str]]:
    paths = (PUBLIC / folder / f"{name}.tsv" for name in names)
    return [line.split("\t") for path in paths for line in path.read_text("utf-8").splitlines()[1:]]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
