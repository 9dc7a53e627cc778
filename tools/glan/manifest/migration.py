"""What earlier versions stored, as today's. No other module knows the older forms.

0.1.0 wrote format 1. 0.2.0 wrote format 2, which has since gained cleaned.json and some columns.
"""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.kernels.arrays import table_of, to_arrow, to_numpy
from glan.manifest.cleaned import CLEANED, Cleaned
from glan.manifest.common import FORMAT, SourceInfo
from glan.manifest.contamination import Contamination
from glan.tables.spreadsheet import unguarded
from glan.text.texts import strings

_TURNED_ON_BY = {
    "loop": "drop_loops",
    "refusal": "drop_refusals",
    "unfinished": "drop_unfinished",
    "repeat": "drop_repeats",
    "near": "drop_near",
}


def from_format_1(manifest: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had one source, and knew a row by its roles alone."""
    source = manifest["source"]
    whole = {"name": source["name"], "rows": source["rows"]}
    source |= {
        "roles_fingerprint": source["fingerprint"],
        "roles": source["columns"],
        "fields": None,
        "origins": [{"name": source["name"], "revision": source["revision"]}],
        "files": [whole | {"first_row": 0, "split": "train", "roles": source["columns"]}],
    }
    if mixes := manifest.get("language", {}).values():
        korean = sum(mix["hangul"] + mix["mixed"] for mix in mixes)
        manifest["languages"] = {"ko": korean, "en": sum(mix["english"] for mix in mixes)}
    if "benchmarks" in manifest:
        method, benchmarks = manifest["method"], manifest["benchmarks"]
        flags = {"layers": ",".join(method["layers"]), **method["columns"]}
        if semantic := method["semantic"]:
            flags["encoder"] = [encoder["name"] for encoder in semantic["encoders"]]
        for benchmark in benchmarks:
            benchmark |= {"flags": flags, "reading": None, "recall": {}}
        leaking = {b["name"]: b["flagged_rows"] for b in benchmarks if b["flagged_rows"]}
        manifest |= {
            "flagged_pairs": max(manifest["flagged_rows"], manifest["flagged_items"]),
            "review_pairs": 0,
            "sources": [
                whole | {"flagged_rows": manifest["flagged_rows"], "by_benchmark": leaking}
            ],
            "decisions": {},
            "recall": {},  # it left out the items that could not be judged
        }
    return manifest | {"format": FORMAT}


def items_of_format_1(audit: Contamination, flagged_items_csv: str) -> pa.Table:
    """Format 1 kept no digests, and a subject only for each flagged item."""
    lines = csv.DictReader(io.StringIO(flagged_items_csv), restval="")
    known = {(unguarded(line.get("benchmark", "")), line.get("item", "")): line for line in lines}
    every = [
        (benchmark.name, item, known.get((benchmark.name, str(item)), {}))
        for benchmark in audit.benchmarks
        for item in range(benchmark.items)
    ]
    return table_of(
        benchmark=strings(name for name, _, _ in every).cast(pa.string()),
        item=np.array([item for _, item, _ in every]),
        subject=strings(unguarded(line.get("subject", "")) for *_, line in every).cast(pa.string()),
        item_in_subject=np.array([int(line.get("item_in_subject", n)) for _, n, line in every]),
        digest=np.zeros(len(every), np.int64),
    )


def matches_of_today(matches: pa.Table) -> pa.Table:
    """Format 1 kept no reasons and no decisions, and 0.2.0 no digests of rows."""
    if "reason" not in matches.column_names:
        flagged = to_arrow(to_numpy(matches["flagged"]).astype(np.int64))
        matches = matches.append_column("reason", strings(["none", "unrecorded"]).take(flagged))
        matches = matches.append_column("decision", strings([""] * len(matches)))
    if "row_digest" not in matches.column_names:
        matches = matches.append_column("row_digest", to_arrow(np.zeros(len(matches), np.int64)))
    return matches


def _source_of(removed: pa.Table | None, sources: Sequence[SourceInfo]) -> SourceInfo | None:
    """0.2.0 marked removed.parquet with the fingerprint of its rows."""
    mark = (removed.schema.metadata or {}).get(b"fingerprint") if removed is not None else None
    return next((source for source in sources if source.fingerprint.encode() == mark), None)


def removed_lines(removed: pa.Table, sources: Sequence[SourceInfo]) -> pa.Table:
    """0.2.0 gave neither the row within its file, nor the item that it leaked."""
    if "source_row" in removed.column_names or "row" not in removed.column_names:
        return removed
    source = _source_of(removed, sources)
    lines = (removed if source else removed.slice(0, 0)).replace_schema_metadata()
    rows = to_numpy(lines["row"])
    return (
        lines.append_column("source_row", to_arrow(source.rows_in_files(rows) if source else rows))
        .append_column("benchmark", pa.nulls(len(rows), pa.string()))
        .append_column("item", pa.nulls(len(rows), pa.int64()))
    )


def cleaned_manifest(
    files: list[str], removed: pa.Table | None, sources: Sequence[SourceInfo]
) -> tuple[Cleaned, list[int] | None]:
    """0.2.0 wrote none, so its flags are inferred from the rows that it removed.

    Also gives the rows that were removed as leaks, if that is still known.
    """
    source = _source_of(removed, sources)
    lines = []
    if source and removed is not None:
        lines = removed.filter(pc.is_in(removed["config"], strings(["clean"]))).to_pylist()
    counts = Counter(line["reason"] for line in lines)
    own = source or sources[0]
    # Without its lines, a copy of other rows could pass for one from which nothing was removed.
    is_known = source and (lines or len({each.fingerprint for each in sources}) == 1)
    manifest = Cleaned(
        source=own,
        flags={flag: True for reason, flag in _TURNED_ON_BY.items() if counts[reason]},
        files=[
            n
            for n in files
            if any(f"/{f.name}".endswith(f"/{n.removeprefix(CLEANED)}") for f in own.files)
        ],
        removed=counts,
        evidence=None,
    )
    return manifest, [
        line["row"] for line in lines if line["reason"] == "leak"
    ] if is_known else None
