import random
from itertools import combinations

import pytest

from glan import api
from glan.dedup import dense, join, scan
from support import (
    as_rows,
    awkward_text,
    jaccard,
    make_rows,
    normal,
    shared,
    trigrams,
    words,
    write_jsonl,
)


def reference(questions, threshold):
    firsts, pairs = {}, []
    for row, question in enumerate(questions):
        if firsts.setdefault(normal(question), row) != row:
            pairs.append((firsts[normal(question)], row, 1.0))
    sets = {row: trigrams(questions[row]) for row in firsts.values()}
    scored = ((a, b, jaccard(sets[a], sets[b])) for a, b in combinations(sets, 2))
    return sorted(pairs + [pair for pair in scored if pair[2] >= threshold])


def found(questions, out, **flags):
    return [
        tuple(pair.values())
        for pair in api.dedup(as_rows(questions), out, **flags).pairs.to_pylist()
    ]


def with_edits(rng, originals, copies):
    """Copies whose scores spread across every threshold, and whose sizes cross size classes."""
    for text in originals:
        yield text
        for _ in range(copies):
            chars = list(text)
            for _ in range(rng.randint(0, 1 + len(chars) // rng.choice([8, 30, 90]))):
                at = rng.randrange(len(chars))
                chars[at : at + rng.randint(0, 2)] = words(rng, 1)[: rng.randint(1, 3)]
            yield "".join(chars[: len(chars) - rng.choice([0, rng.randint(0, len(chars) // 4)])])


@pytest.mark.parametrize("threshold", [1.0, 0.95, 0.9, 0.8, 0.7, 0.5, 0.2])
def test_every_pair_equals_the_reference(threshold, tmp_path):
    rng = random.Random(threshold)
    originals = [words(rng, rng.choice([2, 5, 12, 30, 70, 200])) for _ in range(50)]
    questions = [*with_edits(rng, originals, 6), *(awkward_text(rng, 12) for _ in range(400))]
    rng.shuffle(questions)
    expected = reference(questions, threshold)
    assert len(expected) > 50
    assert found(questions, tmp_path, threshold=threshold) == expected


def test_pairs_exactly_on_the_threshold_are_kept(tmp_path):
    letters = [chr(0xAC00 + i) for i in range(11_000)]
    texts = [
        "".join(letters[start : start + 2 + size * k])
        for k in range(1, 41)
        for start in [sum(range(k)) * 13]
        for size in (9, 10)
    ]
    assert found(texts, tmp_path) == [(row, row + 1, 0.9) for row in range(0, 80, 2)]


def test_real_text_equals_the_reference(tmp_path):
    lines = shared("korsts/sts-test.tsv").read_text("utf-8").splitlines()[1:500]
    questions = [text for line in lines for text in line.split("\t")[5:7]]
    assert found(questions, tmp_path, threshold=0.7) == reference(questions, 0.7)


def test_one_huge_text_and_its_near_copy(tmp_path):
    huge = words(random.Random(0), 52_000)[:200_000]
    questions = [huge, "짧은 질문", huge[:-5000], "가" * 200_000, "가" * 7]
    assert found(questions, tmp_path) == reference(questions, 0.9)


def test_copies_pair_with_their_first_row_alone(tmp_path):
    result = api.dedup(as_rows(["같은 질문입니다"] * 100_000), tmp_path)
    assert result.pairs["row_a"].unique().to_pylist() == [0]
    assert result.pairs.num_rows == result.manifest.redundant_rows == 99_999
    assert result.manifest.clusters.sizes == {100_000: 1}


def test_a_chain_of_near_pairs_is_one_cluster(tmp_path):
    text = words(random.Random(0), 60)
    result = api.dedup(
        as_rows(["다른 질문", text[:170], text[:200], text[:185], text[:170] + " "]), tmp_path
    )
    assert result.clusters.to_pydict() == {"row": [1, 2, 3, 4], "cluster": [1, 1, 1, 1]}
    assert result.manifest.near_pairs == 2


def test_minhash_verifies_its_pairs_and_meets_its_stated_recall(tmp_path):
    rng = random.Random(0)
    questions = ["가", "나", *with_edits(rng, [words(rng, 40) for _ in range(150)], 5)]
    result = api.dedup(as_rows(questions), tmp_path, method="minhash", threshold=0.8)
    pairs, expected = (
        {tuple(pair.values()) for pair in result.pairs.to_pylist()},
        set(reference(questions, 0.8)),
    )
    assert pairs <= expected
    assert len(pairs) / len(expected) >= result.manifest.method.recall >= 0.99


def test_the_papers_probe_says_what_it_could_miss(tmp_path):
    rng = random.Random(0)
    questions = list(with_edits(rng, [words(rng, 30) for _ in range(5000)], 1))
    full, probe = (
        api.dedup(as_rows(questions), tmp_path, protocol=name).manifest
        for name in ("full", "paper")
    )
    assert probe.method.rows_compared == 5000 and probe.method.recall == pytest.approx(
        0.25, abs=0.001
    )
    assert probe.redundant_rows == full.redundant_rows
    assert probe.near_pairs == pytest.approx(full.near_pairs / 4, rel=0.2)


def test_too_many_pairs_are_refused(tmp_path, monkeypatch):
    rng = random.Random(0)
    monkeypatch.setattr(join, "MAX_PAIRS", 50)
    with pytest.raises(api.GlanError, match="Raise --threshold"):
        found(list(with_edits(rng, [words(rng, 90) for _ in range(60)], 4)), tmp_path)


def test_spilling_to_disk_changes_nothing(tmp_path, monkeypatch):
    rng, spills = random.Random(0), []
    questions = list(with_edits(rng, [words(rng, 40) for _ in range(200)], 3))
    spill = scan.Spool._spill
    monkeypatch.setattr(scan.Spool, "_spill", lambda *given: spills.append(1) or spill(*given))
    assert found(questions, tmp_path, memory=1e-6) == reference(questions, 0.9) and spills


def templated(rng, count):
    """Two templates. Most rows add so little that they are near many others, and some add much."""
    templates = [words(rng, 60) for _ in range(2)]
    return [
        f"{rng.choice(templates)} {words(rng, rng.choice([1, 2, 3, 4, 9]))}" for _ in range(count)
    ]


def clusters_of(pairs):
    cluster = {}
    for one, other, _ in pairs:
        members = cluster.get(one, frozenset([one])) | cluster.get(other, {other})
        if members != cluster.get(one):
            cluster |= dict.fromkeys(members, members)
    return set(cluster.values())


def test_a_template_keeps_every_pair_while_they_are_few(tmp_path):
    questions = templated(random.Random(0), 500)
    assert found(questions, tmp_path) == reference(questions, 0.9)


@pytest.mark.parametrize("seed", range(3))
def test_a_dense_cluster_is_exact_and_lists_only_connecting_pairs(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(dense, "ALL_PAIRS_UP_TO", 100)
    questions = templated(random.Random(seed), 600)
    result, expected = api.dedup(as_rows(questions), tmp_path), reference(questions, 0.9)
    pairs = [tuple(pair.values()) for pair in result.pairs.to_pylist()]
    assert set(pairs) < set(expected) and len(pairs) < len(expected) / 10
    assert clusters_of(pairs) == clusters_of(expected) and result.manifest.dense_clusters == 2


def test_duplicates_across_files_have_their_addresses(tmp_path):
    rows = make_rows(3)
    sources = [
        write_jsonl(tmp_path / "a.jsonl", rows[:2]),
        write_jsonl(tmp_path / "b.jsonl", rows[:0:-1]),
    ]
    result = api.dedup(sources, tmp_path / "out")
    assert result.pairs.drop_columns("jaccard").to_pylist() == [
        {"row_a": 1, "source_a": "a.jsonl", "source_row_a": 1}
        | {"row_b": 3, "source_b": "b.jsonl", "source_row_b": 1}
    ]
    assert result.clusters["source"].to_pylist() == ["a.jsonl", "b.jsonl"]
