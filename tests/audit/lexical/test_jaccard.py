import random

import pyarrow as pa
import pytest

from glan import api
from glan.tables import shard
from support import as_rows, awkward_text, jaccard, read_csv, read_jsonl, shared, trigrams, words


def audit(stems, questions, out, **flags):
    exam = pa.table({"question": stems})
    return api.audit(as_rows(questions), out, benchmark=exam, layers="jaccard", **flags)


def best_matches(result):
    best = {}
    for match in sorted(
        result.matches.to_pylist(), key=lambda match: (-match["score"], match["row"])
    ):
        best.setdefault(match["item"], (match["score"], match["row"]))
    return [best[item] for item in sorted(best)]


def reference(stems, questions):
    sets = [trigrams(question) for question in questions]
    every = ([jaccard(stem, other) for other in sets] for stem in map(trigrams, stems))
    return [(max(scores), scores.index(max(scores))) for scores in every]


@pytest.mark.parametrize(("threads", "shard_rows"), [(1, 4096), (3, 100), (2, 700)])
def test_best_scores_and_lowest_rows_equal_the_reference(
    threads, shard_rows, tmp_path, monkeypatch
):
    monkeypatch.setattr(shard, "SHARD_ROWS", shard_rows)
    rng = random.Random(threads)
    stems = [awkward_text(rng, rng.choice([10, 60, 400])) for _ in range(200)]
    questions = [awkward_text(rng, rng.choice([10, 60, 400])) for _ in range(1300)]
    assert best_matches(audit(stems, questions, tmp_path, threads=threads)) == reference(
        stems, questions
    )


def test_more_items_than_sixteen_bits_hold(tmp_path):
    rng = random.Random(0)
    stems = [words(rng, 2) for _ in range(66_000)]
    questions = [stems[65_999], stems[3] + "요", "가나", stems[65_540] + stems[7]]
    assert best_matches(audit(stems, questions, tmp_path)) == reference(stems, questions)


def test_huge_texts_on_either_side(tmp_path):
    huge = words(random.Random(0), 52_000)[:200_000]
    stems, questions = (
        [huge, huge[:70], huge[:300], "가" * 9],
        [huge[:255], huge[1000:], "가" * 200_000, huge[:66]],
    )
    assert best_matches(audit(stems, questions, tmp_path)) == reference(stems, questions)


def test_real_text_equals_the_reference(tmp_path):
    stems = [item["question"] for item in read_csv(shared("kmmlu/Criminal-Law-test.csv"))]
    questions = [row["question"] for row in read_jsonl(shared("glan/korean.jsonl"))]
    questions += [
        line.split("\t")[0]
        for line in shared("kornli/xnli.dev.ko.tsv").read_text("utf-8").splitlines()[1:1500]
    ]
    assert best_matches(audit(stems, questions, tmp_path)) == reference(stems, questions)


def test_every_row_at_the_line_is_flagged_unless_the_stem_is_stock(tmp_path):
    stem, stock = words(random.Random(0), 12), "다음 중 가장 적절하지 않은 것은 무엇인가?"
    result = audit([stem, stock], [stem + "요?", stock, stem, stem[:20], stem], tmp_path)
    assert [(m["item"], m["row"], m["flagged"]) for m in result.matches.to_pylist()] == [
        (0, 0, True),
        (0, 2, True),
        (0, 4, True),
        (1, 1, False),
    ]
    table = result.manifest.benchmarks[0]
    assert (table.flagged_items, table.flagged_rows, table.unjudgeable_items) == (1, 3, 1)
    assert [(line.line, line.items, line.rate) for line in table.layers["jaccard"].at_least] == [
        (0.7, 2, 1),
        (0.8, 2, 1),
    ]


def test_shared_boilerplate_is_no_evidence_however_long(tmp_path):
    rng = random.Random(0)
    boilerplate = words(rng, 80)
    stems = [f"{boilerplate} {words(rng, 6)}" for _ in range(9)]
    result = audit(stems, [boilerplate, stems[2]], tmp_path)
    assert min(result.matches["score"].to_pylist()) > 0.8
    assert [(m["item"], m["row"]) for m in result.matches.to_pylist() if m["flagged"]] == [(2, 1)]
