"""A run's folder: the journal, the rows and the facts."""

import json
from datetime import date
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from glan.digests import sha256
from glan.errors import GlanError, require
from glan.files import record_file, replacing_ours, require_ours
from glan.generate.inputs import Prompts, read_disciplines
from glan.generate.journal import Journal
from glan.generate.options import GenerateOptions
from glan.generate.outcome import Generated
from glan.generate.protocol import Generator
from glan.runtime import Runtime

_JOURNAL, _ROWS, _FACTS = "replies.log", "rows.jsonl", "facts.yaml"


def _facts(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        "producer": settings["model"],
        "date": date.today().isoformat(),
        "synthetic": True,
        "made": {
            "en": "`glan generate` made these rows by the GLAN protocol (Li et al., "
            "arXiv 2402.13064), "
            "with no seed instructions. Nobody checked the answers.",
            "ko": "`glan generate`가 시드 지시문 없이 GLAN 절차(Li 외, arXiv "
            "2402.13064)로 만든 행입니다. 답변은 검수하지 않았습니다.",
        },
        "settings": {
            name: value for name, value in settings.items() if name not in ("model", "prompts")
        },
        "prompts": settings["prompts"],
    }


def _write_rows(path: Path, rows: list[dict[str, Any]]) -> None:
    with replacing_ours(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _require_our_files(out: Path, journal: Journal, dry_run: bool) -> None:
    rows = out / _ROWS
    # 0.1.0 noted the digest of its rows in the journal, which moves to the folder's record here.
    if rows.is_file() and ("rows", digest := sha256(rows)) in journal.entries:
        if not dry_run:
            record_file(rows, digest)
    else:
        require_ours(rows)
    require(
        journal.entries or not (out / _FACTS).exists(),
        f"{out / _FACTS} exists, and glan did not write it. Move it, or choose another --out.",
    )


def run_generator(
    options: GenerateOptions, out: Path, dry_run: bool, runtime: Runtime
) -> Generated:
    disciplines, prompts, rows_file = read_disciplines(options), Prompts(options), out / _ROWS
    settings = {
        name: getattr(options, name)
        for name in ("model", "language", "temperature", "max_tokens", "seed")
    }
    settings["prompts"] = prompts.sources

    def resumed() -> Generator:
        journal = Journal(out / _JOURNAL, settings)
        _require_our_files(out, journal, dry_run)
        return Generator(options, disciplines, prompts, journal, runtime)

    try:
        if dry_run:
            generator = resumed()
            return Generated(
                rows_file,
                options.rows,
                len(generator.rows()),
                generator.remaining_requests(),
                dry_run=True,
            )
        out.mkdir(parents=True, exist_ok=True)
        with FileLock(out / ".lock", timeout=0):
            generator = resumed()
            try:
                generator.run()
            finally:
                if rows := generator.rows():
                    _write_rows(rows_file, rows)
                if rows and not (out / _FACTS).exists():  # after that it is the user's to edit
                    (out / _FACTS).write_text(
                        yaml.safe_dump(_facts(settings), allow_unicode=True, sort_keys=False),
                        "utf-8",
                    )
    except Timeout as error:
        raise GlanError(
            f"Another run is writing to {out}. Wait for it, or choose another --out."
        ) from error
    except OSError as error:
        raise GlanError(
            f"Writing to {out} failed: {error}. Make room and run again to resume."
        ) from error
    return Generated(
        rows_file,
        options.rows,
        len(rows),
        dict(generator.sent),
        generator.left_out(),
        generator.tokens(),
    )
