"""Manifests of format 1, which 0.1.0 wrote, as today's."""

from typing import Any

from glan.manifest.common import FORMAT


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
