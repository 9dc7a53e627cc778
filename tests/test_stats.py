import itertools
import json
import statistics
import unicodedata
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from glan import api
from support import as_rows, make_rows, write_jsonl


def test_figures_equal_plain_python(tmp_path):
    rows = make_rows(5001)
    stats = api.stats(rows, tmp_path)
    for column in ("question", "answer", "subtopics"):
        sizes, spread = [len(row[column]) for row in rows], stats.lengths[column]
        assert (spread.min, spread.median, spread.max) == (
            min(sizes),
            statistics.median(sizes),
            max(sizes),
        )
        assert spread.mean == pytest.approx(statistics.mean(sizes))
        assert spread.p99 == pytest.approx(
            statistics.quantiles(sizes, n=100, method="inclusive")[98]
        )
        edges = spread.histogram.edges
        assert spread.histogram.counts == [
            sum(low <= s < high for s in sizes) for low, high in itertools.pairwise(edges)
        ]
    ratios = [len(row["answer"]) / len(row["question"]) for row in rows]
    assert stats.answer_question_ratio.median == pytest.approx(statistics.median(ratios), abs=1e-6)
    assert stats.levels == Counter(row["level"] for row in rows)
    assert [(top.label, top.rows) for top in stats.subjects.top] == Counter(
        row["subject"] for row in rows
    ).most_common()
    assert [(top.label, top.rows) for top in stats.subtopics.top] == [
        ("Basics", 5001),
        ("Methods", 5001),
    ]
    assert stats.language["question"].hangul == 5001


def test_decomposed_hangul_has_the_same_figures(tmp_path):
    rows = make_rows(50)
    decomposed = json.loads(unicodedata.normalize("NFD", json.dumps(rows, ensure_ascii=False)))
    one, other = (
        api.stats(source, tmp_path).model_dump(exclude={"source", "sample"})
        for source in (rows, decomposed)
    )
    assert one == other


def test_the_top_twenty_share(tmp_path):
    rows = [row | {"subject": f"S{min(n, 29)}"} for n, row in enumerate(make_rows(100))]
    subjects = api.stats(rows, tmp_path).subjects
    assert (subjects.distinct, subjects.top20_share) == (30, (71 + 19) / 100)


def test_the_manifest_has_the_promised_keys(demo):
    stats = json.loads((demo.out / "manifests/stats.json").read_bytes())
    assert (stats["format"], stats["rows"], stats["subjects"]["distinct"]) == (2, 28, 26)
    assert stats["lengths"]["answer"].keys() >= {"min", "median", "mean", "p99", "max"}
    assert list(stats["levels"]) == [str(level) for level in range(100, 1000, 100)]
    assert stats["answers"] == {"loops": 1, "refusals": 1, "unfinished": 2, "empty": 0}
    assert sum(stats["domains"].values()) == pytest.approx(1)


def test_the_papers_protocol_takes_the_first_rows_and_a_probe(tmp_path):
    stats = api.stats(as_rows(["질문"] * 100_000 + ["훨씬 긴 질문"]), tmp_path, protocol="paper")
    assert (stats.rows, stats.lengths["question"].max, stats.language["question"].hangul) == (
        100_001,
        2,
        200,
    )


def test_the_fingerprint_follows_values_and_not_their_format(tmp_path):
    rows = make_rows(5000)
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "rows.parquet", row_group_size=77)
    same = [rows, tmp_path / "rows.parquet", write_jsonl(tmp_path / "rows.jsonl", rows)]
    changed = [[rows[0] | {column: rows[1][column] * 2}, *rows[1:]] for column in rows[0]] + [
        rows[::-1]
    ]
    prints = [
        api.stats(source, tmp_path / "out", replace=True).source.fingerprint
        for source in same + changed
    ]
    assert len(set(prints[:3])) == 1 and len(set(prints)) == 1 + len(changed)
