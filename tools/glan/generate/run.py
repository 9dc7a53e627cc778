"""A run's folder: the journal, the rows and the facts."""

import json
from datetime import date
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from glan.errors import GlanError, require
from glan.files import sha256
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


def _write_rows(path: Path, rows: list[dict[str, Any]], journal: Journal) -> None:
    draft = path.with_name(f".{path.name}")
    with draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    if (receipt := ("rows", sha256(draft))) not in journal.entries:
        journal.add(receipt)
    draft.replace(path)


def run_generator(
    options: GenerateOptions, out: Path, dry_run: bool, runtime: Runtime
) -> Generated:
    disciplines, prompts, rows_file = read_disciplines(options), Prompts(options), out / _ROWS
    settings = {
        name: getattr(options, name)
        for name in ("model", "language", "temperature", "max_tokens", "seed")
    }
    settings["prompts"] = prompts.sources

    def resumed() -> tuple[Journal, Generator]:
        journal = Journal(out / _JOURNAL, settings)
        for path, is_ours in (
            (rows_file, lambda: ("rows", sha256(rows_file)) in journal.entries),
            (out / _FACTS, lambda: journal.entries),
        ):
            require(
                not path.exists() or is_ours(),
                f"{path} was edited, or glan did not write it. Move it, or choose another --out.",
            )
        return journal, Generator(options, disciplines, prompts, journal, runtime)

    try:
        if dry_run:
            generator = resumed()[1]
            return Generated(
                rows_file,
                options.rows,
                len(generator.rows()),
                generator.remaining_requests(),
                dry_run=True,
            )
        out.mkdir(parents=True, exist_ok=True)
        with FileLock(out / ".lock", timeout=0):
            journal, generator = resumed()
            try:
                generator.run()
            finally:
                if rows := generator.rows():
                    _write_rows(rows_file, rows, journal)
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
